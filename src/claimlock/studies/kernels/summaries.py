"""What the analyses of a survey share: the keys of its tables, and an interval."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from claimlock.evidence.findings import Estimate

CELL = ["model", "corpus", "length"]
HEAD = [*CELL, "layer", "head"]


def mean_of_strata(strata: Iterable[ArrayLike]) -> Estimate:
    """The mean of independent samples' means, with Welch's 95% interval."""
    samples = [np.asarray(stratum, dtype=float) for stratum in strata]
    sizes = np.array([len(sample) for sample in samples])
    value = float(np.mean([sample.mean() for sample in samples]))
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes / len(samples) ** 2
    margin = 0.0
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        margin = stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum())
    return Estimate(value=value, ci=(value - margin, value + margin))
