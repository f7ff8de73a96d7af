"""How much of a head's attention logits is a function of the lag alone, with no T×T matrix.

With A[t, s] = q_t · k_s for s < t, the sums by lag are a cross-correlation of q with k, taken by
FFT. The sum of squares is Σ_t q_t' (Σ_{s<t} k_s k_s') q_t, taken in blocks with a running Gram
matrix. Time is O(T d (d + log T)) and memory O(T d).
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from claimlock.models.tap import Heads

_BLOCK = 64


@dataclass(frozen=True)
class LagStatistics:
    """Sums over the causal entries of A - offset, in float64, for each sequence and head.

    Real heads have logits far from zero with a small spread, and float32 would lose the spread.
    """

    #: [batch, heads]
    offset: Tensor
    #: [batch, heads, tokens - 1], for lags 1, 2, ...
    sums: Tensor
    #: [batch, heads]
    squares: Tensor
    #: How many sequences each row of the batch pools.
    sequences: int = 1

    @property
    def counts(self) -> Tensor:
        in_one = torch.arange(self.sums.shape[-1], 0, -1, device=self.sums.device)
        return in_one.double() * self.sequences

    @property
    def means(self) -> Tensor:
        """The mean of A at each lag."""
        return self.sums / self.counts + self.offset[..., None]

    @property
    def total_variation(self) -> Tensor:
        """The sum of squares about the mean of all entries."""
        return self.squares - self.sums.sum(-1).square() / self.counts.sum()

    @property
    def residual(self) -> Tensor:
        """The sum of squares about the means by lag."""
        return self.squares - (self.sums.square() / self.counts).sum(-1)

    @property
    def r2(self) -> Tensor:
        return explained(self.residual, self.total_variation)

    def about(self, offset: Tensor) -> LagStatistics:
        """The same sums, of A less another offset."""
        shift = self.offset - offset
        sums = self.sums + shift[..., None] * self.counts
        squares = self.squares + shift * (self.sums + sums).sum(-1)
        return LagStatistics(offset.expand_as(shift), sums, squares, self.sequences)

    def pooled(self) -> LagStatistics:
        """The whole batch as one row, for one fit to all its sequences."""
        aligned = self.about(self.offset[:1])
        sums, squares = aligned.sums.sum(0, keepdim=True), aligned.squares.sum(0, keepdim=True)
        return LagStatistics(self.offset[:1], sums, squares, self.sequences * len(self.offset))

    def __add__(self, other: LagStatistics) -> LagStatistics:
        """Pooled row by row."""
        other = other.about(self.offset)
        sums, squares = self.sums + other.sums, self.squares + other.squares
        return LagStatistics(self.offset, sums, squares, self.sequences + other.sequences)


def explained(residual: Tensor, total: Tensor) -> Tensor:
    """R², at least 0; 1 where there is nothing to explain, and NaN where the logits overflowed."""
    return torch.where(total <= 0, 1, 1 - residual / total).clamp(0, 1)


def lag_statistics(query: Tensor, key: Tensor) -> LagStatistics:
    """`query` is [batch, heads, tokens, dims]; `key` may have fewer heads, shared in runs."""
    batch, heads, length, dims = query.shape
    q = query.float().reshape(batch, key.shape[1], -1, length, dims)
    k = key.float()[:, :, None]
    q_mean, k_mean = q.mean(-2, keepdim=True), k.mean(-2, keepdim=True)
    # A - offset = q · (k - k_mean) + row, where `row` depends on the query alone.
    k = k - k_mean
    row = (q - q_mean).mul_(k_mean).sum(-1).double()

    spectrum = _spectrum(q).mul_(_spectrum(k).conj_physical_()).sum(-2)
    sums = torch.fft.irfft(spectrum.to(torch.complex128), n=2 * length)[..., 1:length]
    sums = sums + row.flip(-1).cumsum(-1).flip(-1)[..., 1:]

    row_sums = (q * k.cumsum(-2).sub_(k)).sum(-1).double()
    earlier = torch.arange(length, device=q.device)
    squares = _causal_squares(q, k) + (row * (2 * row_sums + earlier * row)).sum(-1)
    offset = (q_mean.double() * k_mean.double()).sum((-2, -1))
    return LagStatistics(offset.flatten(1, 2), sums.flatten(1, 2), squares.view(batch, heads))


class KernelR2:
    """A tap that collects each head's R², for the first `sequences` of the batch or for all."""

    def __init__(self, sequences: int | None = None) -> None:
        self._sequences = sequences
        self._layers: list[Tensor] = []

    def __call__(self, heads: Heads) -> None:
        rows = slice(self._sequences)
        self._layers.append(lag_statistics(heads.query[rows], heads.key[rows]).r2)

    def result(self) -> Tensor:
        """[sequences, layers, heads]"""
        return torch.stack([r2.cpu() for r2 in self._layers], dim=1)


def _spectrum(vectors: Tensor) -> Tensor:
    """[..., dims, frequencies], padded so that the correlation does not wrap round."""
    spectrum: Tensor = torch.fft.rfft(vectors.mT, n=2 * vectors.shape[-2])
    return spectrum


def _causal_squares(q: Tensor, k: Tensor) -> Tensor:
    """Σ_{s<t} (q_t · k_s)²: directly within each block, and by a Gram matrix for earlier keys."""
    batch, groups, shared, _, dims = q.shape
    gram = q.new_zeros(batch * groups, dims, dims)
    total = q.new_zeros(batch * groups, shared, dtype=torch.float64)
    for q_block, k_block in zip(q.split(_BLOCK, -2), k.split(_BLOCK, -2), strict=True):
        queries, keys = (x.reshape(batch * groups, -1, dims) for x in (q_block, k_block))
        total += (queries @ keys.mT).unflatten(1, (shared, -1)).tril_(-1).square_().sum((-2, -1))
        total += (queries @ gram).mul_(queries).unflatten(1, (shared, -1)).sum((-2, -1))
        gram.baddbmm_(keys.mT, keys)
    return total.view(batch, groups, shared)
