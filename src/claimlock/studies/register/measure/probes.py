"""Logistic probes for the four dimensions that share a bottleneck of limited rank."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import optimize, special

from ..language import DIMENSIONS, Sentence
from .subject import Floats, Recording


def labels_of(sentences: Sequence[Sentence]) -> Floats:
    """[sentences, dimensions], with NaN where a dimension does not apply."""
    return np.array([[s.bit(dimension) for dimension in DIMENSIONS] for s in sentences], float)


def probe(train: Recording, labels: Floats, test: Recording, penalty: float) -> pd.DataFrame:
    """Whether the probe of each rank is right, for each label of each test sentence."""
    features = train.features().astype(float)
    centre = features.mean(axis=0)
    scale = (features - centre).std() or 1.0
    truth = labels_of(test.sentences)
    rows, columns = np.nonzero(~np.isnan(truth))
    items = pd.DataFrame([test.sentences[row] for row in rows.tolist()]).assign(
        dimension=[DIMENSIONS[column] for column in columns]
    )
    tables = []
    for rank, weights, bias in fit_ranks((features - centre) / scale, labels, penalty):
        guesses = (test.features() - centre) / scale @ weights + bias > 0
        tables.append(items.assign(rank=rank, correct=(guesses == truth)[rows, columns]))
    return pd.concat(tables, ignore_index=True)


def fit_ranks(
    features: Floats, labels: Floats, penalty: float
) -> Iterator[tuple[int, Floats, Floats]]:
    """Each rank with its weights and biases, from full rank down.

    A limited rank makes the fit non-convex, and a poor fit at rank one would count as evidence of a
    family. So rank one also starts from each dimension's own direction, and keeps the best.
    """
    width, full = features.shape[1], labels.shape[1]
    _, weights, bias = _fit(features, labels, penalty, np.zeros((width, full)), np.eye(full))
    yield full, weights, bias
    axes = np.linalg.svd(weights, full_matrices=False).Vh
    for rank in range(full - 1, 0, -1):
        readouts = [axes[:rank], *(np.eye(full)[:, None] if rank == 1 else ())]
        fits = (_fit(features, labels, penalty, weights @ start.T, start) for start in readouts)
        yield rank, *min(fits, key=lambda fit: fit[0])[1:]


def _fit(
    features: Floats, labels: Floats, penalty: float, directions: Floats, readout: Floats
) -> tuple[float, Floats, Floats]:
    """The loss, weights and biases that L-BFGS reaches from `weights = directions @ readout`."""
    known = ~np.isnan(labels)
    share, targets = known / known.sum(), np.nan_to_num(labels)

    def parts(flat: Floats) -> tuple[Floats, Floats, Floats]:
        first, second, bias = np.split(flat, [directions.size, directions.size + readout.size])
        return first.reshape(directions.shape), second.reshape(readout.shape), bias

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        down, up, bias = parts(flat)
        weights = down @ up
        logits = features @ weights + bias
        loss = (share * (np.logaddexp(0, logits) - targets * logits)).sum()
        errors = share * (special.expit(logits) - targets)
        slope = features.T @ errors + penalty * weights
        gradient = [(slope @ up.T).ravel(), (down.T @ slope).ravel(), errors.sum(axis=0)]
        return loss + penalty / 2 * (weights**2).sum(), np.concatenate(gradient)

    start = np.concatenate([directions.ravel(), readout.ravel(), np.zeros(labels.shape[1])])
    result = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-7)
    down, up, bias = parts(result.x)
    return result.fun, down @ up, bias
