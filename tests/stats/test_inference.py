import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimlock.stats.inference import (
    difference_interval,
    holm,
    mean_interval,
    minimum_detectable_effect,
    share_interval,
    sign_flip_p,
    smallest_sign_flip_p,
)


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=8))
def test_the_sign_flip_p_equals_a_count_of_every_pattern(values):
    patterns = np.array(list(product((1, -1), repeat=len(values))))
    expected = (abs(patterns @ values) >= abs(sum(values))).mean()
    assert sign_flip_p(values, draws=100, rng=0) == pytest.approx(expected)
    assert expected >= smallest_sign_flip_p(len(values))


def test_a_sampled_p_is_never_zero():
    assert sign_flip_p(np.ones(40), draws=999, rng=0) == 1 / 1000


def test_holm_counts_a_test_that_could_not_be_run():
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    assert holm([0.01, math.nan]) == pytest.approx([0.02, math.nan], nan_ok=True)


def test_intervals_near_the_normal_ones_on_normal_data():
    a, b = np.random.default_rng(0).normal(size=(2, 400))
    sides = np.array([-1.96, 1.96])
    expected = a.mean() + sides * a.std() / 20
    assert mean_interval(a, resamples=2000, rng=0) == pytest.approx(expected, abs=0.01)
    expected = a.mean() - b.mean() + sides * math.hypot(a.std(), b.std()) / 20
    assert difference_interval(a, b, resamples=2000, rng=0) == pytest.approx(expected, abs=0.015)


def test_degenerate_samples():
    assert mean_interval([0.25] * 5, resamples=100, rng=0) == (0.25, 0.25)
    assert mean_interval([1.0], resamples=100, rng=0) is None
    assert difference_interval([1.0], [1.0, 2.0], resamples=100, rng=0) is None
    assert math.isnan(sign_flip_p([], draws=100, rng=0))


def test_textbook_values():
    assert share_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert minimum_detectable_effect([-1, 1], alpha=0.05, power=0.8) == pytest.approx(2.8016, 1e-4)
