"""The token tasks, checked by solving them from their tokens alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import tiny_tokenizer

from claimlock.errors import InputError
from claimlock.tasks.cued import cued_copy, cued_questions, cued_recall
from claimlock.tasks.published import key_match, offset_copy, retrieval
from claimlock.tasks.shortcuts import shortcut_scores
from claimlock.tasks.tokens import Example, Pools

POOLS = Pools(*np.split(np.arange(50_000), [4096, 8192, 8320]))
SEEDS = st.integers(0, 2**32).map(np.random.default_rng)


def test_pools_are_disjoint_and_leave_out_special_ids():
    pools = Pools.of(tiny_tokenizer(), keys=100, values=100, markers=4)
    ids = np.concatenate([pools.keys, pools.values, pools.markers, pools.fillers])
    assert (sorted(ids), pools.bos) == (list(range(2, 512)), 0)
    with pytest.raises(InputError, match="510 ordinary tokens"):
        Pools.of(tiny_tokenizer(), keys=4096, values=4096, markers=128)


@given(st.sampled_from([cued_recall, cued_copy]), st.integers(0, 150), st.integers(0, 200), SEEDS)
def test_a_cues_answer_follows_its_one_earlier_place(task, gap, extra, rng):
    example = task(POOLS, rng, length=31 + gap + extra, gap=gap)
    assert len(example.positions) == cued_questions(31 + gap + extra, gap) >= 10
    for position, candidates in zip(example.positions, example.candidates, strict=True):
        (source,) = np.flatnonzero(example.tokens[:position] == example.tokens[position])
        assert example.tokens[source + 1] == candidates[0]
        assert gap + 1 <= position - source <= gap + 29
        assert len(set(candidates)) == 10
        assert all((example.tokens[: position + 1] == c).sum() == 1 for c in candidates)


@pytest.mark.parametrize("task", [cued_recall, cued_copy])
@pytest.mark.parametrize("gap", [0, 90])
def test_shortcuts_score_chance_on_cued_tasks(task, gap):
    rng = np.random.default_rng(0)
    scores = shortcut_scores([task(POOLS, rng, length=241, gap=gap) for _ in range(150)])
    assert scores == pytest.approx(dict.fromkeys(scores, 0.1), abs=0.03)


@given(st.integers(1, 128), SEEDS)
def test_published_copies_and_retrievals_hold_their_answers(span, rng):
    copy = offset_copy(POOLS, rng, length=256, offset=span, targets=16)
    assert np.array_equal(copy.tokens[copy.positions + 1 - span], copy.candidates[:, 0])
    assert not set(copy.positions) & set(copy.positions - span)
    found = retrieval(POOLS, rng, length=256, gap=span + 1, targets=10)
    for position, answer in zip(found.positions, found.candidates[:, 0], strict=True):
        source = np.flatnonzero(found.tokens == found.tokens[position - 1])[0]
        assert found.tokens[source + 1] == answer == found.tokens[position + 1]


def test_shortcuts_solve_the_published_tasks():
    """The expected figures were measured on the original study's own generators."""
    rng = np.random.default_rng(0)
    sizes = {"length": 1024, "window": 16, "targets": 32, "pairs": 24}
    matches = shortcut_scores([key_match(POOLS, rng, **sizes) for _ in range(60)])
    assert matches["majority"] == pytest.approx(0.69, abs=0.05)
    assert matches["recency"] == pytest.approx(0.80, abs=0.05)
    copies = [offset_copy(POOLS, rng, length=1024, offset=k, targets=16) for k in (8, 12) * 30]
    assert shortcut_scores(copies)["recency"] == pytest.approx(0.87, abs=0.05)


def test_shortcuts_by_hand():
    """7 is the latest candidate, 5 the commonest, and with one sequence there is no majority."""
    example = Example(np.array([5, 5, 7, 9, 6]), np.array([3]), np.array([[7, 5, 6, 8]]))
    assert shortcut_scores([example]) == {"majority": 0.25, "recency": 1, "frequency": 0}
