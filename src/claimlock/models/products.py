"""Matrix products on the CPU's widest vectors.

torch sends float32 to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which torch also
ships, uses it on all of them, at the same precision. On Intel, or without AVX-512, MKL is faster.

Where the CPU has no bfloat16, torch's products in it are ten times as slow as in float32. They sum
in float32 anyway, so widening the factors and rounding the product gives the same numbers.
"""

import weakref
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from claimlock.models.anatomy import matrix

WIDE_VECTORS = torch.backends.cpu.get_cpu_capability() == "AVX512"
IS_INTEL = "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")
NATIVE_BFLOAT16 = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, for inference."""
    if is_emulated(inputs):
        wide_bias = None if bias is None else bias.float()
        return linear(inputs.float(), weight.float(), wide_bias).to(inputs.dtype)
    narrow_mkl = WIDE_VECTORS and not IS_INTEL
    if narrow_mkl and inputs.is_cpu and inputs.dtype == torch.float32 and inputs.numel():
        product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
        return product
    return nn.functional.linear(inputs, weight, bias)


def is_emulated(values: Tensor) -> bool:
    return values.is_cpu and values.dtype == torch.bfloat16 and not NATIVE_BFLOAT16


def use_wide_products(net: nn.Module) -> None:
    """Send the plain linear layers of a model on the CPU through `linear`. No weight changes."""
    for module in net.modules():
        if isinstance(module, nn.Linear | Conv1D) and type(module) in (nn.Linear, Conv1D):
            # A strong reference would be a cycle, which keeps the weights until a full collection.
            weak: Any = weakref.proxy(module)
            module.forward = partial(_forward, weak)  # type: ignore[method-assign]


def _forward(module: nn.Linear | Conv1D, inputs: Tensor) -> Tensor:
    return linear(inputs, matrix(module), module.bias)


class Packed(nn.Module):
    """A linear layer whose weight is in oneDNN's layout, so that no product has to copy it."""

    def __init__(self, weight: Tensor, bias: nn.Parameter | None) -> None:
        super().__init__()
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), None)
        self.weight, self.bias = nn.Parameter(packed, requires_grad=False), bias

    def forward(self, inputs: Tensor, *, silu: bool = False, times: Tensor | None = None) -> Any:
        """An activation or a factor is applied while the product is still in the cache."""
        product = torch.ops.mkldnn._linear_pointwise
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self.weight.shape[0])
        if times is not None:
            return product.binary(inputs, times, self.weight, self.bias, "mul")
        return product(inputs, self.weight, self.bias, "swish" if silu else "none", [], "")
