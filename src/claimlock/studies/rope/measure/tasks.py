"""Measuring a task under a condition: every question's answer, and each head's R²."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.ablation import PairAblation
from claimlock.models.batching import in_batches
from claimlock.models.kernels import KernelR2
from claimlock.models.scoring import candidate_logits, credit
from claimlock.models.tap import Heads, tapped
from claimlock.tasks.shortcuts import shortcut_scores
from claimlock.tasks.tokens import Example, stack

from ..cells import TaskCell
from .interventions import Variant, variants
from .subject import Subject


def measure(cells: list[TaskCell], bench: Bench) -> Iterator[tuple[TaskCell, Measured]]:
    subject = Subject.of(cells[0], bench)
    for cell in cells:
        yield cell, measure_cell(subject, cell, bench)


def measure_cell(subject: Subject, cell: TaskCell, bench: Bench) -> dict[str, pd.DataFrame]:
    """`items` has a row a question, `rows` one a sequence, and `cell` one a variant."""
    examples = subject.examples(cell)
    shortcuts = {} if cell.intervention else shortcut_scores(examples)
    items, summaries = [], []
    for variant in variants(subject, cell, torch.from_numpy(examples[0].tokens)):
        answers, kernels = _answer(subject, examples, variant, cell.kernel_sequences, bench)
        items.append(answers.assign(pair=variant.pair))
        summary = {"pair": variant.pair, "norm": subject.norm}
        summaries.append(summary | variant.mask | kernels | shortcuts)
    asked = pd.concat(items, ignore_index=True)
    rows = asked.groupby(["pair", "sequence"], as_index=False)[["accuracy", "nll"]].mean()
    return {"items": asked, "rows": rows, "cell": pd.DataFrame(summaries)}


@dataclass
class _Lengths:
    """A tap that notes the mean length of each layer's queries and keys, by sequence."""

    seen: list[Tensor] = field(default_factory=list)

    def __call__(self, heads: Heads) -> None:
        for vectors in (heads.query, heads.key):
            lengths = torch.linalg.vector_norm(vectors, dim=-1, dtype=torch.float32)
            self.seen.append(lengths.mean((1, 2)))


def _answer(
    subject: Subject, examples: Sequence[Example], variant: Variant, watched: int, bench: Bench
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The answers, and the means of what the first `watched` sequences show of the heads."""
    net = subject.decoder.net
    tokens, positions, candidates, real = (torch.from_numpy(part) for part in stack(examples))

    def run(rows: slice) -> tuple[Tensor, dict[str, Tensor]]:
        count = min(rows.stop, watched) - rows.start
        taps, r2, lengths = variant.taps(), KernelR2(count), _Lengths()
        # Tokens after the last question change no answer, but they do belong to the kernel.
        end = None if count > 0 else int(positions[rows].max()) + 1
        with tapped(*taps, r2, lengths) if count > 0 else tapped(*taps):
            logits = candidate_logits(net, tokens[rows, :end], positions[rows], candidates[rows])
        if count <= 0:
            return logits.cpu(), {}
        seen = {"r2": r2.result().flatten(1), "lengths": _by_sequence(lengths.seen)}
        if taps and isinstance(taps[0], PairAblation) and taps[0].removed:
            seen["energy_removed"] = _by_sequence(taps[0].removed).mean(1)
        return logits.cpu(), {name: values[:count].double() for name, values in seen.items()}

    batches = in_batches(run, len(tokens), length=tokens.shape[1], device=net.device, bench=bench)
    logits = torch.cat([scores for scores, _ in batches])[real]
    answers = pd.DataFrame(
        {
            "sequence": real.nonzero()[:, 0].numpy(),
            "position": positions[real].numpy(),
            "accuracy": credit(logits).double().numpy(),
            "nll": -logits.log_softmax(-1)[:, 0].double().numpy(),
        }
    )
    means = {
        name: torch.cat([seen[name] for _, seen in batches if seen]).mean(0).numpy()
        for name in batches[0][1]
    }
    return answers, {k: v.astype(np.float32) if v.ndim else float(v) for k, v in means.items()}


def _by_sequence(by_layer: list[Tensor]) -> Tensor:
    return torch.stack([values.cpu() for values in by_layer], dim=1)
