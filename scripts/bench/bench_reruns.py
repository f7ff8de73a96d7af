"""Runs that measure nothing, on the tests' coin study. A ratio is the limit over the time taken."""

import contextlib
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from harness import Row, Timing

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support import Project

ROUNDS = 3


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        project = Project(folder).add_coin_study()
        idle, small = _timings(project, cells=2_000, rounds=ROUNDS)
        large_idle, large = _timings(project, cells=20_000, rounds=1)
    return [
        _row("up to date, 2,000 cells", idle, limit=5),
        _row("reanalysis, 2,000 cells", small, limit=20),
        _row("up to date, 20,000 cells", large_idle, limit=12 * idle.median),
        _row("reanalysis, 20,000 cells", large, limit=12 * small.median),
    ]


def _timings(project: Project, *, cells: int, rounds: int) -> tuple[Timing, Timing]:
    """A run with nothing to do, and one after a change of threshold, which redoes each step."""

    def run() -> None:
        project.snakemake("many")
        if project.measured():
            raise SystemExit("A run measured cells that the store holds.")

    def reanalyse() -> None:
        design["min_bias"] += 0.001
        project.register("many", {"extends": "coin", "design": design})
        run()

    design = {"seeds": list(range(cells // 2 - 1)), "min_bias": 0.1}
    project.register("many", {"extends": "coin", "design": design})
    with mock.patch("os.fsync"):  # filling the store is not what is timed
        project.run("many")
    project.measured()
    reanalysis = _time(reanalyse, rounds)
    return _time(run, rounds), reanalysis


def _time(run: Callable[[], None], rounds: int) -> Timing:
    wall, cpu = [], []
    for _ in range(rounds):
        start, cpu_start = time.perf_counter(), _children_cpu()
        run()
        wall.append(time.perf_counter() - start)
        cpu.append(_children_cpu() - cpu_start)
    return Timing(statistics.median(wall), min(wall), max(wall), statistics.median(cpu))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _row(name: str, timing: Timing, *, limit: float) -> Row:
    notes: dict[str, float | str] = {"limit": limit, "cpu": timing.cpu_median}
    return Row(name, limit / timing.median, 1, {"claimlock": timing}, notes)
