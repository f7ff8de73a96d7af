"""Means and slopes over attempts, with intervals that take trajectories and seeds as the units."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from claimlock.evidence.findings import Estimate

#: One value for each seed (row) and problem (column); NaN where there was no attempt.
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Grid:
    """The trajectory and the distance of each problem, as codes from 0."""

    trajectories: NDArray[np.intp]
    distances: NDArray[np.intp]

    def mean(self, values: Values, within: tuple[float, float] = (-1, 1)) -> Estimate:
        return self._slope(values, np.where(np.isnan(values), np.nan, 1.0), within, "no attempts")

    def gap(self, outcome: Values, flag: Values) -> Estimate:
        """The mean outcome where the flag is set, less the mean where it is not."""
        centred = _centred(flag, np.zeros(flag.shape, dtype=np.intp))
        outcome = _centred(outcome, np.zeros(flag.shape, dtype=np.intp))
        return self._slope(outcome, centred, (-1, 1), "it is the same in every attempt")

    def gap_within_distance(self, outcome: Values, flag: Values) -> Estimate:
        """As `gap`, comparing only attempts at the same distance."""
        strata = np.broadcast_to(self.distances, flag.shape)
        note = "it never varies among attempts at one distance"
        return self._slope(_centred(outcome, strata), _centred(flag, strata), (-1, 1), note)

    def explained_by_distance(self, outcome: Values) -> float:
        return explained(outcome, np.broadcast_to(self.distances, outcome.shape))

    def _slope(self, y: Values, x: Values, within: tuple[float, float], note: str) -> Estimate:
        """Least squares through the origin, with a t interval clustered by both kinds of unit.

        The two variances are added and the fewer units set the degrees of freedom, which errs wide.
        With one seed, the interval speaks for that seed alone.
        """
        present = ~np.isnan(x * y)
        x, y = np.where(present, x, 0), np.where(present, y, 0)
        if (spread := (x * x).sum()) < 1e-9:
            return Estimate(value=None, note=note)
        slope = float((x * y).sum() / spread)
        influence = x * (y - slope * x) / spread
        by_seed = influence.sum(axis=1)[present.any(axis=1)]
        by_trajectory = np.bincount(self.trajectories, influence.sum(axis=0))
        by_trajectory = by_trajectory[np.bincount(self.trajectories, present.any(axis=0)) > 0]
        if len(by_trajectory) < 2:
            return Estimate(value=slope)
        units = [sums for sums in (by_seed, by_trajectory) if len(sums) > 1]
        variance = sum((sums**2).sum() * len(sums) / (len(sums) - 1) for sums in units)
        margin = _t_quantile(min(map(len, units)) - 1) * float(np.sqrt(variance))
        ends = max(slope - margin, within[0]), min(slope + margin, within[1])
        return Estimate(value=slope, ci=ends)


def explained(outcome: Values, levels: NDArray[np.intp]) -> float:
    """The share of the outcome's variance within seeds that a factor accounts for."""
    seeds = np.broadcast_to(np.arange(len(outcome))[:, None], outcome.shape)
    total = np.nansum(_centred(outcome, seeds) ** 2)
    left = np.nansum(_centred(outcome, levels * len(outcome) + seeds) ** 2)
    return float(1 - left / total) if total else np.nan


def _centred(values: Values, strata: NDArray[np.intp]) -> Values:
    present = ~np.isnan(values)
    sums = np.bincount(strata.ravel(), np.where(present, values, 0).ravel())
    counts = np.bincount(strata.ravel(), present.ravel())
    centred: Values = values - (sums / np.maximum(counts, 1))[strata]
    return centred


@cache
def _t_quantile(degrees: int) -> float:
    return float(stats.t.ppf(0.975, degrees))
