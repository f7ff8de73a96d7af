"""The two measures, in nats, from confusion tables [..., gold, answer]. `?` is the last answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy
from scipy.stats import random_table

type Counts = NDArray[Any]
type Floats = NDArray[np.float64]


def mutual_information(table: Counts) -> Floats:
    """The plug-in estimate of I(X;Y) = H(X) + H(Y) - H(X,Y)."""
    joint = table / table.sum((-2, -1), keepdims=True)
    gold, answer = joint.sum(-1), joint.sum(-2)
    margins = xlogy(gold, gold).sum(-1) + xlogy(answer, answer).sum(-1)
    # Rounding must not rank two models that both carry no information.
    information: Floats = np.maximum(xlogy(joint, joint).sum((-2, -1)) - margins, 0).round(12)
    return information


def holdout_gain(fit: Counts, holdout: Counts, smoothing: float) -> Floats:
    """ΔG: the holdout's mean of ln p(x|y)/q(x), with p from the fit half and q from all items."""
    posterior = (fit + smoothing) / (fit + smoothing).sum(-2, keepdims=True)
    prior = (fit + holdout).sum(-1, keepdims=True) / (fit + holdout).sum((-2, -1), keepdims=True)
    growth = xlogy(holdout, posterior) - xlogy(holdout, prior)
    gain: Floats = growth.sum((-2, -1)) / holdout.sum((-2, -1))
    return gain


def null_information(table: Counts, shuffles: int, rng: np.random.Generator) -> float:
    """Mean I after shuffling the answers, which is to draw tables with the same margins."""
    gold, answer = (margin[margin > 0] for margin in (table.sum(1), table.sum(0)))
    if min(len(gold), len(answer)) < 2:
        return 0.0
    shuffled = random_table.rvs(gold, answer, size=shuffles, method="boyett", random_state=rng)
    return float(mutual_information(shuffled).mean())


def noisy_channel(golds: Counts, accuracy: float, runs: int, rng: np.random.Generator) -> Counts:
    """Tables [runs, gold, answer] of a channel that copies the gold or else guesses evenly."""
    classes = len(golds)
    copies = max(0.0, (accuracy * classes - 1) / max(1, classes - 1))
    chances = copies * np.eye(classes) + (1 - copies) / classes
    return rng.multinomial(golds, chances, size=(runs, classes))
