"""H1 and H2: the contrast between classes of task, with model × seed as the unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from claimlock.estimates import lowest, mean_of
from claimlock.evidence.findings import Estimate
from claimlock.stats.inference import minimum_detectable_effect, sign_flip_p

from ..conditions import HYPOTHESES, Hypothesis
from ..design import Design
from .pairing import beside

UNIT = ["model", "seed"]
_VALUES = ["loss", "by_baseline", "by_floored_baseline", "by_headroom", "accuracy"]


def class_contrasts(
    cells: pd.DataFrame, hypothesis: Hypothesis, by: Sequence[str] = UNIT
) -> pd.DataFrame:
    """Each value in the class that should be hurt, less the other class, and both sides too.

    A floor-limited task leaves its sibling to stand for the class. A unit that lacks a whole class
    is left out: it has no contrast, which is not a contrast of zero.
    """
    hurt, spared = (
        cells[cells.role == role].groupby(list(by))[_VALUES].mean()
        for role in (hypothesis.hurts, hypothesis.spares)
    )
    hurt, spared = hurt.align(spared, join="inner", axis=0)
    sides = [hurt - spared, hurt.add_prefix("hurt_"), spared.add_prefix("spared_")]
    return pd.concat(sides, axis=1)


@dataclass(frozen=True)
class Contrast:
    """A hypothesis's cells, and its contrast in each unit."""

    hypothesis: Hypothesis
    cells: pd.DataFrame
    units: pd.DataFrame
    #: The same contrast under strong random removal.
    control: pd.Series[float]

    @classmethod
    def of(cls, drops: pd.DataFrame, hypothesis: Hypothesis) -> Contrast:
        cells = drops[drops.condition == hypothesis.condition]
        random = beside(drops[drops.condition == "random_strong"], cells)
        units = class_contrasts(cells, hypothesis)
        return cls(hypothesis, cells, units, class_contrasts(random, hypothesis).loss)

    @property
    def advantage(self) -> pd.Series[float]:
        return self.units.loss - self.control


def mean_estimate(values: pd.Series[float], design: Design) -> Estimate:
    settings, note = design.inference, "no model and seed has both classes above the floor"
    return mean_of(values, resamples=settings.resamples, rng=settings.seed, if_none=note)


def p_value(values: pd.Series[float], design: Design) -> float:
    return sign_flip_p(values.round(12), draws=design.inference.flips, rng=design.inference.seed)


def detectable(values: pd.Series[float], design: Design) -> float:
    """At the level that Holm's method gives the first of the two hypotheses."""
    alpha = design.inference.alpha / len(HYPOTHESES)
    return minimum_detectable_effect(values, alpha=alpha, power=design.inference.power)


def endpoint(raw: Estimate, normalised: Estimate, design: Design) -> Estimate:
    """What a hypothesis is judged on. Co-primary endpoints must both pass: the lesser counts."""
    return raw if design.endpoint == "raw_primary" else lowest([raw, normalised])
