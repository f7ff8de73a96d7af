"""A key-value cache whose rows share one copy of their prefix, and the attention that reads it.

All rows attend to the prefix in one matrix product, so it is neither computed nor copied for each.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.cache_utils import Cache, DynamicLayer
from transformers.masking_utils import sdpa_mask

from claimlock.models.denormals import flushing_denormals

ATTENTION = "claimlock-shared-prefix"
#: The most tokens in one forward pass, which bounds the memory of its attention scores.
STEP_TOKENS = 1024


class _Layer(DynamicLayer):
    """One layer's keys and values, stacked as [2, rows, key heads, tokens, dims]."""

    def __init__(self, shared: Tensor | None, room: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.shared, self.room, self.filled = shared, room, 0
        self.own = torch.empty(0)

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        rows, heads, tokens, dims = key_states.shape
        if not self.filled:
            self.own = value_states.new_empty(2, rows, heads, self.room, dims)
        start, self.filled = self.filled, self.filled + tokens
        self.own[0, :, :, start : self.filled] = key_states
        self.own[1, :, :, start : self.filled] = value_states
        return self.own[0, :, :, : self.filled], self.own[1, :, :, : self.filled]

    def get_seq_length(self) -> int:
        return self.filled + (0 if self.shared is None else self.shared.shape[3])


class PrefixCache(Cache):
    """Room for `room` tokens a row, after the one full row of `prefix`."""

    def __init__(self, net: PreTrainedModel, room: int, prefix: PrefixCache | None = None):
        depth = net.config.get_text_config().num_hidden_layers
        self.stack: list[_Layer] = [
            _Layer(prefix.stack[i].own if prefix else None, room) for i in range(depth)
        ]
        super().__init__(layers=list(self.stack))
        self.net = net

    def feed(self, tokens: Tensor, wanted: Sequence[int]) -> Tensor:
        """Append tokens [rows, n]. Gives the next token's logits for the `wanted` rows only."""
        head = self.net.get_output_embeddings()
        active = _active.set(self)
        try:
            with head.register_forward_pre_hook(lambda _, args: args[0][list(wanted), -1:]):
                output = self.net(tokens.to(self.net.device), cache=self, use_cache=True)
        finally:
            _active.reset(active)
        logits: Tensor = output.logits[:, -1]
        return logits

    def read(self, tokens: Tensor) -> None:
        """Append tokens [rows, n] after which nothing is written."""
        for part in tokens.split(max(1, STEP_TOKENS // len(tokens)), dim=1):
            self.feed(part, wanted=[])

    def branch(self, parents: Sequence[int]) -> None:
        """Replace the rows with a copy of each of `parents`."""
        for layer in (layer for layer in self.stack if layer.filled):
            held = layer.own[:, list(parents), :, : layer.filled]
            layer.own = held.new_empty(2, len(parents), *layer.own.shape[2:])
            layer.own[:, :, :, : layer.filled] = held

    def drop(self, finished: set[int], rows: int) -> list[int]:
        """Move the last rows into the finished ones' places. Gives each kept row's old place."""
        kept = rows - len(finished)
        holes = sorted(row for row in finished if row < kept)
        moved = [row for row in range(kept, rows) if row not in finished]
        for layer in self.stack:
            layer.own[:, holes, :, : layer.filled] = layer.own[:, moved, :, : layer.filled]
            layer.own = layer.own[:, :kept]
        came_from = dict(zip(holes, moved, strict=True))
        return [came_from.get(row, row) for row in range(kept)]


_active: ContextVar[PrefixCache] = ContextVar(ATTENTION)


@flushing_denormals()
def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor,
    scaling: float | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    rows, heads, tokens, dims = query.shape
    shared = _active.get().stack[module.layer_idx].shared
    prefix_key, prefix_value = (
        key.new_empty(2, key.shape[1], 0, dims) if shared is None else shared[:, 0]
    )
    length = prefix_key.shape[1]

    # Query heads that share a key head are folded into the token axis.
    query = (query.float() * (scaling or dims**-0.5)).reshape(rows, key.shape[1], -1, dims)
    key, prefix_key = key.float(), prefix_key.float()  # bfloat16 would round the scores too far
    scores = torch.cat([torch.einsum("bhqd,hkd->bhqk", query, prefix_key), query @ key.mT], -1)
    if softcap is not None:
        scores = torch.tanh(scores / softcap) * softcap
    scores.view(rows, heads, tokens, -1).masked_fill_(~attention_mask, -torch.inf)
    weights = scores.softmax(-1).to(value.dtype)
    output = weights[..., length:] @ value
    output += torch.einsum("bhqk,hkd->bhqd", weights[..., :length], prefix_value)
    return output.view(rows, heads, tokens, dims).transpose(1, 2).contiguous(), None


def _mask(**arguments: Any) -> Tensor | None:
    arguments["allow_is_causal_skip"] = False
    mask: Tensor | None = sdpa_mask(**arguments)
    return mask


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, _mask)
