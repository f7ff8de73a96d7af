"""What needs no policy: shortest distances, the breadth-first controls, and shared transitions."""

from collections.abc import Iterator

import pandas as pd

from claimlock.evidence.cell import Bench, CellRef, Measured

from ..actions import ACTIONS, NON_ROOT
from ..cells import Problem, Survey
from ..rewriting import Rewriter
from ..search import breadth_first


def survey(cells: list[Survey], bench: Bench) -> Iterator[tuple[Survey, Measured]]:
    for cell in cells:
        rewriter = Rewriter(cell.seconds)
        distances = [
            shortest_distance(problem, rewriter, rounds=cell.rounds, budget=cell.budget)
            for problem in cell.problems
        ]
        controls = pd.DataFrame(_controls(cell, rewriter))
        rows = pd.DataFrame({"start": range(len(distances)), "distance": distances})
        rows = rows.astype({"distance": float}).assign(timed_out=bool(rewriter.timed_out))
        moves = [(*move, child) for move, child in rewriter.moves.items()]
        tables = {
            "rows": rows,
            "controls": controls,
            "moves": pd.DataFrame(
                [move for move in moves if move[:2] not in rewriter.timed_out],
                columns=["state", "action", "child"],
            ).fillna(""),
            "keys": pd.DataFrame(rewriter.keys.items(), columns=["state", "key"]),
        }
        yield cell, tables


def primed_rewriter(survey: CellRef, seconds: float) -> Rewriter:
    """A rewriter that already knows what a survey worked out."""
    rewriter = Rewriter(seconds)
    moves, keys = (pd.read_parquet(survey.file(f"{name}.parquet")) for name in ("moves", "keys"))
    rewriter.moves |= {(state, action): child or None for state, action, child in moves.to_numpy()}
    rewriter.keys |= dict(zip(keys.state, keys.key, strict=True))
    return rewriter


def shortest_distance(
    problem: Problem, rewriter: Rewriter, *, rounds: int, budget: int
) -> int | None:
    """None if the goal lies beyond the rounds, or the budget does not settle it."""
    # A path of non-root actions is cheap to find, and leaves only shorter ones to rule out.
    known, _ = breadth_first(problem, NON_ROOT, rewriter, rounds=rounds, budget=budget)
    shorter = len(known) - 1 if known else rounds
    found, spent = breadth_first(problem, ACTIONS, rewriter, rounds=shorter, budget=budget)
    if found:
        return len(found)
    return len(known) if known and spent < budget else None


def _controls(cell: Survey, rewriter: Rewriter) -> Iterator[dict[str, object]]:
    replayer = Rewriter(cell.seconds)
    for name, control in cell.controls.items():
        actions = ACTIONS if control.actions == "all" else NON_ROOT
        for start, problem in enumerate(cell.problems):
            path, expansions = breadth_first(
                problem, actions, rewriter, rounds=cell.rounds, budget=control.budget
            )
            yield {
                "condition": name,
                "start": start,
                "solved": path is not None,
                "verified": bool(path and replayer.verifies(problem.state, path, problem.goal)),
                "expansions": expansions,
                "path": " ".join(path or ()),
            }
