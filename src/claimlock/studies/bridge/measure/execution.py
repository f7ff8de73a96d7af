"""The results of model-written programs. They are stored, since a cap on time is not repeatable."""

from collections.abc import Iterator, Sequence

import pandas as pd

from claimlock.evidence.cell import Bench, Measured

from ..cells import Executor, Program, Runs
from ..sandbox import cpython, monty
from ..sandbox.outcome import Outcome


def execute(cells: list[Runs], bench: Bench) -> Iterator[tuple[Runs, Measured]]:
    for cell in cells:
        rows = pd.DataFrame(map(vars, run_programs(cell.programs, cell.executor)))
        yield cell, {"rows": rows.reset_index(names="item")}


def run_programs(programs: Sequence[Program], executor: Executor) -> list[Outcome]:
    run_all = cpython.run_all if executor.name == "cpython" else monty.run_all
    return run_all(programs, executor)
