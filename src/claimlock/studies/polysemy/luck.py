"""How many labels are luck. Wherever the two nulls disagree, the less flattering one counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from claimlock.evidence.findings import Estimate, Estimates

from .labels import NULLS, OBSERVED


def best_labels(labels: pd.DataFrame) -> pd.DataFrame:
    """One label for each feature in each draw: its most surprising. It is stable if any is."""
    stable = labels.groupby(["draw", "feature"]).stable.transform("any")
    ranked = labels.assign(stable=stable).sort_values("surprise", ascending=False, kind="stable")
    return ranked.drop_duplicates(["draw", "feature"]).sort_values(["draw", "feature"])


def by_rule(labels: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The labels that each of the two counting rules admits."""
    return {"comparability": labels, "stable": labels[labels.stable]}


def against_luck(labels: pd.DataFrame, by: Sequence[str], permutations: int) -> pd.DataFrame:
    """The `observed` count in each group, and the count that is expected by `luck`."""
    counts = labels.groupby([*by, "null"]).size().unstack("null", fill_value=0)
    counts = counts.reindex(columns=[OBSERVED, *NULLS], fill_value=0)
    luck = counts[list(NULLS)].max(axis=1) / permutations
    return pd.DataFrame({"observed": counts[OBSERVED], "luck": luck})


def summary(labels: pd.DataFrame, permutations: int) -> Estimates:
    """The number of labels against the nulls. An expectation's interval holds 95% of the draws."""
    counts = np.bincount(labels.draw.to_numpy(int), minlength=1 + len(NULLS) * permutations)
    observed, draws = int(counts[0]), counts[1:].reshape(len(NULLS), permutations)
    larger = draws[draws.mean(axis=1).argmax()]
    low, high = np.quantile(larger, [0.025, 0.975])
    return {
        "labels": observed,
        "expected": Estimate(value=float(larger.mean()), ci=(low, high)),
        **{f"expected.{null}": float(row.mean()) for null, row in zip(NULLS, draws, strict=True)},
        "excess": Estimate(value=observed - larger.mean(), ci=(observed - high, observed - low)),
        "p": float((1 + (draws >= observed).sum(axis=1).max()) / (1 + permutations)),
        "fdr": min(1.0, larger.mean() / observed) if observed else None,
    }


def q_values(labels: pd.DataFrame, permutations: int) -> NDArray[np.float64]:
    """For each observed label, the least false discovery rate at which it is a discovery.

    The rate at a threshold is the number of labels that a null makes as surprising, over the
    number observed. One is added to the null's total, so that no q is 0.
    """
    surprise = labels.surprise[labels.null == OBSERVED].to_numpy()

    def reaching(null: str) -> NDArray[np.intp]:
        values = np.sort(labels.surprise[labels.null == null].to_numpy())
        return len(values) - np.searchsorted(values, surprise)

    lucky = (1 + np.max([reaching(null) for null in NULLS], axis=0)) / permutations
    rate, order = np.minimum(lucky / reaching(OBSERVED), 1), np.argsort(surprise)
    q = np.empty(len(surprise))
    q[order] = np.minimum.accumulate(rate[order])
    return q
