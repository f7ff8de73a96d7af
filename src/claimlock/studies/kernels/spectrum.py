"""The spectrum of kernels, and how its peaks align with a model's rotary frequencies.

Kernels are [heads, lags], from lag 1. Frequencies are in cycles a token.
"""

import numpy as np
from numpy.typing import NDArray

from .design import Spectrum

Floats = NDArray[np.float64]

#: Kernels are padded with zeros to this many times the sequence's length.
_PADDING = 4


def transform(kernels: Floats) -> tuple[Floats, NDArray[np.complex128]]:
    """Frequencies above zero, and the transform at each; its real part is that of g(|Δ|).

    Each lag is weighted by its number of entries. This taper quietens the noisy long lags, and
    keeps a positive definite kernel positive definite. Lag 0 is not measured, and repeats lag 1.
    """
    length = kernels.shape[1] + 1
    weights = 1 - np.arange(length) / length
    weights[0] /= 2  # the other half belongs to the mirror image
    whole = np.hstack([kernels[:, :1], kernels])
    tapered = (whole - np.average(whole, axis=1, weights=weights, keepdims=True)) * weights
    size = _PADDING * length
    return np.fft.rfftfreq(size)[1:].astype(float), np.fft.rfft(tapered, n=size)[:, 1:]


def describe(kernels: Floats, design: Spectrum) -> dict[str, Floats]:
    """Each head's energy by band, peak, geometric mean period, and share of non-negative mass."""
    frequencies, spectrum = transform(kernels)
    power, mass = np.abs(spectrum) ** 2, spectrum.real**2
    band = np.digitize(1 / frequencies, design.band_edges)
    names = ("fast", "middle", "slow")
    return {name: _share(power, band == i) for i, name in enumerate(names)} | {
        "peak_period": np.where(power.sum(1) > 0, 1 / frequencies[power.argmax(1)], np.nan),
        "mean_period": np.exp(_share(power, -np.log(frequencies))),
        "non_negative": _share(mass, spectrum.real > 0),
    }


def alignment(
    kernels: Floats, rotary: Floats, design: Spectrum, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each head's share of peak power at the rotary frequencies, and the null's [draws, heads].

    The null moves each frequency by up to half a step of their geometric ladder, alike for all
    heads. Heads have no value where the model has no frequency fast enough to place.
    """
    frequencies, spectrum = transform(kernels)
    power, slowest = np.abs(spectrum) ** 2, design.min_cycles / (kernels.shape[1] + 1)
    around = np.pad(power, ((0, 0), (1, 1)), mode="reflect")
    is_peak = (power > around[:, :-2]) & (power >= around[:, 2:])
    peaks = np.where(is_peak & (frequencies >= slowest * (1 - design.tolerance)), power, 0)
    np.put_along_axis(peaks, peaks.argsort(1)[:, : -design.peaks], 0, axis=1)

    ladder = np.log(rotary[rotary >= slowest])
    if len(rotary) < 2 or not len(ladder):
        return np.full(len(kernels), np.nan), np.full((design.null_draws, len(kernels)), np.nan)
    step = np.ptp(np.log(rotary)) / (len(rotary) - 1)
    moved = ladder + rng.uniform(-step / 2, step / 2, (design.null_draws, len(ladder)))
    ladders = np.exp(np.vstack([ladder, moved]))
    near = np.zeros((len(ladders), len(frequencies)), dtype=bool)
    for rung in ladders.T[:, :, None]:
        near |= np.abs(frequencies - rung) <= design.tolerance * rung
    total = peaks.sum(1)
    shares = near @ peaks.T / np.where(total > 0, total, np.inf)
    return shares[0], shares[1:]


def matched_bins(kernels: Floats, rotary: Floats, design: Spectrum) -> tuple[Floats, Floats]:
    """The published score: how many of the strongest bins a frequency claims, and their mean error.

    Neighbouring bins of one broad peak all count, so a plain ramp matches nearly all.
    """
    size = _PADDING * (kernels.shape[1] + 1)
    magnitudes = np.abs(np.fft.rfft(kernels - kernels.mean(1, keepdims=True), n=size))[:, 1:]
    unclaimed = (magnitudes.argsort(1)[:, -design.peaks :] + 1) / size
    heads = np.arange(len(kernels))
    count, error = np.zeros(len(kernels)), np.zeros(len(kernels))
    for frequency in rotary:
        nearest = np.abs(unclaimed - frequency).argmin(1)
        distance = np.abs(unclaimed[heads, nearest] - frequency)
        claims = distance <= max(design.bin_tolerance * frequency, 1 / size)
        unclaimed[heads[claims], nearest[claims]] = np.inf
        count += claims
        error += np.where(claims, distance / frequency, 0)
    return count, error / np.maximum(count, 1)


def _share(values: Floats, chosen: NDArray[np.bool_] | Floats) -> Floats:
    """The mean of `chosen`, weighted by each head's values; NaN where these are all zero."""
    total = values.sum(1)
    share: Floats = (values * chosen).sum(1) / np.where(total > 0, total, np.nan)
    return share
