"""Removing or attenuating true rotary pairs, as a tap."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from claimlock.models.rotary import RotaryLayer
from claimlock.models.tap import Heads


class PairAblation:
    """Scale chosen pairs of queries and keys by `gain`, then restore each vector's length.

    Scaling both dimensions of a pair commutes with its rotation, so it can follow the rotation.
    """

    def __init__(
        self,
        layers: Sequence[RotaryLayer],
        ranks: Sequence[Sequence[int]],
        *,
        gain: float | Sequence[float] = 0.0,
        only: Collection[tuple[int, int]] | None = None,
    ) -> None:
        """`ranks` lists, for each layer, the pairs to ablate; 0 is the fastest.

        `gain` is one for all layers, or one for each.

        `only` limits the ablation to some (layer, query head). Each query head then gets its own
        copy of its key head, so that the heads which share that key head are left alone.
        """
        self._dims = [
            [dim for rank in chosen for dim in layer.rotary_pairs[rank]]
            for layer, chosen in zip(layers, ranks, strict=True)
        ]
        self._gains = gain if isinstance(gain, Sequence) else [gain] * len(layers)
        self._only = only
        #: For each ablated layer's queries and keys, the share of squared length removed: [batch].
        self.removed: list[Tensor] = []

    def __call__(self, heads: Heads) -> None:
        dims = self._dims[heads.layer]
        chosen = [head for layer, head in self._only or () if layer == heads.layer]
        if not dims or (self._only is not None and not chosen):
            return
        gains = torch.ones(heads.query.shape[-1])
        gains[dims] = self._gains[heads.layer]
        gains = gains.to(heads.query.device, non_blocking=True)
        if self._only is None:
            heads.query, heads.key = self._scale(heads.query, gains), self._scale(heads.key, gains)
            return
        heads.key, heads.value = heads.repeated(heads.key), heads.repeated(heads.value)
        heads.query = heads.query.clone()
        for vectors in (heads.query, heads.key):
            vectors[:, chosen] = self._scale(vectors[:, chosen], gains)

    def _scale(self, vectors: Tensor, gains: Tensor) -> Tensor:
        scaled = vectors * gains
        before = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True, dtype=torch.float32)
        after = torch.linalg.vector_norm(scaled, dim=-1, keepdim=True)
        self.removed.append((1 - (after / before).square()).nan_to_num().mean((1, 2, 3)))
        return scaled.mul_(torch.where(after > 0, before / after, 0)).to(vectors.dtype)
