"""Trends across points: Spearman's ρ, the slope, their intervals, and the models that they need."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse, stats

from claimlock.evidence.cell import rng_for

from .design import Estimator
from .information import Counts, Floats, holdout_gain, mutual_information, noisy_channel
from .points import Point

Interval = tuple[float, float]
#: From x, y and how often each point was drawn [..., points]. NaN where it is undefined.
Statistic = Callable[[Floats, Floats, Floats], Floats]

#: The band simulates this many cells of confusion tables at most: about a second's work.
_MOST_CELLS = 20_000_000


def slope(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Least squares of y on x."""
    return _ratio(_covariance(x, y, weights), _covariance(x, x, weights))


def spearman(x: Floats, y: Floats, weights: Floats) -> Floats:
    """With average ranks for ties, which a resample always has."""
    a, b = _ranks(x, weights), _ranks(y, weights)
    spread = np.sqrt(_covariance(a, a, weights) * _covariance(b, b, weights))
    return _ratio(_covariance(a, b, weights), spread)


def resampled(units: Sequence[object], estimator: Estimator) -> Floats:
    """Bootstrap weights [resamples, points]. Points of one unit are drawn together.

    Weights let one draw serve every statistic, with units of unequal size.
    """
    names, unit = np.unique(np.asarray(units), return_inverse=True)
    rng = rng_for(estimator.seed, "bootstrap")
    even = np.full(len(names), 1 / len(names))
    return rng.multinomial(len(names), even, size=estimator.resamples)[:, unit].astype(float)


def middle_95(values: Floats) -> Interval | None:
    """The percentile interval of the values that are defined, if most are."""
    defined = values[np.isfinite(values)]
    if 2 * len(defined) <= len(values):
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def channel_points(
    points: Sequence[Point], golds: Sequence[Counts], estimator: Estimator
) -> tuple[Floats, Floats] | None:
    """I and ΔG [channels, points] where each model is a noisy channel of the same accuracy."""
    if estimator.channels * sum(halves.shape[1] ** 2 for halves in golds) > _MOST_CELLS:
        return None
    information, gain = np.empty((2, estimator.channels, len(points)))
    for column, (point, halves) in enumerate(zip(points, golds, strict=True)):
        rng = rng_for(estimator.seed, "channel", point.shape, point.model)
        fit, holdout = (noisy_channel(h, point.accuracy, estimator.channels, rng) for h in halves)
        information[:, column] = mutual_information(fit + holdout)
        gain[:, column] = holdout_gain(fit, holdout, estimator.smoothing)
    return information, gain


def models_for_spearman(rho: float, threshold: float, power: float) -> float:
    """Models to tell this ρ from the threshold, by Fisher's z with Bonett and Wright's variance."""
    if not abs(rho) < 1 or rho == threshold or threshold == 1:
        return math.nan
    gap = math.atanh(rho) - math.atanh(threshold)
    return math.ceil(3 + (1 + rho**2 / 2) * (_z(power) / gap) ** 2)


def models_for_slope(value: float, interval: Interval, models: int, power: float) -> float:
    """Models to tell this slope from 0, if its interval narrows with their square root."""
    if not abs(value) > 0:
        return math.nan
    error = (interval[1] - interval[0]) / (2 * stats.norm.ppf(0.975))
    return max(models + 1, math.ceil(models * (_z(power) * error / value) ** 2))


def _z(power: float) -> float:
    return float(stats.norm.ppf([0.975, power]).sum())


def _covariance(x: Floats, y: Floats, weights: Floats) -> Floats:
    share = weights / weights.sum(-1, keepdims=True)
    dx, dy = (v - (share * v).sum(-1, keepdims=True) for v in (x, y))
    covariance: Floats = (share * dx * dy).sum(-1)
    return covariance


def _ranks(values: Floats, weights: Floats) -> Floats:
    distinct, level = np.unique(values, return_inverse=True)
    at_level = sparse.eye_array(len(distinct), format="csr")[level]
    counts = weights @ at_level
    ranks: Floats = (counts.cumsum(-1) - counts / 2)[..., level]
    return ranks


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 1e-18, bottom, np.nan)
