"""Training one whole seed of `register`, against an ordinary PyTorch loop, on one thread each.

The plain loop pads each batch only to its longest row, and uses torch's fused attention. Both must
trace the same validation curve.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from harness import Row, compare

from claimlock.cli.common import open_experiment
from claimlock.studies.register.measure.training import train
from claimlock.studies.register.splits import TRAINED, corpus, tokens_of

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from plain_register import plain_train


def rows() -> list[Row]:
    torch.set_num_threads(1)
    design = open_experiment("register").design
    language = design.arms["main"]
    records = corpus(language)
    records = records[records.split.isin([*TRAINED, "validation"])]
    given = (records, tokens_of(language), design.architecture)

    # Whichever ran first would pay for torch's lazy imports.
    brief = design.schedule.model_copy(update={"stage_a_epochs": 1, "stage_b_epochs": 1})
    for loop in (train, plain_train):
        loop(*given, brief, 0)

    whole = (*given, design.schedule, design.seeds[0])
    return [
        compare(
            "register: train a v0.2 seed",
            lambda: train(*whole)[1].validation_loss.dropna().tolist(),
            {"plain loop": lambda: plain_train(*whole)[1]},
            agree=lambda ours, theirs: np.allclose(ours, theirs, rtol=0.01),
            target=2,
            rounds=1,
        )
    ]
