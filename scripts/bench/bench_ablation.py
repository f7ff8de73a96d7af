"""One cell of the RoPE study against its peers, and the cost of adding R² for every head.

Our side is the whole of `measure_cell`, with making the sequences and the tables. The peers are
handed the sequences.
"""

import multiprocessing
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from harness import PYTHIA, SMOL, Row, compare, folder_of, is_emulated, matrix_rate, peak_mb
from random_models import save_random_model
lazy from ablation_peers import peers  # or they would count in `_memory_alone`

from claimlock.evidence.cell import Bench
from claimlock.studies.rope.bands import band_ranks
from claimlock.studies.rope.cells import TaskCell
from claimlock.studies.rope.measure.subject import Subject
from claimlock.studies.rope.measure.tasks import measure_cell
from claimlock.tasks.tokens import stack

LENGTHS = (128, 1024, 4096)
SHARES = (0.4, 0.6)
#: How far the questions' log-likelihoods may lie from ours, as a share of the ablation's effect.
TOLERANCE = {"float32": 0.01, "bfloat16": 0.5}


def rows() -> Iterator[Row]:
    for model, precision in ((SMOL, "float32"), (SMOL, "bfloat16"), (PYTHIA, "float32")):
        yield from model_rows(model, precision, "cpu", tokens=1024)
    # Rounding to bfloat16 decides most of the trained pythia's answers, so no two programs agree.
    with tempfile.TemporaryDirectory() as folder:
        model = save_random_model("pythia-160m", folder, "cpu")
        yield from model_rows(model, "bfloat16", "cpu", tokens=1024)
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        peak = fresh.apply(_memory_alone)
    yield Row("ablation with R², memory under 1.5 GB", 1500 / peak, 1, notes={"peak_mb": peak})


def model_rows(model: str, precision: str, device: str, *, tokens: int) -> Iterator[Row]:
    """Each cell has that many `tokens`, or one sequence."""
    bench, dtype = replace(Bench.whole_machine(), device=device), getattr(torch, precision)
    subject = Subject.of(_cell(model, precision, LENGTHS[0], tokens), bench)
    pairs = subject.layers[0].rotary_pairs
    dims = [dim for rank in band_ranks(len(pairs), "high", SHARES) for dim in pairs[rank]]
    others = peers(folder_of(model), dtype, dims, device)

    def ours(cell: TaskCell) -> np.ndarray:
        return measure_cell(subject, cell, bench)["items"].nll.to_numpy()

    def theirs(run, given) -> np.ndarray:
        return -run(*given).log_softmax(-1)[..., 0].flatten().numpy()

    emulated = is_emulated(precision, device)
    for length in LENGTHS:
        cell = _cell(model, precision, length, tokens)
        given = [torch.from_numpy(part) for part in stack(subject.examples(cell))[:3]]
        name = f"{cell.model.name}, {precision}, {length} tokens, {device}"
        name += ", emulated" * emulated
        effect = np.linalg.norm(ours(cell) - ours(cell.model_copy(update={"intervention": None})))
        long = length > 1024 and device == "cpu"
        timed = partial(
            compare,
            agree=partial(_within, TOLERANCE[precision] * effect),
            rounds=(1 if long else 3) if emulated else (3 if long else 7),
        )
        if length > 1024:  # its whole matrices of scores make it the slowest by far
            others.pop("TransformerLens", None)
        row = timed(
            f"ablation, {name}",
            partial(ours, cell),
            {peer: partial(theirs, run, given) for peer, run in others.items()},
            target=2 if length == 1024 else 1,
        )
        yield row
        rate = _operations(subject, cell) / row.timings["claimlock"].median
        peak = matrix_rate(dtype, device)
        notes = {"gflops": rate / 1e9, "matrix_gflops": peak / 1e9}
        yield Row(f"matrix rate, {name}", rate / peak, 0.7, notes=notes)
        yield timed(
            f"ablation with R², {name}",
            partial(ours, cell.model_copy(update={"kernel_sequences": cell.sequences})),
            {"accuracy only": partial(ours, cell)},
            target=1 / 1.2,
        )


def _within(distance: float, first: np.ndarray, second: np.ndarray) -> bool:
    return np.linalg.norm(first - second) <= distance


def _cell(model: str, precision: str, length: int, tokens: int) -> TaskCell:
    return TaskCell.model_validate(
        {
            "model": model,
            "precision": precision,
            "intervention": {"operator": "ablate", "band": "high", "shares": SHARES},
            "seed": 9001,
            "length": length,
            "sequences": max(1, tokens // length),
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
    weights = sum(w.numel() for w in net.base_model.layers.parameters() if w.ndim == 2)
    attention = net.config.num_hidden_layers * net.config.hidden_size * cell.length
    return 2 * cell.cost * (weights + attention)


def _memory_alone() -> float:
    cell = _cell(SMOL, "float32", 1024, 1024).model_copy(update={"kernel_sequences": 1})
    bench = Bench.whole_machine()
    measure_cell(Subject.of(cell, bench), cell, bench)
    return peak_mb()
