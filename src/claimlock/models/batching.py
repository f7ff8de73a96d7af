"""Batches as large as the device allows."""

from collections.abc import Callable

import torch

from claimlock.evidence.cell import Bench

#: On a CPU, larger batches only fall out of the cache.
_DEFAULT_TOKENS = {"cpu": 1024, "cuda": 32768}


def in_batches[T](
    run: Callable[[slice], T], rows: int, *, length: int, device: torch.device, bench: Bench
) -> list[T]:
    """`run` on successive slices of the rows. The batch halves, for good, when memory runs out."""
    results, done = [], 0
    while done < rows:
        tokens = bench.batch_tokens or _DEFAULT_TOKENS.get(device.type, 4096)
        size = min(max(1, tokens // length), rows - done)
        try:
            results.append(run(slice(done, done + size)))
            done += size
        except RuntimeError as error:
            # The CPU's allocator raises a plain RuntimeError.
            full = isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error)
            if not full or size == 1:
                raise
            bench.batch_tokens = size // 2 * length
    return results
