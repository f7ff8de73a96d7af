"""Searching under every condition. A job takes whole trajectories, so all seeds share its moves."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

import pandas as pd

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.cpu import use_cpu

from ..cells import Attempts, Weights
from ..network import LearnedPolicy
from ..rewriting import Rewriter
from ..search import Attempt, Policy, beam_search, ranked_actions, uniform_policy
from .survey import primed_rewriter
from .training import load_network


def attempt(cells: list[Attempts], bench: Bench) -> Iterator[tuple[Attempts, Measured]]:
    use_cpu(bench, "float64")
    network_of = cache(load_network)
    cells = sorted(cells, key=lambda cell: cell.survey.key)
    for (survey, seconds), group in groupby(cells, lambda cell: (cell.survey, cell.seconds)):
        # Solutions are replayed apart from the stored moves, so that a wrong one would show.
        rewriter, replayer = primed_rewriter(survey, seconds), Rewriter(seconds)
        for cell in group:
            if isinstance(cell.policy, Weights):
                policy: Policy = LearnedPolicy(network_of(cell.policy), rewriter)
            else:
                policy = uniform_policy(cell.policy)
            yield cell, _attempts(cell, policy, rewriter, replayer)


def _attempts(cell: Attempts, policy: Policy, rewriter: Rewriter, replayer: Rewriter) -> Measured:
    labels = [(name, start) for name in cell.conditions for start in range(len(cell.problems))]
    tasks = [(cell.problems[start], cell.conditions[name]) for name, start in labels]
    rows, nodes = [], []
    for (name, start), found in zip(labels, beam_search(tasks, policy, rewriter), strict=True):
        label = {"condition": name, "start": start}
        rows.append(label | _outcome(found, policy, rewriter, replayer))
        if cell.trace:
            nodes += [label | node for node in _nodes(found)]
    return {"rows": pd.DataFrame(rows)} | ({"nodes": pd.DataFrame(nodes)} if cell.trace else {})


def _outcome(
    found: Attempt, policy: Policy, rewriter: Rewriter, replayer: Rewriter
) -> dict[str, object]:
    state, goal, penalty = found.problem.state, found.problem.goal, found.search.root_penalty
    (advice,) = policy([(state, goal)])
    solved = found.solution is not None
    return {
        "root_penalty": float(penalty),
        "solved": solved,
        "verified": solved and replayer.verifies(state, found.path, goal),
        "timed_out": bool(rewriter.timed_out),
        "expansions": found.expansions,
        "path": " ".join(found.path),
        "default_top3": " ".join(ranked_actions(state, advice, 0, rewriter)[:3]),
        "penalized_top3": " ".join(ranked_actions(state, advice, penalty, rewriter)[:3]),
    }


def _nodes(found: Attempt) -> Iterator[dict[str, object]]:
    for beam in found.beams:
        for rank, node in enumerate(beam):
            yield {"path": " ".join(node.path), "rank": rank, "is_goal": node is found.solution}
