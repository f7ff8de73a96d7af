"""Which of a layer's frequencies a condition takes. Rank 0 is the fastest."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from claimlock.evidence.cell import rng_for


def band_ranks(
    size: int, band: str, shares: Sequence[float], *, seed: int = 0, draw: int = 0
) -> list[int]:
    """From the band's outer end inwards, so that severities nest; or as many from anywhere.

    A band is half of the frequencies. Each severity takes more than the one before, while the
    band lasts.
    """
    if band == "all":
        return list(range(size))
    half, count = size // 2, 0
    for share in shares:
        count = min(max(count + 1, math.floor(round(share * half, 9))), half)
    if band == "random":
        return sorted(random_order(size, count, seed=seed, draw=draw)[:count])
    return list(range(count) if band == "high" else range(size - count, size))


def random_order(size: int, count: int, *, seed: int, draw: int) -> list[int]:
    return [int(rank) for rank in rng_for("pairs", count, seed, draw).permutation(size)]


def energy_matched(
    energy: NDArray[np.float64], targeted: Sequence[int], gain: float, *, seed: int, draw: int
) -> tuple[list[int], float]:
    """Random pairs, and the gain at which they lose the energy that the targeted pairs would."""
    wanted = energy[list(targeted)].sum() * (1 - gain**2)
    if not wanted > 0:
        return [], 1.0
    order = random_order(len(energy), len(targeted), seed=seed, draw=draw)
    gathered = energy[order].cumsum()
    count = min(max(int(np.searchsorted(gathered, wanted)) + 1, len(targeted)), len(order))
    return sorted(order[:count]), math.sqrt(max(0, 1 - wanted / gathered[count - 1]))
