"""float32 matrix products on the CPU's widest vectors.

torch sends them to MKL, which leaves AVX-512 unused on AMD processors. oneDNN, which torch also
ships, uses it on all of them, at the same precision. Without AVX-512, MKL is the faster.
"""

from functools import partial

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

WIDE_VECTORS = torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, for inference."""
    if WIDE_VECTORS and inputs.is_cpu and inputs.dtype == torch.float32 and inputs.numel():
        product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
        return product
    return nn.functional.linear(inputs, weight, bias)


def use_wide_products(net: nn.Module) -> None:
    """Send the plain linear layers of a model on the CPU through `linear`. No weight changes."""
    for module in net.modules():
        if isinstance(module, nn.Linear | Conv1D) and type(module) in (nn.Linear, Conv1D):
            module.forward = partial(_forward, module)  # type: ignore[method-assign]


def _forward(module: nn.Linear | Conv1D, inputs: Tensor) -> Tensor:
    weight = module.weight.T if isinstance(module, Conv1D) else module.weight
    return linear(inputs, weight, module.bias)
