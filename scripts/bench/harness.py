"""Timing our code against its peers: in one process, interleaved, with the answers compared."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Timing:
    """Seconds. CPU time is the steadier figure where the machine is shared."""

    median: float
    fastest: float
    slowest: float
    cpu_median: float


@dataclass(frozen=True)
class Row:
    name: str
    #: The fastest peer's median time over ours, so higher is better.
    ratio: float
    target: float
    timings: dict[str, Timing] = field(default_factory=dict)
    notes: dict[str, float | str] = field(default_factory=dict)


def compare(
    name: str,
    ours: Callable[[], T],
    peers: Mapping[str, Callable[[], T]],
    *,
    agree: Callable[[T, T], bool],
    target: float,
    rounds: int = 3,
) -> Row:
    runners = {"claimlock": ours, **peers}
    wall: dict[str, list[float]] = {runner: [] for runner in runners}
    cpu: dict[str, list[float]] = {runner: [] for runner in runners}
    for _ in range(rounds):
        answers = {}
        for runner, run in runners.items():
            start, cpu_start = time.perf_counter(), time.process_time()
            answers[runner] = run()
            wall[runner].append(time.perf_counter() - start)
            cpu[runner].append(time.process_time() - cpu_start)
        for peer in peers:
            if not agree(answers["claimlock"], answers[peer]):
                raise SystemExit(f"{name}: our answer differs from that of {peer}.")
    timings = {
        runner: Timing(statistics.median(t), min(t), max(t), statistics.median(cpu[runner]))
        for runner, t in wall.items()
    }
    best = min(timings[peer].median for peer in peers)
    best_cpu = min(timings[peer].cpu_median for peer in peers)
    notes: dict[str, float | str] = {"cpu_ratio": best_cpu / timings["claimlock"].cpu_median}
    return Row(name, best / timings["claimlock"].median, target, timings, notes)
