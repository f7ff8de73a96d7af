import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from claimlock.models.kernels import lag_statistics
from claimlock.stats.kernels import noise_floor


def brute_force_r2(query, key):
    """One head's R², from the whole matrix in float64."""
    logits = query.double() @ key.double().T
    diagonals = [logits.diagonal(-lag) for lag in range(1, len(logits))]
    entries = torch.cat(diagonals)
    residual = sum((diagonal - diagonal.mean()).square().sum() for diagonal in diagonals)
    return float(1 - residual / (entries - entries.mean()).square().sum())


@given(
    length=st.integers(4, 150),
    shared=st.sampled_from([1, 3]),
    bias=st.sampled_from([0.0, 3.0, 300.0]),
    seed=st.integers(0, 1000),
)
def test_streamed_r2_equals_brute_force(length, shared, bias, seed):
    generator = torch.Generator().manual_seed(seed)
    query = torch.randn(2, 2 * shared, length, 16, generator=generator).cumsum(-2) + bias
    key = torch.randn(2, 2, length, 16, generator=generator).cumsum(-2) - bias
    expected = [
        brute_force_r2(query[row, head], key[row, head // shared])
        for row in range(2)
        for head in range(2 * shared)
    ]
    assert lag_statistics(query, key).r2.flatten().tolist() == pytest.approx(expected, abs=1e-5)


def test_a_pure_function_of_the_lag_scores_one():
    angle = 0.3 * torch.arange(100)
    rotated = torch.stack([angle.cos(), angle.sin()], -1)[None, None]
    statistics = lag_statistics(rotated, rotated)
    assert statistics.r2.item() == pytest.approx(1, abs=1e-5)
    means = statistics.sums / statistics.counts + statistics.offset
    assert means.flatten().tolist() == pytest.approx(angle[1:].cos().tolist(), abs=1e-4)


def test_constant_logits_score_one():
    assert lag_statistics(torch.ones(1, 1, 8, 4), torch.ones(1, 1, 8, 4)).r2.item() == 1


@pytest.mark.parametrize("sequences", [1, 4])
def test_noise_scores_the_floor(sequences):
    query, key = torch.randn(2, sequences, 200, 48, 64, generator=torch.Generator().manual_seed(0))
    found = lag_statistics(query, key).pooled().r2.mean().item()
    assert found == pytest.approx(noise_floor(48, sequences), rel=0.05)


def test_pooling_keeps_a_small_spread_on_a_large_offset():
    query, key = torch.randn(2, 4, 1, 40, 8, generator=torch.Generator().manual_seed(0)).cumsum(-2)
    query, key = query + 300, key - 300
    logits = query[:, 0].double() @ key[:, 0].double().mT
    diagonals = [logits.diagonal(-lag, 1, 2).flatten() for lag in range(1, 40)]
    left = torch.cat([diagonal - diagonal.mean() for diagonal in diagonals])
    pooled = lag_statistics(query[:3], key[:3]).pooled() + lag_statistics(query[3:], key[3:])
    expected = 1 - left.var() / torch.cat(diagonals).var()
    assert pooled.r2.item() == pytest.approx(expected.item(), abs=1e-5)


def test_logits_that_overflowed_have_no_score():
    assert lag_statistics(torch.full((1, 1, 8, 4), torch.inf), torch.ones(1, 1, 8, 4)).r2.isnan()
