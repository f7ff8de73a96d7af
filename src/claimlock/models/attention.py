"""Plain causal attention, by whichever way is quickest on this device.

On a CPU, torch's fused kernel computes whole tiles of 512 keys, much of them in the future, and
multiplies with MKL. Blocks of queries against only their own past do about half of that work.
On Intel processors, on a GPU, and for long sequences without AVX-512, the fused kernel is faster.
"""

import torch
from torch import Tensor, nn

from claimlock.models.products import IS_INTEL, WIDE_VECTORS, is_emulated, linear

#: Up to this length, all heads are taken at once. Beyond it their scores fall out of the cache.
_SHORT = 512


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float
) -> Tensor:
    """From [batch, heads, tokens, dims] to [batch, tokens, heads, dims]. No mask means causal."""
    length = query.shape[2]
    causal = mask is None and length > 1
    if causal and length == key.shape[2] and _suits_blocks(query):
        return in_blocks(query * scale, key, value)
    if query.is_cpu:  # each block of queries reads them again
        key, value = key.contiguous(), value.contiguous()
    grouped = (shared := query.shape[1] // key.shape[1]) > 1
    if grouped and query.is_cuda and (mask is not None or query.dtype == torch.float32):
        # CUDA's fused kernel for these takes no shared keys, and the fallback holds every score.
        key, value, grouped = *(x.repeat_interleave(shared, 1) for x in (key, value)), False
    return (
        nn.functional.scaled_dot_product_attention(
            query, key, value, mask, is_causal=causal, scale=scale, enable_gqa=grouped
        )
        .transpose(1, 2)
        .contiguous()
    )


def in_blocks(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Causal attention of queries that are already scaled."""
    if key.dtype != torch.float32:
        # Real scores share a large offset, beside which bfloat16 would round their spread away.
        # Softmax ignores it. The first key is an attention sink, so the second stands for the rest.
        key = key - key[:, :, 1:2]
    batch, heads, length, _ = query.shape
    shared = heads // key.shape[1]
    queries = query.unflatten(1, (-1, shared)).flatten(0, 1)
    keys, values = key.flatten(0, 1).contiguous(), value.flatten(0, 1).contiguous()
    output = values.new_empty(len(keys), shared, length, values.shape[-1])

    together, block = (len(keys), 32) if length <= _SHORT else (1, max(64, 384 // shared))
    future = query.new_full((block, block), -torch.inf).triu_(1)
    for q, k, v, out in zip(
        *(x.split(together) for x in (queries, keys, values, output)), strict=True
    ):
        for start in range(0, length, block):
            end = min(start + block, length)
            size = end - start
            scores = _product(q[:, :, start:end].flatten(1, 2), k[:, :end])
            scores.unflatten(1, (shared, size))[..., start:].add_(future[:size, :size])
            torch.softmax(scores, -1, out=scores)
            out[:, :, start:end] = _product(scores, v[:, :end].mT).unflatten(1, (shared, size))
    return output.view(batch, heads, length, -1).transpose(1, 2).contiguous()


def _suits_blocks(query: Tensor) -> bool:
    if not query.is_cpu or IS_INTEL or is_emulated(query):
        return False
    return WIDE_VECTORS or query.shape[2] <= _SHORT // 2


def _product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right.mT, for a batch of matrices."""
    return linear(left, right[0]) if len(right) == 1 else left @ right.mT
