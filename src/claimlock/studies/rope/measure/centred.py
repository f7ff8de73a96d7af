"""Measuring each head's R² again, with its mean query and key taken out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.centring import centred_r2

from ..cells import CentredCell
from .interventions import variants
from .subject import Subject


def measure(cells: list[CentredCell], bench: Bench) -> Iterator[tuple[CentredCell, Measured]]:
    """The means come from as many other sequences of the same task, under the same condition."""
    subject = Subject.of(cells[0], bench)
    for cell in cells:
        others = cell.model_copy(update={"stream": "centring"})
        tokens, centring = (
            np.stack([example.tokens for example in subject.examples(c)]) for c in (cell, others)
        )
        summaries = []
        for variant in variants(subject, cell, torch.from_numpy(tokens[0])):
            r2 = centred_r2(
                subject.decoder,
                centring=centring,
                evaluation=tokens,
                variants=["shared"],
                layers=subject.layers,
                bench=bench,
                taps=variant.taps(),
            )
            summaries.append({"pair": variant.pair, "r2": r2["shared"].flatten().float().numpy()})
        yield cell, {"cell": pd.DataFrame(summaries)}
