"""How alike words are spelt, by the Jaccard similarity of their character bigrams."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

#: Bimodality tries every split, and is 0 for fewer or more words than these.
_FEWEST, _MOST = 4, 12


def similarities(words: Sequence[str]) -> NDArray[np.float64]:
    """[words, words]. A word without bigrams is like no other."""
    bigrams = [set(pairwise(word.lower())) for word in words]
    found = [[len(a & b) / max(len(a | b), 1) for b in bigrams] for a in bigrams]
    return np.array(found).reshape(len(words), len(words))


def coherence(similarity: NDArray[np.float64]) -> float:
    """The mean over pairs of words; 0 without a pair."""
    n = len(similarity)
    return float(np.triu(similarity, 1).sum() / (n * (n - 1) / 2)) if n > 1 else 0.0


def bimodality(similarity: NDArray[np.float64]) -> float:
    """The best mean silhouette over all splits in two, or 0. A word on its own scores 0."""
    n = len(similarity)
    if not _FEWEST <= n <= _MOST:
        return 0.0
    distance = (1 - similarity) * (1 - np.eye(n))
    side = _splits(n)
    to_side = side @ distance
    to_own = np.where(side, to_side, distance.sum(0) - to_side)
    own_size = np.where(side, side.sum(1, keepdims=True), n - side.sum(1, keepdims=True))
    within = to_own / np.maximum(own_size - 1, 1)
    between = (distance.sum(0) - to_own) / (n - own_size)
    silhouette = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return max(0.0, float((silhouette * (own_size > 1)).mean(1).max()))


@cache
def _splits(n: int) -> NDArray[np.float64]:
    """[splits, n]: 1 for the words that are not on the last word's side."""
    return (np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(float)
