"""Timing our code against its peers: in one process, interleaved, with the answers compared."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import torch

from claimlock.evidence.sources import Model
from claimlock.models.products import NATIVE_BFLOAT16, linear

SMOL, PYTHIA, GPT2 = "HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-160m", "openai-community/gpt2"

_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


@dataclass(frozen=True)
class Timing:
    """Seconds. CPU time is the steadier figure where the machine is shared."""

    median: float
    fastest: float
    slowest: float
    cpu_median: float
    #: The most by which a run raised the process's resident memory.
    added_mb: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    #: The fastest peer's median time over ours, so higher is better.
    ratio: float
    target: float
    timings: dict[str, Timing] = field(default_factory=dict)
    notes: dict[str, float | str] = field(default_factory=dict)


def rows_of(module: str) -> list[Row]:
    """Each is printed as it comes."""
    if module != "bench_gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or `device: auto` would race peers on the CPU
    rows = []
    for row in import_module(module).rows():
        times = ", ".join(f"{who} {timing.median:.3g} s" for who, timing in row.timings.items())
        print(f"{row.name}: {row.ratio:.2f} (target {row.target:.2g}); {times}", flush=True)
        rows.append(row)
    return rows


def folder_of(model: str) -> str:
    """The peers load the very files that we do."""
    return str(Model.model_validate(model).fetch())


def is_emulated(precision: str, device: str = "cpu") -> bool:
    """The peers then take ten times as long, so a comparison has fewer rounds or items."""
    return precision == "bfloat16" and device == "cpu" and not NATIVE_BFLOAT16


def compare[T](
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
    added = dict.fromkeys(runners, 0.0)
    order = random.Random(0)  # whoever follows a hungry peer finds the heap and caches cold
    for _ in range(rounds):
        answers = {}
        for runner, run in order.sample(list(runners.items()), len(runners)):
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            before = peak_mb()
            start, cpu_start = time.perf_counter(), time.process_time()
            answers[runner] = run()
            wall[runner].append(time.perf_counter() - start)
            cpu[runner].append(time.process_time() - cpu_start)
            added[runner] = max(added[runner], peak_mb() - before)
        for peer in peers:
            if not agree(answers["claimlock"], answers[peer]):
                raise SystemExit(f"{name}: our answer differs from that of {peer}.")
    timings = {
        runner: Timing(
            statistics.median(t), min(t), max(t), statistics.median(cpu[runner]), added[runner]
        )
        for runner, t in wall.items()
    }
    best = min(timings[peer].median for peer in peers)
    best_cpu = min(timings[peer].cpu_median for peer in peers)
    notes: dict[str, float | str] = {"cpu_ratio": best_cpu / timings["claimlock"].cpu_median}
    return Row(name, best / timings["claimlock"].median, target, timings, notes)


def time_command(command: Sequence[str], *, rounds: int) -> Timing:
    """From a small parent, as a child's peak memory starts at its parent's."""
    watch = [sys.executable, "-c", _WATCH, *command]
    runs = [map(float, subprocess.check_output(watch).split()) for _ in range(rounds)]
    wall, cpu, peak = zip(*runs, strict=True)
    return Timing(statistics.median(wall), min(wall), max(wall), statistics.median(cpu), max(peak))


def peak_mb() -> float:
    """This process's peak resident memory."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def matrix_rate(dtype: torch.dtype, device: str) -> float:
    """Operations a second of a large product, by the faster of torch's two libraries."""
    size = 2048 if device == "cpu" else 8192
    if is_emulated(str(dtype).removeprefix("torch."), device):
        dtype = torch.float32
    matrix, seconds = torch.randn(size, size, dtype=dtype, device=device), []
    for product in (linear, torch.nn.functional.linear) * 5:
        start = time.perf_counter()
        product(matrix, matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
