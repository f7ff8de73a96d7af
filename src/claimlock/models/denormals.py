"""Counting numbers below 1e-38 as zero, for the length of one operation on a CPU.

A sharp head gives many keys such a weight, and an Intel processor is very slow over each:
attention can take over ten times as long.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

#: The C library and, as torch loads it for the whole process, OpenMP.
_C = ctypes.CDLL(None)
_FENV_BYTES = 64


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """`torch.set_flush_denormal` reaches only its own thread, and the others would set the pace."""
    if sys.platform != "linux" or not hasattr(_C, "GOMP_parallel"):
        yield
        return
    before = _environment()
    torch.set_flush_denormal(True)
    try:
        _set_in_every_thread(_environment())
        yield
    finally:
        _set_in_every_thread(before)


def _environment() -> ctypes.Array[ctypes.c_char]:
    environment = ctypes.create_string_buffer(_FENV_BYTES)
    _C.fegetenv(environment)
    return environment


def _set_in_every_thread(environment: ctypes.Array[ctypes.c_char]) -> None:
    _C.GOMP_parallel(_C.fesetenv, environment, torch.get_num_threads(), 0)
