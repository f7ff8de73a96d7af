import math

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from claimlock.studies.frontier.actions import ACTIONS, HIDDEN_CANCEL, NON_ROOT, at_root, is_hidden
from claimlock.studies.frontier.cells import Problem, Search, Training
from claimlock.studies.frontier.families import split_draws
from claimlock.studies.frontier.measure.problems import guided_rows
from claimlock.studies.frontier.measure.survey import shortest_distance
from claimlock.studies.frontier.measure.training import select_epoch, training_loss
from claimlock.studies.frontier.network import Encoder, LearnedPolicy, Network, vocabulary_of
from claimlock.studies.frontier.rewriting import Rewriter
from claimlock.studies.frontier.search import (
    Advice,
    beam_search,
    breadth_first,
    ranked_actions,
    uniform_policy,
)

SPLITS = split_draws(seed=17, count=48, validation=(2, 4, 18, 21, 32, 33), tuning=0)


def search(**changes):
    published = {"width": 4, "rounds": 5, "value_weight": 0.2, "revisit_penalty": 1.5, "window": 3}
    return Search(**published | changes)


@pytest.fixture(scope="module")
def problems(rewriter):
    """By trajectory and guided distance."""
    rows = guided_rows(SPLITS["test"], rewriter).query("guided_distance > 0").itertuples()
    return {(r.trajectory, r.guided_distance): Problem(state=r.state, goal=r.goal) for r in rows}


@pytest.fixture(scope="module")
def vocabulary(rewriter):
    return vocabulary_of(guided_rows(SPLITS["train"], rewriter).state.map(rewriter.key))


