import numpy as np
import pytest
from scipy import stats

from claimlock.studies.kernels.design import Spectrum
from claimlock.studies.kernels.spectrum import alignment, describe, matched_bins
from claimlock.studies.kernels.summaries import mean_of_strata

DESIGN = Spectrum(
    gate=0.6,
    band_edges=(16, 64),
    peaks=5,
    tolerance=0.03,
    min_cycles=4,
    bin_tolerance=0.1,
    null_draws=199,
)
LAGS = np.arange(1, 256)
ROTARY = 10_000.0 ** -(np.arange(32) / 32) / (2 * np.pi)


def waves(*frequencies):
    return np.cos(2 * np.pi * np.outer(frequencies, LAGS))


def test_a_wave_has_its_own_band_and_period():
    found = describe(7 + waves(1 / 8, 1 / 32, 1 / 128), DESIGN)
    bands = np.array([found[name] for name in ("fast", "middle", "slow")])
    assert bands == pytest.approx(np.eye(3), abs=0.1)
    for period in ("peak_period", "mean_period"):
        assert found[period] == pytest.approx([8, 32, 128], rel=0.15)


def test_mass_is_non_negative_for_positive_definite_kernels_alone():
    noise = np.random.default_rng(0).normal(size=(200, len(LAGS)))
    definite = np.vstack([waves(0.05, 0.16), np.exp(-LAGS / 10)])
    assert describe(definite, DESIGN)["non_negative"].min() > 0.99
    assert describe(-definite, DESIGN)["non_negative"].max() < 0.01
    assert describe(noise, DESIGN)["non_negative"].mean() == pytest.approx(0.5, abs=0.03)


def test_peaks_align_with_their_own_frequencies_and_no_others():
    rng = np.random.default_rng(0)
    own, null = alignment(waves(*ROTARY[:6]), ROTARY, DESIGN, rng)
    between, _ = alignment(waves(*ROTARY[:6] * 0.87), ROTARY, DESIGN, rng)
    assert own.min() > 0.95
    assert between.max() < 0.05
    assert null.mean() == pytest.approx(2 * 0.03 / np.log(ROTARY[0] / ROTARY[1]), abs=0.05)


def test_a_ramp_fools_the_published_score_but_not_ours():
    ramp = -LAGS[None] / 10
    assert matched_bins(ramp, ROTARY, DESIGN)[0] >= 4
    found, null = alignment(ramp, ROTARY, DESIGN, np.random.default_rng(0))
    assert (null >= found).mean() > 0.05


def test_each_frequency_claims_one_bin():
    count, error = matched_bins(waves(1 / 8), np.array([0.4, 0.13]), DESIGN)
    assert count == 1
    assert error == pytest.approx(1 - 130 / 1024 / 0.13)


def test_flat_kernels_and_models_without_rotation_have_no_score():
    flat = np.zeros((1, len(LAGS)))
    assert np.isnan(list(describe(flat, DESIGN).values())).all()
    assert np.isnan(alignment(waves(0.1), np.array([]), DESIGN, np.random.default_rng(0))[0])


def test_the_interval_over_strata_is_welchs():
    a, b = np.array([1.0, 4, 2, 8]), np.array([0.5, 0.1, 0.9])
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert mean_of_strata([2 * a, -2 * b]).ci == pytest.approx(tuple(expected))
