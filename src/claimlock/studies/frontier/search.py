"""Beam search under a policy, with every intervention, and breadth-first search without one."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimlock.evidence.cell import rng_for

from .actions import ACTIONS, HIDDEN_CANCEL, at_root, is_hidden
from .cells import Problem, Search
from .rewriting import Rewriter

_AT_ROOT = np.array([at_root(action) for action in ACTIONS])
_FLOOR = 1e-8


class Advice(NamedTuple):
    #: One for each of `ACTIONS`, whether or not it applies.
    logits: NDArray[np.float64]
    #: The steps thought to remain.
    value: float


#: Advice for each pair of a state and its goal.
Policy = Callable[[Sequence[tuple[str, str]]], Sequence[Advice]]


class Node(NamedTuple):
    #: From the start to this node.
    states: tuple[str, ...]
    path: tuple[str, ...] = ()
    score: float = 0.0


@dataclass
class Attempt:
    problem: Problem
    search: Search
    #: The nodes kept in each round, best first.
    beams: list[list[Node]] = field(default_factory=list)
    solution: Node | None = None
    #: Children generated.
    expansions: int = 0

    @property
    def path(self) -> tuple[str, ...]:
        """The solution's, or else the best last node's."""
        return (self.solution or self.beams[-1][0]).path


def beam_search(
    tasks: Sequence[tuple[Problem, Search]], policy: Policy, rewriter: Rewriter
) -> list[Attempt]:
    """Independent attempts, advanced side by side so that the policy sees one batch a round."""
    attempts = [Attempt(problem, search, [[Node((problem.state,))]]) for problem, search in tasks]
    running = attempts
    while running:
        visits = [(attempt, _visit(attempt, rewriter)) for attempt in running]
        asked = [(node.states[-1], a.problem.goal) for a, nodes in visits for node in nodes]
        advice = iter(policy(asked))
        running = []
        for attempt, nodes in visits:
            children = [
                child
                for node in nodes
                for child in _children(node, next(advice), attempt.search, rewriter)
            ]
            attempt.expansions += len(children)
            if children and not attempt.solution:
                # The same terms summed in another order are a tie, which the stable sort settles.
                children.sort(key=lambda child: -round(child.score, 9))
                attempt.beams.append(children[: attempt.search.width])
                running.append(attempt)
    return attempts


def _visit(attempt: Attempt, rewriter: Rewriter) -> list[Node]:
    """The nodes to expand: those ranked above the goal, and none after the last round."""
    nodes = attempt.beams[-1]
    for rank, node in enumerate(nodes):
        if rewriter.reaches(node.states[-1], attempt.problem.goal):
            attempt.solution, nodes = node, nodes[:rank]
            break
    return nodes if len(attempt.beams) <= attempt.search.rounds else []


def _children(node: Node, advice: Advice, search: Search, rewriter: Rewriter) -> Iterator[Node]:
    log_chances = _log_chances(advice, search.root_penalty)
    for action, log_chance in zip(ACTIONS, log_chances, strict=True):
        if not _permitted(node.path, action, search):
            continue
        if (child := rewriter.step(node.states[-1], action)) is None:
            continue
        score = node.score + log_chance - search.value_weight * advice.value
        score -= search.revisit_penalty * (child in node.states)
        if len(node.path) < search.window:
            score += search.hidden_bonus * is_hidden(action)
            if search.frontier_bonus and rewriter.step(child, HIDDEN_CANCEL):
                score += search.frontier_bonus
        yield Node((*node.states, child), (*node.path, action), score)


def _log_chances(advice: Advice, root_penalty: float) -> list[float]:
    logits = advice.logits - root_penalty * _AT_ROOT
    odds = np.exp(logits - logits.max())
    return [float(value) for value in np.log(odds / odds.sum() + _FLOOR)]


def _permitted(path: Sequence[str], action: str, search: Search) -> bool:
    """Access is forced as late as it can be: by the window's last action, if none came before."""
    if search.early_access == "forbidden" and len(path) < search.window:
        return not is_hidden(action)
    if search.early_access == "forced" and len(path) == search.window - 1:
        return any(map(is_hidden, (*path, action)))
    return True


def ranked_actions(state: str, advice: Advice, penalty: float, rewriter: Rewriter) -> list[str]:
    """The actions that apply to a state, likeliest first under a root penalty."""
    order = np.argsort(penalty * _AT_ROOT - advice.logits, kind="stable")
    return [ACTIONS[index] for index in order if rewriter.step(state, ACTIONS[index])]


def uniform_policy(seed: int) -> Policy:
    """Knows nothing. Its logits differ only enough to break ties at random."""
    return lambda asked: [
        Advice(1e-4 * rng_for("uniform", seed, state).random(len(ACTIONS)), 0.0)
        for state, _ in asked
    ]


def breadth_first(
    problem: Problem, actions: Sequence[str], rewriter: Rewriter, *, rounds: int, budget: int
) -> tuple[tuple[str, ...] | None, int]:
    """A shortest path, if one is found within the rounds and budget, and the children generated."""
    waiting: deque[tuple[str, tuple[str, ...]]] = deque([(problem.state, ())])
    seen, expansions = {problem.state}, 0
    while waiting and len(waiting[0][1]) < rounds:
        state, path = waiting.popleft()
        for action in actions:
            if (child := rewriter.step(state, action)) is None:
                continue
            expansions += 1
            if rewriter.reaches(child, problem.goal):
                return (*path, action), expansions
            if expansions == budget:
                return None, expansions
            if child not in seen:
                seen.add(child)
                waiting.append((child, (*path, action)))
    return None, expansions
