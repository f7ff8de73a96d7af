"""One attention function, registered with transformers, that shows each layer's heads to taps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

from claimlock.errors import InputError
from claimlock.models.attention import attention
from claimlock.models.denormals import flushing_denormals
from claimlock.models.loading import Decoder
from claimlock.models.streamline import streamline

_NAME = "claimlock"


@dataclass
class Heads:
    """One layer's input to attention, after rotation. A tap may replace the tensors."""

    layer: int
    #: [batch, heads, tokens, dims]
    query: Tensor
    #: [batch, key heads, tokens, dims]; several query heads may share a key head.
    key: Tensor
    value: Tensor
    scaling: float
    softcap: float | None
    #: True where a query may attend; None means plain causal attention.
    mask: Tensor | None

    def weights(self) -> Tensor:
        """Attention probabilities [batch, heads, tokens, tokens], in float32."""
        scores = self.query.float() @ self.repeated(self.key).float().mT * self.scaling
        if self.softcap is not None:
            scores = torch.tanh(scores / self.softcap) * self.softcap
        mask = torch.ones_like(scores[0, 0]).tril().bool() if self.mask is None else self.mask
        return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1)

    def repeated(self, shared: Tensor) -> Tensor:
        """Keys or values, with a copy for each query head."""
        return shared.repeat_interleave(self.query.shape[1] // shared.shape[1], dim=1)


Tap = Callable[[Heads], None]
_active: ContextVar[tuple[tuple[Tap, ...], Iterator[int]] | None] = ContextVar(_NAME, default=None)


@contextmanager
def tapped(*taps: Tap) -> Iterator[None]:
    """Call the taps, in order, at each layer of one forward pass of an attached model."""
    token = _active.set((taps, count()))
    try:
        yield
    finally:
        _active.reset(token)


@torch.inference_mode()
def attach(decoder: Decoder) -> None:
    """Route attention through the tap, or refuse a model whose attention it does not reproduce.

    It also streamlines the model, after which a projection's weight is `weight.to_dense()`.
    """
    net = decoder.net
    tokens = torch.arange(2, 14, device=net.device)[None]
    seen: list[Heads] = []
    with in_float32(net):
        net.set_attn_implementation("eager")
        expected = net(tokens, use_cache=False).logits
    streamline(net)
    net.set_attn_implementation(_NAME)
    with in_float32(net), tapped(seen.append):
        error = (net(tokens, use_cache=False).logits - expected).norm()
    if not seen or not error <= 2e-3 * expected.norm():
        raise InputError(
            f"Model '{decoder.name}' ({net.config.model_type}) does not use the standard causal "
            "attention of transformers, so its heads cannot be measured. Choose another model."
        )


@contextmanager
def in_float32(net: nn.Module) -> Iterator[None]:
    """Run a half-precision model in float32, widening one module's weights at a time."""
    narrow: dict[nn.Module, dict[str, nn.Parameter]] = {}

    def widen(module: nn.Module, args: Any) -> None:
        narrow[module] = dict(module.named_parameters(recurse=False))
        for name, weight in narrow[module].items():
            if weight.dtype != torch.float32:
                setattr(module, name, nn.Parameter(weight.to_dense().float(), requires_grad=False))

    def restore(module: nn.Module, args: Any, output: Any) -> None:
        for name, weight in narrow.pop(module).items():
            setattr(module, name, weight)

    hooks = [module.register_forward_pre_hook(widen) for module in net.modules()]
    hooks += [module.register_forward_hook(restore, always_call=True) for module in net.modules()]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


@flushing_denormals()
def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    taps, layers = _active.get() or ((), count())
    scaling = query.shape[-1] ** -0.5 if scaling is None else scaling
    heads = Heads(next(layers), query, key, value, scaling, softcap, attention_mask)
    for tap in taps:
        tap(heads)

    if softcap is not None:  # no fused kernel caps its scores
        output = heads.weights().to(value.dtype) @ heads.repeated(heads.value)
        return output.transpose(1, 2).contiguous(), None
    query, key = heads.query.to(value.dtype), heads.key.to(value.dtype)
    return attention(query, key, heads.value, heads.mask, scaling), None


AttentionInterface.register(_NAME, _attend)
# Without a mask function of the same name, models pass no mask at all and lose their windows.
AttentionMaskInterface.register(_NAME, sdpa_mask)
