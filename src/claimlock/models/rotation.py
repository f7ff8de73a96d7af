"""Applying, undoing and stopping a model's measured rotation."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import torch
from torch import Tensor

from claimlock.models.rotary import RotaryLayer
from claimlock.models.tap import Heads


def rotate(
    vectors: Tensor,
    layer: RotaryLayer,
    *,
    direction: Literal[1, -1],
    ranks: Sequence[int] | None = None,
) -> Tensor:
    """Apply (+1) or undo (-1) the rotation of some pairs, or of all; rank 0 is the fastest.

    `vectors` is [..., tokens, dims], with the first token at position 0. Half precision comes back
    as float32, unless no pair is turned.
    """
    chosen = tuple(range(len(layer.rotary_pairs)) if ranks is None else ranks)
    if not chosen:
        return vectors
    cos, sin, partners = _tables(layer, chosen, *vectors.shape[-2:], vectors.device)
    swapped = vectors.gather(-1, partners.expand_as(vectors))
    return (vectors * cos).addcmul_(swapped, sin, value=direction)


class StopRotation:
    """A tap that undoes the rotation of chosen pairs, so that they carry content alone."""

    def __init__(
        self, layers: Sequence[RotaryLayer], ranks: Sequence[Sequence[int]] | None = None
    ) -> None:
        """`ranks` lists, for each layer, the pairs to stop; by default, all of them."""
        self._layers, self._ranks = layers, ranks

    def __call__(self, heads: Heads) -> None:
        layer = self._layers[heads.layer]
        ranks = None if self._ranks is None else self._ranks[heads.layer]
        heads.query = rotate(heads.query, layer, direction=-1, ranks=ranks)
        heads.key = rotate(heads.key, layer, direction=-1, ranks=ranks)


@lru_cache(maxsize=4)
def _tables(
    layer: RotaryLayer, ranks: tuple[int, ...], length: int, dims: int, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """Cosines and signed sines [tokens, dims], and each dimension's partner."""
    speed, partners = torch.zeros(dims, dtype=torch.float64), torch.arange(dims)
    for rank in ranks:
        first, second = layer.rotary_pairs[rank]
        speed[first], speed[second] = -layer.frequencies[rank], layer.frequencies[rank]
        partners[first], partners[second] = second, first
    angles = torch.arange(length)[:, None] * speed
    return angles.cos().float().to(device), angles.sin().float().to(device), partners.to(device)
