"""Centred kernels: the fit by lag after subtracting held-out means from queries and keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from claimlock.evidence.cell import Bench
from claimlock.models.kernels import LagStatistics, lag_statistics
from claimlock.models.loading import Decoder
from claimlock.models.rotary import RotaryLayer
from claimlock.models.rotation import rotate
from claimlock.models.scan import scan
from claimlock.models.tap import Heads, Tap


@dataclass(frozen=True)
class Means:
    """One layer's mean query and key at each position: [heads, tokens, dims]."""

    query: Tensor
    key: Tensor


def position_means(
    decoder: Decoder, sequences: ArrayLike, *, bench: Bench, taps: Sequence[Tap] = ()
) -> list[Means]:
    """Each layer's means over a centring set. Every variant's mean follows from them."""
    tokens = torch.as_tensor(sequences)

    def read(heads: Heads) -> Means:
        return Means(*(x.float().sum(0) / len(tokens) for x in (heads.query, heads.key)))

    def merge(a: Means, b: Means) -> Means:
        return Means(a.query + b.query, a.key + b.key)

    return scan(decoder, tokens, read, merge, bench=bench, taps=taps)


def centre(vectors: Tensor, means: Tensor, variant: str, layer: RotaryLayer) -> Tensor:
    """Queries or keys less a variant's mean.

    The variants are `raw`, `per_position`, `canonical` (by position, before rotation), `bucket_N`
    (by blocks of N positions) and `shared` (over all positions).
    """
    match variant.split("_"):
        case ["raw"]:
            return vectors
        case ["per", "position"]:
            return vectors - means
        case ["canonical"]:
            unrotated = rotate(vectors, layer, direction=-1) - rotate(means, layer, direction=-1)
            return rotate(unrotated, layer, direction=1)
        case ["bucket", size]:
            blocks = means.split(int(size), dim=-2)
            return vectors - torch.cat([b.mean(-2, keepdim=True).expand_as(b) for b in blocks], -2)
        case ["shared"]:
            return vectors - means.mean(-2, keepdim=True)
    raise ValueError(f"no centring variant is called '{variant}'")


def centred_r2(
    decoder: Decoder,
    *,
    centring: ArrayLike,
    evaluation: ArrayLike,
    variants: Sequence[str],
    layers: Sequence[RotaryLayer],
    bench: Bench,
    taps: Sequence[Tap] = (),
) -> dict[str, Tensor]:
    """For each variant, R² [layers, heads] of one fit to all the evaluation sequences.

    It takes one pass over each set, however many variants there are. `taps` act in both.
    """
    means = position_means(decoder, centring, bench=bench, taps=taps)

    def read(heads: Heads) -> list[LagStatistics]:
        mean, layer = means[heads.layer], layers[heads.layer]
        return [
            lag_statistics(
                centre(heads.query, mean.query, variant, layer),
                centre(heads.key, mean.key, variant, layer),
            ).pooled()
            for variant in variants
        ]

    def merge(a: list[LagStatistics], b: list[LagStatistics]) -> list[LagStatistics]:
        return [x + y for x, y in zip(a, b, strict=True)]

    by_layer = scan(decoder, evaluation, read, merge, bench=bench, taps=taps)
    return {
        variant: torch.cat([layer[i].r2.cpu() for layer in by_layer])
        for i, variant in enumerate(variants)
    }
