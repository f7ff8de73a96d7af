"""H4: whether LayerNorm and RMSNorm models differ in their contrasts."""

import math
from collections.abc import Hashable, Mapping

import pandas as pd

from claimlock.evidence.findings import Estimate, Findings
from claimlock.records import Scalar
from claimlock.stats.inference import difference_interval
from claimlock.study import Inputs

from ..conditions import HYPOTHESES
from ..design import Design
from .contrasts import UNIT, mean_estimate
from .specificity import shifts_by_seed


def compare_families(inputs: Inputs[Design]) -> Findings:
    """Units are models × seeds, so with few models a family's effect is also those models' own."""
    design, cells = inputs.design, inputs.table("baselines", "cell")
    units, shifts = (inputs.table("reanalysis", name) for name in ("units", "shifts"))
    if units.empty or "norm" not in cells or not design.families:
        return Findings()
    norm_of = dict(zip(cells.model, cells.norm, strict=True))
    seeds = shifts_by_seed(shifts[shifts.severity == "strong"])
    excess = seeds.assign(value=seeds.targeted - seeds.random)

    estimates, rows = {}, []
    for hypothesis in HYPOTHESES:
        band = hypothesis.band
        measures = {
            "contrast": units[units.hypothesis == hypothesis.name.upper()].set_index(UNIT).loss,
            "kernel_excess": excess[excess.band == band].groupby(UNIT).value.mean(),
        }
        for measure, values in measures.items():
            families = dict(list(values.groupby(values.index.get_level_values(0).map(norm_of))))
            difference = _difference(families, design)
            estimates[f"h4.{band}.{measure}_difference"] = difference
            estimates[f"h4.{band}.{measure}_gap"] = _either_way(difference)
            for family, sample in families.items():
                names = {"norm": family, "band": band, "measure": measure}
                rows.append(names | _summary(sample, design, design.families.min_effect))
    by_band = (estimates[f"h4.{h.band}.contrast_difference"] for h in HYPOTHESES)
    estimates["h4.largest_difference"] = max(by_band, key=lambda e: abs(float(e.value or 0)))
    return Findings(estimates, {"families": pd.DataFrame(rows)})


def _difference(families: Mapping[Hashable, pd.Series[float]], design: Design) -> Estimate:
    """RMSNorm less LayerNorm."""
    if not {"rmsnorm", "layernorm"} <= families.keys():
        return Estimate(value=None, note="it needs a model of each norm family above the floor")
    one, other, settings = families["rmsnorm"], families["layernorm"], design.inference
    interval = difference_interval(one, other, resamples=settings.resamples, rng=settings.seed)
    return Estimate(value=float(one.mean() - other.mean()), ci=interval)


def _either_way(difference: Estimate) -> Estimate:
    """Turned so that it is positive, for a hypothesis that names no direction."""
    if not isinstance(difference.value, float) or difference.value >= 0:
        return difference
    interval = (-difference.ci[1], -difference.ci[0]) if difference.ci else None
    return Estimate(value=-difference.value, ci=interval)


def _summary(sample: pd.Series[float], design: Design, least: float) -> dict[str, Scalar]:
    effect, (low, high) = sample.mean(), mean_estimate(sample, design).ci or (math.nan, math.nan)
    label = "exploratory_weak_positive" if effect > 0 else "exploratory_null_or_negative"
    return {
        "models": sample.index.get_level_values(0).nunique(),
        "effect": effect,
        "low": low,
        "high": high,
        "label": "exploratory_signal" if effect >= least and low > 0 else label,
    }
