"""The same arithmetic in fewer passes over memory, for a model whose weights nobody will read.

A module is recognised by its code, which transformers copies word for word between architectures.
One that differs in any way keeps its own.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation, SiLUActivation
from transformers.models.llama.modeling_llama import LlamaMLP, LlamaRMSNorm
from transformers.pytorch_utils import Conv1D

from claimlock.models.anatomy import call_order, matrix
from claimlock.models.products import IS_INTEL, WIDE_VECTORS, Packed, is_emulated


def streamline(net: PreTrainedModel, *, few_rows: bool = False) -> None:
    """`few_rows` says that most passes will be over a few dozen tokens, as in generation."""
    packs, spread = _gains_by_packing(next(net.parameters()), few_rows), _spread(net)
    for name in _called(net):
        module: Any = net.get_submodule(name)
        if packs and type(module) in (nn.Linear, Conv1D):
            net.set_submodule(name, Packed(matrix(module), module.bias))
        elif isinstance(module, NewGELUActivation):
            net.set_submodule(name, nn.GELU("tanh"))
        elif spread:
            continue
        elif _runs_as(module, LlamaMLP) and isinstance(module.act_fn, SiLUActivation):
            module.forward = partial(_packed_mlp if packs else _mlp_in_place, module)
        elif _runs_as(module, LlamaRMSNorm):
            module.forward = partial(_rms_norm, module)


def _gains_by_packing(weight: Tensor, few_rows: bool) -> bool:
    if not WIDE_VECTORS or not weight.is_cpu or is_emulated(weight):
        return False
    return few_rows or not IS_INTEL or weight.dtype != torch.float32


def _called(net: PreTrainedModel) -> list[str]:
    """Without the head, and any projection whose weight its parent reads instead of calling it."""
    called = set(call_order(net)) - {net.get_output_embeddings()}
    return [name for name, module in net.named_modules() if module in called]


def _runs_as(module: nn.Module, model: type[nn.Module]) -> bool:
    own, known = type(module).forward.__code__, model.forward.__code__
    return all(getattr(own, a) == getattr(known, a) for a in ("co_code", "co_names", "co_consts"))


def _spread(net: PreTrainedModel) -> bool:
    """Across cards, accelerate wraps each `forward` to move its inputs."""
    return len({weight.device for weight in net.parameters()}) > 1


def _mlp_in_place(mlp: Any, inputs: Tensor) -> Any:
    gate = nn.functional.silu(mlp.gate_proj(inputs), inplace=True)
    return mlp.down_proj(gate.mul_(mlp.up_proj(inputs)))


def _packed_mlp(mlp: Any, inputs: Tensor) -> Any:
    return mlp.down_proj(mlp.up_proj(inputs, times=mlp.gate_proj(inputs, silu=True)))


def _rms_norm(norm: Any, inputs: Tensor) -> Tensor:
    if inputs.is_cuda:  # only there is torch's own a single kernel
        return torch.rms_norm(inputs, norm.weight.shape, norm.weight, norm.variance_epsilon)
    length: Tensor = torch.linalg.vector_norm(inputs, dim=-1, keepdim=True, dtype=torch.float32)
    scale = length.square_().div_(inputs.shape[-1]).add_(norm.variance_epsilon).rsqrt_()
    return (inputs * scale).to(inputs.dtype).mul_(norm.weight)
