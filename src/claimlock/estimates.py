"""Estimates with their intervals, of the kinds that studies share."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from claimlock.evidence.findings import Estimate
from claimlock.stats.inference import mean_interval, share_interval


def mean_of(
    units: ArrayLike,
    *,
    resamples: int,
    rng: np.random.Generator | int,
    method: Literal["BCa", "percentile"] = "BCa",
    if_none: str = "",
) -> Estimate:
    """The mean of the units that have a value, with its bootstrap interval."""
    values = np.asarray(units, dtype=float)
    if not len(values := values[~np.isnan(values)]):
        return Estimate(value=None, note=if_none)
    interval = mean_interval(values, resamples=resamples, rng=rng, method=method)
    return Estimate(value=values.mean(), ci=interval)


def share_of(count: int, total: int) -> Estimate:
    return Estimate(value=count / total, ci=share_interval(count, total))


def lowest(estimates: Sequence[Estimate]) -> Estimate:
    """The least value and the least of each bound, which is above a threshold only if all are.

    It has no value, or no interval, if any of them has none.
    """
    values = []
    for estimate in estimates:
        if not isinstance(estimate.value, float):
            return estimate
        values.append(estimate.value)
    bounds = [estimate.ci for estimate in estimates if estimate.ci]
    if len(bounds) < len(estimates):
        return Estimate(value=min(values))
    lows, highs = zip(*bounds, strict=True)
    return Estimate(value=min(values), ci=(min(lows), min(highs)))
