"""Keeping freed memory for the next layer.

glibc hands large blocks back to the kernel at once, so every layer's activations fault their pages
in again. That is a fifth of a forward pass on a CPU.
"""

import ctypes
import platform

#: From <malloc.h>.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that it takes
        mallopt(_TRIM_THRESHOLD, 256 << 20)
