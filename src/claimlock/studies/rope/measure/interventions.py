"""From a cell's intervention to the taps that carry it out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from claimlock.models.ablation import PairAblation
from claimlock.models.positions import position_table, without_components
from claimlock.models.rotary import require_rotary
from claimlock.models.rotation import StopRotation
from claimlock.models.tap import Heads, Tap, tapped
from claimlock.records import Scalar

from ..bands import band_ranks, energy_matched
from ..cells import Intervention, RopeCell
from ..heads import chosen_heads
from .subject import Subject


@dataclass(frozen=True)
class Variant:
    """One way to run the model. Most interventions have one; `each_pair` has one for each pair."""

    #: Makes a fresh tap, or None where the model needs none.
    make_tap: Callable[[], Tap] | None = None
    #: The rank of the lone pair that it removes, or -1.
    pair: int = -1
    #: What the cell records of its mask.
    mask: dict[str, Scalar] = field(default_factory=dict)

    def taps(self) -> list[Tap]:
        return [self.make_tap()] if self.make_tap else []


def variants(subject: Subject, cell: RopeCell, sample: Tensor) -> Iterator[Variant]:
    """Each holds until the next is asked for. `sample` is the cell's first sequence."""
    spec, layers = cell.intervention, subject.layers
    if spec is None:
        yield Variant()
        return
    if spec.operator == "dct":
        table = position_table(subject.decoder)
        size = table.num_embeddings
        removed = _ranks(size, spec, cell.seed)
        with without_components(table, [size - 1 - rank for rank in removed]):
            yield Variant(mask=_describe([size], [removed], spec))
        return

    require_rotary(subject.decoder, layers)
    sizes = [len(layer.rotary_pairs) for layer in layers]
    if spec.band == "each":
        for pair in range(max(sizes)):
            lone = [[pair] if pair < size else [] for size in sizes]
            yield Variant(partial(PairAblation, layers, lone), pair)
        return

    ranks = [_ranks(size, spec, cell.seed) for size in sizes]
    if spec.operator == "unrotate":
        yield Variant(partial(StopRotation, layers, ranks), mask=_describe(sizes, ranks, spec))
        return
    gains = [spec.gain] * len(layers)
    if spec.operator == "matched":
        for index, energy in enumerate(pair_energy(subject, sample)):
            ranks[index], gains[index] = energy_matched(
                energy, ranks[index], spec.gain, seed=cell.seed, draw=spec.draw
            )
    only = chosen_heads(spec.heads, spec.heads_of) if spec.heads else None
    ablation = partial(PairAblation, layers, ranks, gain=gains, only=only)
    yield Variant(ablation, mask=_describe(sizes, ranks, spec))


@torch.inference_mode()
def pair_energy(subject: Subject, sample: Tensor) -> list[NDArray[np.float64]]:
    """For each layer, the mean share of a query's or key's squared length that each pair holds."""
    shares = []

    def read(heads: Heads) -> None:
        squares = (vectors.float().square() for vectors in (heads.query, heads.key))
        by_dim = sum((s / s.sum(-1, keepdim=True)).nan_to_num().mean((0, 1, 2)) for s in squares)
        pairs = torch.tensor(subject.layers[heads.layer].rotary_pairs, dtype=torch.long)
        shares.append(torch.as_tensor(by_dim).cpu()[pairs.view(-1, 2)].mean(1).double().numpy())

    net = subject.decoder.net
    with tapped(read):
        net.base_model(sample[None].to(net.device), use_cache=False)
    return shares


def _ranks(size: int, spec: Intervention, seed: int) -> list[int]:
    return band_ranks(size, spec.band, spec.shares, seed=seed, draw=spec.draw)


def _describe(
    sizes: Sequence[int], ranks: Sequence[Sequence[int]], spec: Intervention
) -> dict[str, Scalar]:
    """The pairs that a layer loses, and how many of them each targeted mask shares."""
    masked = [(size, set(chosen)) for size, chosen in zip(sizes, ranks, strict=True) if size]
    mask: dict[str, Scalar] = {"pairs": float(np.mean([len(chosen) for _, chosen in masked]))}
    for band in ("high", "low"):
        shared = [len(chosen & set(band_ranks(size, band, spec.shares))) for size, chosen in masked]
        mask[f"overlap_{band}"] = float(np.mean(shared))
    return mask
