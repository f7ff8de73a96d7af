"""Cued tasks with the fastest rotary pairs of chosen heads removed."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from claimlock.evidence.cell import Bench, Measured, rng_for
from claimlock.models.ablation import PairAblation
from claimlock.models.batching import in_batches
from claimlock.models.loading import Decoder, load_decoder
from claimlock.models.rotary import RotaryLayer, measure_rotary
from claimlock.models.scoring import candidate_logits, credit
from claimlock.models.tap import attach, tapped
from claimlock.tasks.cued import cued_copy, cued_recall
from claimlock.tasks.tokens import Pools, stack

from .cells import Ablation

TASKS = {"recall": cued_recall, "copy": cued_copy}


def ablate(cells: list[Ablation], bench: Bench) -> Iterator[tuple[Ablation, Measured]]:
    decoder = load_decoder(cells[0].model, cells[0].precision, bench)
    attach(decoder)
    layers = measure_rotary(decoder)
    for cell in cells:
        yield cell, {"rows": _score(cell, decoder, layers, bench)}


def _score(
    cell: Ablation, decoder: Decoder, layers: Sequence[RotaryLayer], bench: Bench
) -> pd.DataFrame:
    """A row for each sequence. Every group of heads meets the same sequences."""
    pools = Pools.of(decoder.tokenizer, keys=cell.pools, values=cell.pools, markers=0)
    streams = (rng_for("kernels", cell.seed, cell.task, cell.gap, i) for i in range(cell.sequences))
    examples = [TASKS[cell.task](pools, rng, length=cell.length, gap=cell.gap) for rng in streams]
    tokens, positions, candidates = map(torch.from_numpy, stack(examples)[:3])
    ranks = [range(math.ceil(cell.share_of_pairs * len(layer.rotary_pairs))) for layer in layers]

    def run(rows: slice) -> pd.DataFrame:
        ablation = PairAblation(layers, ranks, only=cell.heads)
        with tapped(ablation):
            logits = candidate_logits(decoder.net, tokens[rows], positions[rows], candidates[rows])
        removed = [share.cpu().numpy() for share in ablation.removed]
        return pd.DataFrame(
            {
                "accuracy": credit(logits).mean(-1).cpu().numpy(),
                "energy_removed": np.mean(removed, axis=0) if removed else np.float32(0),
            }
        )

    parts = in_batches(run, len(tokens), length=cell.length, device=decoder.net.device, bench=bench)
    return pd.concat(parts).assign(sequence=range(len(tokens)))
