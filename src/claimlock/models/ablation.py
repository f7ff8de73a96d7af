"""Removing or attenuating true rotary pairs, as a tap."""

from collections.abc import Sequence

import torch
from torch import Tensor

from claimlock.models.rotary import RotaryLayer
from claimlock.models.tap import Heads


class PairAblation:
    """Scale chosen pairs of every query and key by `gain`, then restore each vector's length.

    Scaling both dimensions of a pair commutes with its rotation, so it can follow the rotation.
    """

    def __init__(
        self, layers: Sequence[RotaryLayer], ranks: Sequence[Sequence[int]], *, gain: float = 0.0
    ) -> None:
        """`ranks` lists, for each layer, the pairs to ablate; 0 is the fastest."""
        self._dims = [
            [dim for rank in chosen for dim in layer.rotary_pairs[rank]]
            for layer, chosen in zip(layers, ranks, strict=True)
        ]
        self._gain = gain
        #: For each layer's queries and keys, the share of squared length removed: [batch].
        self.removed: list[Tensor] = []

    def __call__(self, heads: Heads) -> None:
        if dims := self._dims[heads.layer]:
            gains = torch.ones(heads.query.shape[-1], device=heads.query.device)
            gains[dims] = self._gain
            heads.query, heads.key = self._scale(heads.query, gains), self._scale(heads.key, gains)

    def _scale(self, vectors: Tensor, gains: Tensor) -> Tensor:
        scaled = vectors * gains
        before = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True, dtype=torch.float32)
        after = torch.linalg.vector_norm(scaled, dim=-1, keepdim=True)
        self.removed.append((1 - (after / before).square()).nan_to_num().mean((1, 2, 3)))
        return scaled.mul_(torch.where(after > 0, before / after, 0)).to(vectors.dtype)
