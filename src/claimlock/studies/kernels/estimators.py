"""Fits by lag from the streaming statistics, with the published choices as options."""

from dataclasses import dataclass

import torch
from torch import Tensor

from claimlock.models.kernels import LagStatistics, explained

from .cells import Estimator


@dataclass(frozen=True)
class Fit:
    #: g at lags 1, 2, ...: [batch, heads, tokens - 1]
    kernel: Tensor
    #: Sums of squares about the kernel, and about the mean: [batch, heads]
    residual: Tensor
    total: Tensor

    @property
    def r2(self) -> Tensor:
        return explained(self.residual, self.total)


def prepared(vectors: Tensor, estimator: Estimator) -> Tensor:
    """Double-centring the logits is the same as centring queries and keys within the sequence."""
    vectors = vectors.float()
    return vectors - vectors.mean(-2, keepdim=True) if estimator.double_centring else vectors


def fit(statistics: LagStatistics, estimator: Estimator) -> Fit:
    means = kernel = statistics.means
    if estimator.top_frequencies:
        kernel = _strongest(kernel, estimator.top_frequencies)
    if estimator.remove_mean:
        kernel = kernel - kernel.mean(-1, keepdim=True)
    misfit = (statistics.counts * (means - kernel).square()).sum(-1)
    return Fit(kernel, statistics.residual + misfit, statistics.total_variation)


def _strongest(kernel: Tensor, count: int) -> Tensor:
    spectrum = torch.fft.rfft(kernel)
    weakest = spectrum[..., 1:].abs().argsort(descending=True)[..., count:] + 1
    kept: Tensor = torch.fft.irfft(spectrum.scatter(-1, weakest, 0), n=kernel.shape[-1])
    return kept
