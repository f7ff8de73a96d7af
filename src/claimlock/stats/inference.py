"""Intervals, tests and power for the mean of independent units."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
lazy from statsmodels.stats.multitest import multipletests

#: Up to this many nonzero units, a sign-flip test goes through every pattern of signs.
_EXACT_UP_TO = 18


def mean_interval(
    values: ArrayLike,
    *,
    resamples: int,
    rng: np.random.Generator | int,
    method: Literal["BCa", "percentile"] = "BCa",
) -> tuple[float, float] | None:
    """A 95% bootstrap interval: None under two values, and a point where they are all equal."""
    data = np.asarray(values, dtype=float)
    if len(data) < 2:
        return None
    if np.ptp(data) <= 1e-12 * np.abs(data).max():  # where scipy's BCa gives NaN
        return float(data.mean()), float(data.mean())
    result = stats.bootstrap((data,), np.mean, n_resamples=resamples, method=method, rng=rng)
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def difference_interval(
    first: ArrayLike, second: ArrayLike, *, resamples: int, rng: np.random.Generator | int
) -> tuple[float, float] | None:
    """A 95% percentile interval for a difference of means; None where a side has under two."""
    samples = [np.asarray(values, dtype=float) for values in (first, second)]
    if min(map(len, samples)) < 2:
        return None

    def difference(a: NDArray[np.float64], b: NDArray[np.float64], axis: int) -> Any:
        return a.mean(axis=axis) - b.mean(axis=axis)

    result = stats.bootstrap(
        samples, difference, n_resamples=resamples, method="percentile", rng=rng
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    interval = stats.binomtest(count, total).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


def sign_flip_p(values: ArrayLike, *, draws: int, rng: np.random.Generator | int) -> float:
    """Two-sided p for a mean of zero. A sampled p counts the data as a draw, so it is never 0."""
    data = np.asarray(values, dtype=float)
    if len(data) == 0:
        return math.nan
    data = data[data != 0]
    if len(data) < 2:
        return 1.0

    def distance(sample: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        result: NDArray[np.float64] = np.abs(sample.mean(axis=axis))
        return result

    result = stats.permutation_test(
        (data,),
        distance,
        permutation_type="samples",
        alternative="greater",
        n_resamples=np.inf if len(data) <= _EXACT_UP_TO else draws,
        batch=20_000,
        rng=rng,
    )
    return float(result.pvalue)


def smallest_sign_flip_p(units: int) -> float:
    return min(1.0, 2 / 2.0**units)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm-adjusted p. A test that could not be run stays NaN, and still counts in the family."""
    p = np.asarray(p_values, dtype=float)
    adjusted = multipletests(np.nan_to_num(p, nan=1.0), method="holm")[1]
    return [float(value) for value in np.where(np.isnan(p), np.nan, adjusted)]


def minimum_detectable_effect(values: ArrayLike, *, alpha: float, power: float) -> float:
    """The mean that a two-sided test at `alpha` finds with this power, given the units' spread."""
    data = np.asarray(values, dtype=float)
    if len(data) < 2:
        return math.nan
    return float((stats.norm.ppf(1 - alpha / 2) + stats.norm.ppf(power)) * stats.sem(data))
