"""What a model is made of, found by watching it run."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D


@torch.inference_mode()
def call_order(net: PreTrainedModel) -> list[nn.Module]:
    """The modules in the order in which they finish."""
    called: list[nn.Module] = []
    with ExitStack() as hooks:
        for module in net.modules():
            hooks.enter_context(module.register_forward_hook(lambda m, *_: called.append(m)))
        net(torch.zeros(1, 2, dtype=torch.long, device=net.device), use_cache=False)
    return called


def matrix(projection: Any) -> Tensor:
    """[outputs, inputs]"""
    weight: Tensor = projection.weight
    return weight.T if isinstance(projection, Conv1D) else weight
