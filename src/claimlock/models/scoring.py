"""Logits only where they are needed, and in float32 whatever the model's precision."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from claimlock.errors import InputError
from claimlock.models.products import linear


def candidate_logits(
    net: PreTrainedModel, tokens: Tensor, positions: Tensor, candidates: Tensor
) -> Tensor:
    """Logits [batch, n, choices] for `candidates` [batch, n, choices] at `positions` [batch, n]."""

    def project(head: nn.Linear, hidden: Tensor) -> Tensor:
        rows = candidates.to(head.weight.device)
        logits = torch.einsum("bnd,bncd->bnc", hidden, head.weight[rows].float())
        return logits if head.bias is None else logits + head.bias[rows].float()

    return _logits_at(net, tokens, positions, project)


def vocabulary_logits(net: PreTrainedModel, tokens: Tensor, positions: Tensor) -> Tensor:
    """Logits [batch, n, vocabulary] at `positions` [batch, n]."""

    def project(head: nn.Linear, hidden: Tensor) -> Tensor:
        bias = None if head.bias is None else head.bias.float()
        return linear(hidden, head.weight.float(), bias)

    return _logits_at(net, tokens, positions, project)


def credit(logits: Tensor) -> Tensor:
    """Accuracy where the first choice is right. A tie among n best choices earns 1/n."""
    best = logits == logits.amax(-1, keepdim=True)
    return best[..., 0] / best.sum(-1)


@torch.inference_mode()
def _logits_at(
    net: PreTrainedModel,
    tokens: Tensor,
    positions: Tensor,
    project: Callable[[nn.Linear, Tensor], Tensor],
) -> Tensor:
    """The model's own forward pass with `project` for its head, so its caps and scales apply."""
    kept: list[Tensor] = []

    def keep_positions(head: nn.Linear, args: tuple[Tensor, ...]) -> Tensor:
        hidden = args[0]
        kept.append(hidden.take_along_dim(positions.to(hidden.device)[..., None], 1).float())
        return hidden[:, :0]

    def replace_output(head: nn.Linear, args: Any, output: Tensor) -> Tensor:
        return project(head, kept.pop().to(head.weight.device))

    head = net.get_output_embeddings()
    with ExitStack() as hooks:
        hooks.enter_context(head.register_forward_pre_hook(keep_positions))
        hooks.enter_context(head.register_forward_hook(replace_output))
        logits: Tensor = net(tokens.to(net.device), use_cache=False).logits
    if logits.numel() and logits.amax().isnan():
        raise InputError(
            f"The model in {net.name_or_path} gives scores that are not numbers, in {net.dtype}. "
            "Check its weights, or register precision: float32."
        )
    return logits
