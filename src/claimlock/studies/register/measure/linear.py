"""A linear layer whose forward and backward products both run on the CPU's widest vectors."""

from typing import Any

import torch
from torch import Tensor, nn

from claimlock.models.products import linear


class Linear(nn.Linear):
    """For inputs of shape [nodes, features]."""

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = _Product.apply(input, self.weight, self.bias)
        return output


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        (gradient,), (inputs, weight) = gradients, ctx.saved_tensors
        of_bias = gradient.sum(dim=0) if ctx.needs_input_grad[2] else None
        return linear(gradient, weight.T), linear(gradient.T, inputs.T), of_bias
