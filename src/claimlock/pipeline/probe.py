"""Short timings, from which `claimlock status` tells what the remaining work will cost."""

import multiprocessing
import os
import pkgutil
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

from claimlock.evidence.cell import Bench, Cell
from claimlock.evidence.request import calls, measure_reference

#: How long to time a job for, once its first cell is done.
_SECONDS = 4
#: How long to wait for a job in all.
PATIENCE_SECONDS = 180

_MATRIX_PRODUCT = """
import time, timeit, numpy
m = numpy.ones((640, 640), numpy.float32)
print(2 * 640**3 / min(timeit.repeat(lambda: m @ m, timer=time.process_time, repeat=8, number=1)))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory_bytes: float


def matrix_flops() -> float:
    """The FLOP/s of all this machine's cores in float32, whatever else they are doing now.

    It goes by one thread's CPU time, in a new process since BLAS fixes its threads on import.
    """
    one_thread = {f"{name}_THREADS": "1" for name in ("OMP_NUM", "OPENBLAS_NUM", "VECLIB_MAXIMUM")}
    timed = subprocess.check_output(
        [sys.executable, "-P", "-c", _MATRIX_PRODUCT], env=os.environ | one_thread
    )
    return float(timed) * Bench.whole_machine().threads


def time_job(cells: Sequence[Cell], bench: Bench) -> Cost | None:
    """Start the job in a process of its own, and extrapolate. None if it gives no cell in time.

    What it measures is dropped unseen, so a probe leaves a draft's seeds fresh.
    """
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_time_job, (cells, bench)).get(PATIENCE_SECONDS)
        except multiprocessing.TimeoutError:
            return None


def _time_job(cells: Sequence[Cell], bench: Bench) -> Cost | None:
    start, seconds = time.monotonic(), 0.0
    for group in calls(cells):
        times, costs = [], []
        for cell, _ in pkgutil.resolve_name(measure_reference(type(group[0])))(group, bench):
            times.append(time.monotonic())
            costs.append(cell.cost)
            if times[-1] - times[0] > _SECONDS:
                break
        if not times:
            return None
        # The first cell's time includes loading the model, so the rate starts after it.
        rate = (times[-1] - times[0]) / (sum(costs[1:]) or 1)
        seconds += times[-1] - start + rate * (sum(cell.cost for cell in group) - sum(costs))
        start = time.monotonic()
    return Cost(seconds, _peak_memory())


def _peak_memory() -> float:
    """On the GPUs if the job used any, and otherwise in main memory."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return float(sum(map(torch.cuda.max_memory_reserved, range(torch.cuda.device_count()))))
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
