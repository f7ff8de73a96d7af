"""One cell of the RoPE study against its peers, and the cost of adding R² for every head.

Our side is the whole of `measure_cell`, with making the sequences and the tables. The peers are
handed the sequences.
"""

import multiprocessing
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from harness import MODELS, Row, compare, matrix_rate, peak_mb

from claimlock.evidence.cell import Bench
from claimlock.studies.rope.bands import band_ranks
from claimlock.studies.rope.cells import TaskCell
from claimlock.studies.rope.measure.subject import Subject
from claimlock.studies.rope.measure.tasks import measure_cell
from claimlock.tasks.tokens import stack

LENGTHS = (128, 1024, 4096)
SHARES = (0.4, 0.6)
#: The share by which the mean log-likelihood may differ.
TOLERANCE = {"float32": 0.002, "bfloat16": 0.1}


def rows() -> Iterator[Row]:
    for model, precision in MODELS:
        yield from model_rows(model, precision)
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        peak = fresh.apply(_memory_alone)
    yield Row("ablation with R², memory under 1.5 GB", 1500 / peak, 1, notes={"peak_mb": peak})


def model_rows(model: str, precision: str, lengths: tuple[int, ...] = LENGTHS) -> Iterator[Row]:
    from ablation_peers import peers  # not at the top, where they would count in `_memory_alone`

    bench, dtype = Bench.whole_machine(), getattr(torch, precision)
    subject = Subject.of(_cell(model, precision, lengths[0]), bench)
    pairs = subject.layers[0].rotary_pairs
    dims = [dim for rank in band_ranks(len(pairs), "high", SHARES) for dim in pairs[rank]]
    others = peers(model, dtype, dims)

    def ours(cell: TaskCell) -> float:
        return measure_cell(subject, cell, bench)["items"].nll.mean()

    def theirs(run, given) -> float:
        return -run(*given).log_softmax(-1)[..., 0].mean().item()

    for length in lengths:
        cell = _cell(model, precision, length)
        given = [torch.from_numpy(part) for part in stack(subject.examples(cell))[:3]]
        name = f"{cell.model.name}, {precision}, {length} tokens"
        timed = partial(compare, agree=partial(np.isclose, rtol=TOLERANCE[precision]))
        rounds = 2 if length > 1024 else 5
        if length > 1024:  # its whole matrices of scores make it the slowest by far
            others.pop("TransformerLens", None)
        row = timed(
            f"ablation, {name}",
            partial(ours, cell),
            {peer: partial(theirs, run, given) for peer, run in others.items()},
            target=2 if length == 1024 else 1,
            rounds=rounds,
        )
        yield row
        rate = _operations(subject, cell) / row.timings["claimlock"].median
        peak = matrix_rate(dtype)
        notes = {"gflops": rate / 1e9, "matrix_gflops": peak / 1e9}
        yield Row(f"matrix rate, {name}", rate / peak, 0.7, notes=notes)
        yield timed(
            f"ablation with R², {name}",
            partial(ours, cell.model_copy(update={"kernel_sequences": cell.sequences})),
            {"accuracy only": partial(ours, cell)},
            target=1 / 1.2,
            rounds=rounds,
        )


def _cell(model: str, precision: str, length: int) -> TaskCell:
    return TaskCell.model_validate(
        {
            "model": model,
            "precision": precision,
            "intervention": {"operator": "ablate", "band": "high", "shares": SHARES},
            "seed": 9001,
            "length": length,
            "sequences": max(1, 1024 // length),
            "generator": {"kind": "cued_recall"},
            "pools": {"key": 4096, "value": 4096, "marker": 128},
            "spans": [0],
            "stream": "bench",
            "kernel_sequences": 0,
        }
    )


def _operations(subject: Subject, cell: TaskCell) -> float:
    """Of the blocks' linear layers, and of the causal half of attention."""
    net = subject.decoder.net
    linear = (module for module in net.base_model.modules() if isinstance(module, torch.nn.Linear))
    attention = net.config.num_hidden_layers * net.config.hidden_size * cell.length
    return 2 * cell.cost * (sum(module.weight.numel() for module in linear) + attention)


def _memory_alone() -> float:
    cell = _cell(*MODELS[0], 1024).model_copy(update={"kernel_sequences": 1})
    bench = Bench.whole_machine()
    measure_cell(Subject.of(cell, bench), cell, bench)
    return peak_mb()
