"""This machine's GPUs, found without importing torch, and lent to one job at a time."""

import fcntl
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache

from claimlock import layout
from claimlock.errors import InputError


@dataclass(frozen=True)
class Gpu:
    #: As CUDA_VISIBLE_DEVICES names it.
    id: str
    memory_gb: float | None


@cache
def visible_gpus() -> tuple[Gpu, ...]:
    """Those that CUDA_VISIBLE_DEVICES lists, or else all that nvidia-smi does."""
    if not shutil.which("nvidia-smi"):
        return ()
    query = ["nvidia-smi", "--query-gpu=uuid,memory.total", "--format=csv,noheader,nounits"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [line.split(", ") for line in answer.stdout.splitlines() if answer.returncode == 0]
    gpus = [Gpu(uuid, int(mib) * 2**20 / 1e9 if mib.isdigit() else None) for uuid, mib in rows]
    if not gpus or (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return tuple(gpus)
    # CUDA and nvidia-smi may number cards differently, so each counts as the smallest.
    memory = min((gpu.memory_gb for gpu in gpus if gpu.memory_gb), default=None)
    names = (name.strip() for name in listed.split(","))
    return tuple(
        Gpu(name, memory) for name in names if name.startswith(("GPU", "MIG", *"0123456789"))
    )


@contextmanager
def lease(count: int) -> Iterator[None]:
    """Wait for `count` GPUs that no other job of the project holds, and hide the rest from CUDA.

    Snakemake counts GPUs, but does not say which are free. The kernel drops a killed job's locks.
    """
    if not count:
        yield
        return
    if count > len(visible_gpus()):
        raise InputError(f"This job needs {count} GPUs, and {len(visible_gpus())} are visible.")
    while True:
        with ExitStack() as locks:
            held: list[str] = []
            for gpu in visible_gpus():
                if len(held) < count and _lock(gpu, locks):
                    held.append(gpu.id)
            if len(held) == count:
                os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held)
                yield
                return
        time.sleep(0.5)  # holding none while waiting, so that two large jobs cannot deadlock


def _lock(gpu: Gpu, locks: ExitStack) -> bool:
    path = layout.STATE / ".gpus" / f"{socket.gethostname()}-{gpu.id.replace('/', '-')}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(BlockingIOError):
        fcntl.flock(locks.enter_context(path.open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
