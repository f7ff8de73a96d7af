"""A batch of sequences as a tree of prefixes, so that no padding or shared prefix is computed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Ints = NDArray[np.int64]
#: Fills a row after its last token. PAD will not do, since a model may answer with it.
NOTHING = -1
#: Sizes are rounded up to a multiple of this. Softmax is slow on rows that fill no whole vector,
#: and oneDNN compiles a kernel for each new shape.
_STEP = 16


@dataclass(frozen=True)
class Queries:
    """The nodes whose output a block computes, laid out in a grid for attention."""

    nodes: Tensor
    #: [rows, slots]: an index into `nodes`, which is arbitrary where a slot is unused.
    grid: Tensor
    #: [rows, 1, slots, positions]: 0 where a slot attends, and minus infinity elsewhere.
    mask: Tensor
    #: Each node's place in the flattened grid.
    places: Tensor


@dataclass(frozen=True)
class Packed:
    """A node is a distinct prefix. It stands for its last token in each row that starts so."""

    #: For each node: its token, its position, and a row that holds it.
    tokens: Ints
    positions: Ints
    rows: Ints
    #: [rows, positions]: the node at each position, which is arbitrary past a row's end.
    grid: Tensor
    every: Queries
    #: Each row's positions from `start` on, row after row.
    outputs: Queries
    #: How many of the outputs are real, and not there to round their number up.
    count: int


def encode(texts: Iterable[Sequence[str]], tokens: Sequence[str], width: int) -> Ints:
    ids = {token: number for number, token in enumerate(tokens)}
    rows = [[ids[token] for token in text] + [NOTHING] * (width - len(text)) for text in texts]
    return np.array(rows, dtype=np.int64).reshape(-1, width)


def rounded_up(values: Ints) -> Ints:
    """With its first values repeated at the end, up to a round length."""
    return np.resize(values, len(values) + -len(values) % _STEP)


def pack(sequences: Ints, start: Ints, *, shared: int | None = None) -> Packed:
    """Rows share nodes only in their first `shared` positions, if that is given."""
    lengths = (sequences != NOTHING).sum(axis=1)
    padding = ((0, 0), (0, -sequences.shape[1] % _STEP))
    sequences = np.pad(sequences, padding, constant_values=NOTHING)

    # In sorted order, a row makes new nodes from where it first differs from the row above.
    order = np.lexsort(sequences.T[::-1])
    ordered = sequences[order]
    fresh = np.ones(ordered.shape, dtype=bool)
    fresh[1:, :shared] = np.logical_or.accumulate(ordered[1:] != ordered[:-1], axis=1)[:, :shared]
    fresh &= ordered != NOTHING
    grid = np.empty_like(ordered)
    grid[order] = np.maximum.accumulate(np.where(fresh, _numbered(fresh), 0), axis=0)
    ranks, positions = map(rounded_up, np.nonzero(fresh))
    rows, width = order[ranks], grid.shape[1]
    every = _queries(
        np.arange(len(rows)), grid, np.arange(width)[None], rows * width + positions, width
    )

    slots = start[:, None] + np.arange((lengths - start).max())
    used = slots < lengths[:, None]
    nodes, places = map(rounded_up, (grid[np.nonzero(used)[0], slots[used]], np.flatnonzero(used)))
    outputs = _queries(nodes, _numbered(used), slots, places, width)
    tokens = sequences[rows, positions]
    return Packed(tokens, positions, rows, torch.from_numpy(grid), every, outputs, int(used.sum()))


def _numbered(chosen: NDArray[np.bool_]) -> Ints:
    """Counts the chosen places from 0, row after row."""
    numbers: Ints = chosen.cumsum().reshape(chosen.shape) - 1
    return numbers


def _queries(nodes: Ints, grid: Ints, positions: Ints, places: Ints, width: int) -> Queries:
    mask = np.where(np.arange(width) <= positions[:, None, :, None], 0, -np.inf).astype(np.float32)
    return Queries(*map(torch.from_numpy, (nodes, grid, mask, places)))
