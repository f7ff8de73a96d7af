"""A small pre-LayerNorm transformer that runs on packed batches, and greedy decoding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..cells import Architecture
from .linear import Linear
from .packing import NOTHING, Ints, Packed, Queries, pack, rounded_up


@dataclass(frozen=True)
class Hook:
    """Reads or changes the residual stream at one depth, counted as a `Site` counts it."""

    depth: int
    #: `(residual, rows, positions) -> residual`, with one vector for each node.
    apply: Callable[[Tensor, Ints, Ints], Tensor]


class Block(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm = nn.LayerNorm(shape.width)
        self.query = Linear(shape.width, shape.width)
        self.key = Linear(shape.width, shape.width)
        self.value = Linear(shape.width, shape.width)
        self.output = Linear(shape.width, shape.width)
        self.mlp_norm = nn.LayerNorm(shape.width)
        self.mlp_in = Linear(shape.width, shape.mlp_width)
        self.mlp_out = Linear(shape.mlp_width, shape.width)

    def attend(self, inputs: Tensor, source: Tensor, grid: Tensor, queries: Queries) -> Tensor:
        """The residual at the queried nodes. Node `n` enters as `inputs[source[n]]`."""
        normed = self.attention_norm(inputs)
        asking, context = source[queries.nodes], source[grid]
        if len(inputs) < len(asking):
            query = self._heads(self.query(normed), asking[queries.grid])
        else:
            query = self._heads(self.query(normed.index_select(0, asking)), queries.grid)
        key, value = (self._heads(project(normed), context) for project in (self.key, self.value))
        # On rows this short, torch's fused attention takes twice as long.
        scores = torch.add(queries.mask, query @ key.mT, alpha=query.shape[-1] ** -0.5)
        mixed = (scores.softmax(dim=-1) @ value).transpose(1, 2).reshape(-1, inputs.shape[1])
        attended = self.output(mixed.index_select(0, queries.places))
        residual: Tensor = inputs.index_select(0, asking) + attended
        return residual

    def transform(self, inputs: Tensor) -> Tensor:
        hidden = functional.gelu(self.mlp_in(self.mlp_norm(inputs)))
        residual: Tensor = inputs + self.mlp_out(hidden)
        return residual

    def _heads(self, vectors: Tensor, grid: Tensor) -> Tensor:
        """[rows, heads, slots, head width], gathered straight into that order."""
        index = grid[:, None] * self.heads + torch.arange(self.heads)[:, None]
        by_head = vectors.view(len(vectors) * self.heads, -1)
        return by_head.index_select(0, index.flatten()).view(*index.shape, -1)


class Transformer(nn.Module):
    def __init__(self, shape: Architecture, vocabulary_size: int, seed: int) -> None:
        """Parameters are drawn in the original study's order, so a seed gives the same model."""
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.tokens = nn.Embedding(vocabulary_size, shape.width)
            self.positions = nn.Embedding(shape.positions, shape.width)
            self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.blocks))
            self.norm = nn.LayerNorm(shape.width)
            self.unembedding = Linear(shape.width, vocabulary_size, bias=False)
        self.tokens.weight.data *= shape.embedding_scale
        self.positions.weight.data *= shape.embedding_scale

    def forward(self, batch: Packed, hook: Hook | None = None) -> Tensor:
        """Logits at the batch's outputs, which are all that the last block computes."""

        def hooked(depth: int, residual: Tensor, queries: Queries) -> Tensor:
            if hook is None or hook.depth != depth:
                return residual
            nodes = queries.nodes.numpy()
            return hook.apply(residual, batch.rows[nodes], batch.positions[nodes])

        # The first block's input depends on token and position alone, so most nodes repeat one.
        span = self.positions.num_embeddings
        distinct, inverse = np.unique(batch.tokens * span + batch.positions, return_inverse=True)
        kinds, source = torch.from_numpy(rounded_up(distinct)), torch.from_numpy(inverse)
        residual = self.tokens(kinds // span) + self.positions(kinds % span)
        if hook and hook.depth == 0:
            residual, source = hooked(0, residual[source], batch.every), batch.every.nodes

        block: Any
        for number, block in enumerate(self.blocks, start=1):
            queries = batch.outputs if number == len(self.blocks) else batch.every
            residual = block.attend(residual, source, batch.grid, queries)
            residual = block.transform(hooked(2 * number - 1, residual, queries))
            residual, source = hooked(2 * number, residual, queries), batch.every.nodes
        logits: Tensor = self.unembedding(self.norm(residual))
        return logits[: batch.count]


@torch.inference_mode()
def decode(
    net: Transformer,
    sequences: Ints,
    starts: Ints,
    stop: int,
    hook: Hook | None = None,
    shared: int | None = None,
) -> list[list[int]]:
    """Greedy responses from `starts`, over the whole vocabulary, up to `stop` or a full row.

    Any tokens from `starts` on are a guess. One pass confirms as much of it as the model would
    have said, so a guess saves passes and never changes a response.
    """
    sequences, ends = sequences.copy(), starts.copy()
    sequences[:, -1] = NOTHING
    active, columns = np.arange(len(sequences)), np.arange(sequences.shape[1])
    by_row = hook and Hook(hook.depth, lambda x, rows, at: hook.apply(x, active[rows], at))
    while len(active):
        known = sequences[active]
        asked = (columns >= ends[active, None]) & (np.roll(known, 1, axis=1) != NOTHING)
        said = known.copy()
        said[asked] = net(pack(known, ends[active] - 1, shared=shared), by_row).argmax(1).numpy()
        last = (asked & ((said != known) | (said == stop))).argmax(axis=1)
        sequences[active] = np.where(columns <= last[:, None], said, NOTHING)
        ends[active] = last + 1
        active = active[(sequences[active, last] != stop) & (last < columns[-1])]
    return [row[a:b].tolist() for row, a, b in zip(sequences, starts, ends, strict=True)]
