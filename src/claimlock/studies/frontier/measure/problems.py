"""The table of problems: generated along guided paths, or checked and copied from a user's file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import sympy
from sympy import Add, Expr, Mul
from sympy.abc import x, y, z

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, Measured
from claimlock.evidence.tables import read_table, refuse_rows

from ..actions import GUIDED
from ..cells import Draw, Generated, Supplied
from ..expressions import OutOfTime, equal, time_limit
from ..rewriting import Rewriter, over


def generate(cells: list[Generated], bench: Bench) -> Iterator[tuple[Generated, Measured]]:
    for cell in cells:
        yield cell, {"rows": guided_rows(cell.draws, Rewriter(cell.seconds))}


def copy(cells: list[Supplied], bench: Bench) -> Iterator[tuple[Supplied, Measured]]:
    for cell in cells:
        yield cell, {"rows": read_problems(cell.file.fetch(), cell.seconds)}


def guided_rows(draws: Iterable[Draw], rewriter: Rewriter) -> pd.DataFrame:
    """Each state on each guided path, with the next action. The last state is the goal."""
    rows = []
    for draw in draws:
        path, states = GUIDED[draw.family], [str(_start(draw.family, draw.parameters))]
        for action in path:
            if (child := rewriter.step(states[-1], action)) is None:
                raise InputError(
                    f"{draw.name}: the guided step {action} failed on {states[-1]}. "
                    "Raise design.seconds, or choose another design.problems.seed."
                )
            states.append(child)
        rows += [
            (draw.name, state, states[-1], action, len(path) - done)
            for done, (state, action) in enumerate(zip(states, [*path, ""], strict=True))
        ]
    return pd.DataFrame(rows, columns=["trajectory", "state", "goal", "action", "guided_distance"])


def _start(family: str, parameters: tuple[int, ...]) -> Expr:
    if family == "mixed_trig_hidden":
        trig, hidden = _start("trig_merge", parameters[:4]), _start("hidden_cancel", parameters[4:])
        return Add(trig, hidden, evaluate=False)
    if family == "hidden_cancel":
        p, q, r = parameters
        return over(sympy.expand((z + q) * (z + r)), (z + p) * (z + q) ** 2)
    a, b, p, q = parameters
    if family == "trig_merge":
        one = sympy.sin(y) ** 2 + sympy.cos(y) ** 2
        return Mul(a / (x + p) + b / (x + q), one, evaluate=False)
    numerator, denominator = sympy.fraction(sympy.together(a / (z + p) + b / (z + q)))
    return over(numerator, sympy.expand(denominator))


def read_problems(path: Path, seconds: float) -> pd.DataFrame:
    """Each problem must be well formed and equal to its goal. Those already there are dropped."""
    rows = read_table(path, labels=("trajectory_id", "state_str", "goal_str"))
    refuse_rows(path, rows.trajectory_id == "", "trajectory_id is empty.")
    rows = rows.set_axis(["trajectory", "state", "goal"], axis=1).drop_duplicates()
    rewriter, solved = Rewriter(seconds), []
    for row, state, goal in zip(rows.index, rows.state, rows.goal, strict=True):
        if fault := _fault(state, goal, rewriter):
            raise InputError(f"{path}, row {row}: {fault}.")
        if rewriter.reaches(state, goal):
            solved.append(row)
    if len(solved) == len(rows):
        raise InputError(f"{path}: every state is already its goal, so there is nothing to search.")
    return rows.drop(index=solved)


def _fault(state: str, goal: str, rewriter: Rewriter) -> str | None:
    try:
        with time_limit(rewriter.seconds):
            for column, text in (("state_str", state), ("goal_str", goal)):
                try:
                    rewriter.key(text)
                except ValueError as error:
                    return f"{column}: {error}"
            return None if equal(state, goal) else "state_str does not equal goal_str"
    except RecursionError:
        return "it nests too deeply for SymPy"
    except OutOfTime:
        return f"checking it took over {rewriter.seconds:g} s. Simplify it, or raise design.seconds"
