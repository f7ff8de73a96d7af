"""The two fits that need whole matrices of logits: the averaged Gram matrix and the taxonomy.

Matrices here are [keys, queries], so that the entries at one lag are evenly spaced in memory.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from claimlock.models.kernels import LagStatistics, explained

#: A variance below this share of its sum of squares is float32 rounding.
_ROUNDING = 1e-6


def summed_logits(query: Tensor, key: Tensor) -> Tensor:
    """[heads, keys, queries], summed over the batch. `key` has a copy for each query head."""
    return torch.einsum("bhsd,bhtd->hst", key, query)


def matrix_statistics(logits: Tensor) -> LagStatistics:
    """The statistics of given matrices [heads, keys, queries], as a batch of one."""
    offset = logits.mean((-2, -1))
    entries = _by_lag(logits - offset[:, None, None])
    sums, squares = entries.sum(-2).double(), entries.square().sum(-2).double().sum(-1)
    return LagStatistics(offset.double()[None], sums[None], squares[None])


@dataclass(frozen=True)
class Moments:
    """For each head and lag, the moments of the logit A and of its unrotated twin C."""

    #: Entries at each lag: [lags]
    counts: Tensor
    #: Of A and of C: [2, heads, lags]
    means: Tensor
    #: Sums of AA, AC and CC about those means: [3, heads, lags]
    products: Tensor

    def __add__(self, other: Moments) -> Moments:
        counts, step = self.counts + other.counts, other.means - self.means
        between = _pairs(step) * self.counts * other.counts / counts
        means = self.means + step * other.counts / counts
        return Moments(counts, means, self.products + other.products + between)

    def r2(self) -> dict[str, Tensor]:
        """Each head's R² under g(Δ), under a + b·C, and under g(Δ) + h(Δ)·C."""
        grand = (self.means * self.counts).sum(-1, keepdim=True) / self.counts.sum()
        overall = (self.products + _pairs(self.means - grand) * self.counts).sum(-1)
        scale = overall[2, :, None] * self.counts / self.counts.sum()
        residuals = {
            "positional": self.products[0].sum(-1),
            "content": _unexplained(overall, 0),
            "product": _unexplained(self.products, _ROUNDING * scale).sum(-1),
        }
        return {name: explained(residual, overall[0]) for name, residual in residuals.items()}


def moments(query: Tensor, key: Tensor, still_query: Tensor, still_key: Tensor) -> Moments:
    """From rotated and unrotated vectors [batch, heads, tokens, dims], a head at a time."""
    batch, heads, length, _ = query.shape
    counts = torch.arange(length - 1, 0, -1, device=query.device).double() * batch
    means, products = [], []
    for head in range(heads):
        logits = torch.stack([key[:, head], still_key[:, head]]) @ (
            torch.stack([query[:, head], still_query[:, head]]).mT
        )
        offset = logits.mean((1, 2, 3), keepdim=True)
        a, c = entries = _by_lag(logits.sub_(offset))
        mean = entries.sum(-2).sum(1).double() / counts
        sums = torch.stack([(x * y).sum(-2).sum(0) for x, y in ((a, a), (a, c), (c, c))])
        products.append(sums - _pairs(mean) * counts)
        means.append(mean + offset.view(2, 1))
    return Moments(counts, torch.stack(means, 1), torch.stack(products, 1))


def _by_lag(matrices: Tensor) -> Tensor:
    """[..., keys, lags]: the causal entries, and 0 past the last query. Overwrites `matrices`."""
    length = matrices.shape[-1]
    flat = matrices.triu_(1).flatten(-2)[..., :-1]
    return torch.unflatten(flat, -1, (length - 1, length + 1))[..., 1:length]


def _pairs(values: Tensor) -> Tensor:
    a, c = values
    return torch.stack([a * a, a * c, c * c])


def _unexplained(products: Tensor, negligible: Tensor | float) -> Tensor:
    """What is left of A's sum of squares after a straight line in C."""
    aa, ac, cc = products
    return torch.clamp(aa - torch.where(cc > negligible, ac.square() / cc, 0), min=0)