class Maze:
    """A small random world in place of SymPy."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        moves = ((state, action) for state in "abcdefgh" for action in ACTIONS)
        self.moves = {move: rng.choice(list("abcdefgh")) for move in moves if rng.random() < 0.3}
        self.advice = {s: Advice(rng.normal(size=12), rng.uniform(0, 5)) for s in "abcdefgh"}

    def step(self, state, action):
        return self.moves.get((state, action))

    def reaches(self, state, goal):
        return state == goal

    def policy(self, asked):
        return [self.advice[state] for state, _ in asked]


def plain_beam(maze, how):
    """The published search, one node at a time."""
    beam, expansions = [(0.0, ["a"], [])], 0
    for depth in range(how.rounds):
        children = []
        for score, states, path in beam:
            if states[-1] == "h":
                return True, path, expansions
            logits, value = maze.advice[states[-1]]
            odds = [
                math.exp(logits[i] - how.root_penalty * at_root(a)) for i, a in enumerate(ACTIONS)
            ]
            for action, odd in zip(ACTIONS, odds, strict=True):
                if child := maze.step(states[-1], action):
                    expansions += 1
                    gain = math.log(odd / sum(odds) + 1e-8) - 0.2 * value - 1.5 * (child in states)
                    if depth < 3:
                        gain += how.hidden_bonus * ("@2::" in action)
                        gain += how.frontier_bonus * bool(maze.step(child, HIDDEN_CANCEL))
                    children.append((score + gain, [*states, child], [*path, action]))
        if not children:
            break
        beam = sorted(children, key=lambda child: -round(child[0], 9))[: how.width]
    solutions = [path for _, states, path in beam if states[-1] == "h"]
    return bool(solutions), (solutions or [beam[0][2]])[0], expansions


@given(st.integers(0, 10**6))
def test_attempts_side_by_side_match_a_plain_beam(seed):
    maze = Maze(seed)
    searches = [
        search(width=width, root_penalty=penalty, hidden_bonus=hidden, frontier_bonus=frontier)
        for width in (1, 4)
        for penalty, hidden, frontier in ((0, 0, 0), (2, 0, 0), (2, 1.5, 0), (2, 0, 1.5))
    ]
    tasks = [(Problem(state="a", goal="h"), how) for how in searches]
    for found in beam_search(tasks, maze.policy, maze):
        outcome = found.solution is not None, list(found.path), found.expansions
        assert outcome == plain_beam(maze, found.search)


@given(st.integers(0, 10**6))
def test_early_access_is_forced_or_forbidden(seed):
    maze, problem = Maze(seed), Problem(state="a", goal="nowhere")
    for access in ("forced", "forbidden"):
        (found,) = beam_search([(problem, search(early_access=access))], maze.policy, maze)
        for node in (node for beam in found.beams[3:] for node in beam):
            assert any(map(is_hidden, node.path[:3])) == (access == "forced")


@given(st.integers(0, 10**6))
def test_shortest_distance_matches_brute_force(seed):
    maze, reached = Maze(seed), [{"a"}]
    for _ in range(5):
        reached.append({child for (state, _), child in maze.moves.items() if state in reached[-1]})
    expected = next((moves for moves, states in enumerate(reached) if "h" in states), None)
    assert shortest_distance(Problem(state="a", goal="h"), maze, rounds=5, budget=999) == expected


def test_breadth_first_over_non_root_actions_solves_all_60(problems, rewriter):
    found = [breadth_first(p, NON_ROOT, rewriter, rounds=5, budget=120) for p in problems.values()]
    assert [len(path) for path, _ in found] == [4, 3, 2, 1, 1] * 12
    assert np.mean([expansions for _, expansions in found]) == pytest.approx(16.6)


@pytest.mark.parametrize(
    "condition", ["bfs_nonroot", pytest.param("bfs_all_cap120", marks=pytest.mark.slow)]
)
def test_breadth_first_matches_the_original_code(published, problems, rewriter, condition):
    actions = NON_ROOT if condition == "bfs_nonroot" else ACTIONS
    for row in published("bfs_rows").query("condition == @condition").itertuples():
        problem = problems[row.trajectory_id, row.distance]
        path, expansions = breadth_first(problem, actions, rewriter, rounds=5, budget=120)
        assert (" ".join(path or ()), expansions) == (row.path, row.expansions)


def test_every_published_path_replays_to_its_outcome(published, problems, rewriter):
    for row in published("published_beam_rows").itertuples():
        problem = problems[row.trajectory_id, row.distance_to_goal]
        assert rewriter.verifies(problem.state, row.path.split(), problem.goal) == bool(row.solved)


def test_a_penalty_rescues_a_policy_that_prefers_the_root(problems, rewriter):
    advice = Advice(np.array([float(at_root(action)) for action in ACTIONS]), 0.0)
    problem = problems["mixed_trig_hidden_3", 2]
    tasks = [(problem, search(rounds=1, root_penalty=penalty)) for penalty in (0, 2)]
    plain, penalised = beam_search(tasks, lambda asked: [advice] * len(asked), rewriter)
    assert (plain.solution, penalised.path) == (None, (HIDDEN_CANCEL,))
    assert all(map(at_root, ranked_actions(problem.state, advice, 0, rewriter)[:3]))
    assert not any(map(at_root, ranked_actions(problem.state, advice, 2, rewriter)[:3]))


def test_uniform_ties_fall_by_seed():
    firsts = [uniform_policy(seed)([("x", "x")])[0].logits.argmax() for seed in range(200)]
    assert set(firsts) == set(range(12))


def test_remembering_changes_no_path(problems, rewriter, vocabulary):
    torch.manual_seed(0)
    network, forgetful = Network("hyperkan", vocabulary), Rewriter(60, memo=lambda f: f)

    def afresh(asked):
        return [LearnedPolicy(network, forgetful)([pair])[0] for pair in asked]

    how = search(width=2, rounds=2, root_penalty=1, frontier_bonus=0.5)
    tasks = [(problems["mixed_trig_hidden_3", distance], how) for distance in (1, 3)]
    for task, found in zip(
        tasks, beam_search(tasks, LearnedPolicy(network, rewriter), rewriter), strict=True
    ):
        (twin,) = beam_search([task], afresh, forgetful)
        assert (found.path, found.expansions) == (twin.path, twin.expansions)


@pytest.mark.parametrize(
    ("head", "count"), [("mlp", 403_917), ("static_kan", 354_329), ("hyperkan", 365_473)]
)
def test_parameter_counts_are_the_published_ones(vocabulary, head, count):
    network = Network(head, vocabulary)
    logits, values = network([("Symbol('x')", "Integer(2)"), ("Integer(1)", "Symbol('z')")], {})
    (logits.square().sum() + values.sum()).backward()
    assert sum(p.numel() for p in network.parameters() if p.grad.any()) == count


def test_encoder_is_a_packed_bidirectional_gru(vocabulary):
    encoder, both = Encoder(vocabulary), torch.nn.GRU(96, 80, bidirectional=True)
    leftward = {f"{name}_reverse": value for name, value in encoder.leftward.state_dict().items()}
    both.load_state_dict(encoder.rightward.state_dict() | leftward)
    keys = ["Symbol('x')", "Add(Integer(-1), Symbol('q'))" * 40, "Integer(12)"]
    embedded = [encoder.embedding(encoder.token_ids(key)) for key in keys]
    _, final = both(torch.nn.utils.rnn.pack_sequence(embedded, enforce_sorted=False))
    assert [len(sequence) for sequence in embedded] == [6, 192, 6]
    torch.testing.assert_close(encoder(keys), torch.cat([*final], dim=-1))


def test_loss_has_its_closed_form():
    training = Training(
        epochs=1, batch=2, rate=1, decay=0, clip=1, value_weight=0.3, entropy_weight=0.02
    )
    logits = torch.stack([torch.zeros(12), torch.arange(12.0)])
    values, distances = torch.tensor([0.0, 0.5]), torch.tensor([3.0, 0.0])
    loss = training_loss(logits, values, torch.eye(12)[:2], distances, training)
    assert loss.item() == pytest.approx(math.log(2) + 0.3 * (2.5 + 0.125) / 2 - 0.02 * math.log(12))


def test_selection_ranks_by_solved_then_expansions_then_epoch():
    best_first = [(4, 1, 20, 30), (5, 1, 20, 30), (3, 1, 20, 31), (2, 1, 21, 9), (1, 0, None, 1)]
    epochs = pd.DataFrame(
        best_first, columns=["epoch", "solve_rate", "expansions_if_solved", "expansions"]
    )
    assert [select_epoch(epochs[skip:][::-1]) for skip in range(5)] == [4, 5, 3, 2, 1]


def test_advice_does_not_depend_on_the_batch_even_in_the_digits_that_settle_ties(
    problems, rewriter, vocabulary
):
    torch.manual_seed(0)
    network = Network("hyperkan", vocabulary)
    asked = [(problem.state, problem.goal) for problem in list(problems.values())[:20]]
    for pair, together in zip(asked, LearnedPolicy(network, rewriter)(asked), strict=True):
        (alone,) = LearnedPolicy(network, rewriter)([pair])
        assert together.logits == pytest.approx(alone.logits, abs=1e-12, rel=0)
