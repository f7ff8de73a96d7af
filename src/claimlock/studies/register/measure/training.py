"""Two-stage training. It reads a stored corpus, and imports nothing that can build a test split."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from torch import Tensor, nn

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.cpu import use_cpu

from ..cells import Architecture, Schedule, Training
from .network import Transformer
from .packing import NOTHING, Ints, encode, pack

CHECKPOINT = "model.safetensors"


@dataclass(frozen=True)
class Examples:
    """Next-token examples. Only a target and its EOS have labels."""

    inputs: Ints
    labels: Ints

    @classmethod
    def of(cls, rows: pd.DataFrame, tokens: list[str], width: int) -> Examples:
        ids = encode((rows.prompt + " " + rows.target).str.split(), tokens, width)
        inputs = np.where(ids[:, 1:] == NOTHING, NOTHING, ids[:, :-1])
        answering = np.logical_or.accumulate(inputs == tokens.index("SEP"), axis=1)
        return cls(inputs, np.where(answering, ids[:, 1:], NOTHING))

    def loss(self, net: Transformer, rows: list[int] | slice = slice(None)) -> tuple[Tensor, int]:
        """The mean cross-entropy of these rows' labels, and their number."""
        labels = self.labels[rows]
        scored = labels != NOTHING
        logits = net(pack(self.inputs[rows], scored.argmax(axis=1)))
        return nn.functional.cross_entropy(logits, torch.from_numpy(labels[scored])), len(logits)


def train_cells(cells: list[Training], bench: Bench) -> Iterator[tuple[Training, Measured]]:
    use_cpu(bench)
    for cell in cells:
        rows = pd.read_parquet(cell.corpus.file("rows.parquet"))
        tokens = pd.read_parquet(cell.corpus.file("tokens.parquet")).token.tolist()
        net, curve = train(rows, tokens, cell.architecture, cell.schedule, cell.seed)
        curve["parameters"] = sum(parameter.numel() for parameter in net.parameters())
        yield cell, {"rows": curve, CHECKPOINT: safetensors.torch.save(net.state_dict())}


def train(
    rows: pd.DataFrame, tokens: list[str], shape: Architecture, schedule: Schedule, seed: int
) -> tuple[Transformer, pd.DataFrame]:
    """The model at its best epoch, and each epoch's losses. The shuffles are the original's."""
    forms, sentences, validation = (
        Examples.of(rows[chosen], tokens, shape.positions)
        for chosen in (
            rows.split == "familiarisation",
            rows.split != "validation",
            rows.split == "validation",
        )
    )
    net = Transformer(shape, len(tokens), seed)
    stage_a = _epochs(net, forms, schedule, schedule.stage_a_epochs, 100_000 * seed)
    curve = [("A", epoch, loss, math.nan) for epoch, loss in stage_a]

    best, best_epoch, weights = math.inf, 0, net.state_dict()
    shuffles = 1_000_000 * seed + 500_000
    for epoch, loss in _epochs(net, sentences, schedule, schedule.stage_b_epochs, shuffles):
        with torch.inference_mode():
            held_out = validation.loss(net)[0].item()
        curve.append(("B", epoch, loss, held_out))
        if held_out < best - schedule.min_gain:
            best, best_epoch = held_out, epoch
            weights = {name: value.clone() for name, value in net.state_dict().items()}
        elif epoch >= schedule.stop_from and epoch - best_epoch >= schedule.patience:
            break
    net.load_state_dict(weights, assign=True)
    table = pd.DataFrame(curve, columns=["stage", "epoch", "loss", "validation_loss"])
    return net, table.assign(kept=(table.stage == "B") & (table.epoch == best_epoch))


def _epochs(
    net: Transformer, examples: Examples, schedule: Schedule, count: int, shuffles: int
) -> Iterator[tuple[int, float]]:
    """Train with a new optimiser, and yield each epoch's mean loss a token."""
    parameters = list(net.parameters())
    # The parameters become views of one vector, so that a step clips and updates a single tensor.
    flat = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(flat, parameters)
    optimiser = torch.optim.AdamW(
        [flat], schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    for epoch in range(1, count + 1):
        order = list(range(len(examples.inputs)))
        random.Random(shuffles + epoch).shuffle(order)
        total, scored = 0.0, 0
        for first in range(0, len(order), schedule.batch):
            loss, tokens = examples.loss(net, order[first : first + schedule.batch])
            flat.grad = torch.cat([g.flatten() for g in torch.autograd.grad(loss, parameters)])
            nn.utils.clip_grad_norm_(flat, schedule.clip)
            optimiser.step()
            total, scored = total + loss.item() * tokens, scored + tokens
        yield epoch, total / scored
