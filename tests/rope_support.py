"""Evidence with known answers for the RoPE study, and its registrations shrunk to tiny models."""

from itertools import product

import numpy as np
import pandas as pd
from support import claimlock

from claimlock.cli.common import open_experiment
from claimlock.evidence.findings import Findings
from claimlock.pipeline.verdicts import foreign_board
from claimlock.study import Inputs

MODELS = ("llama-3.2-1b", "olmo-1b", "tinyllama-1.1b")
SHORT = ("local_copy_offset", "local_key_match")
LONG = ("delayed_copy", "long_range_retrieval")
CONDITIONS = [
    (f"ablate_{band}_{severity}", 0)
    for band in ("high", "low")
    for severity in ("medium", "strong")
]
CONDITIONS += [(f"random_{s}", draw) for s in ("medium", "strong") for draw in range(3)]


def design_of(name="rope-1b", **changes):
    return open_experiment(name).design.model_copy(update=changes)


def cells(h1=0.0, h2=0.0, *, short=0.6, long=0.6, harm=0.1, noise=0.0, models=MODELS):
    """The main matrix. Every removal costs `harm`, and the contrasts add to it, by model or not."""
    rng, rows = np.random.default_rng(0), []
    h1, h2 = (dict(zip(models, np.broadcast_to(h, len(models)), strict=True)) for h in (h1, h2))
    for model, task, seed in product(models, SHORT + LONG, range(7)):
        baseline = short if task in SHORT else long
        rows.append((model, task, "none", 0, seed, baseline))
        for condition, draw in CONDITIONS:
            drop = harm + noise * rng.normal()
            drop += h1[model] * (condition == "ablate_high_strong" and task in SHORT)
            drop += h2[model] * (condition == "ablate_low_strong" and task in LONG)
            rows.append((model, task, condition, draw, seed, baseline - drop))
    return pd.DataFrame(rows, columns=["model", "task", "condition", "draw", "seed", "accuracy"])


def analyse(table, name="rope-1b"):
    """`claimlock analyze`, as a user runs it: the claims by id, and the estimates."""
    table.to_csv("cells.csv", index=False)
    board = claimlock("analyze", name, "cells.csv", "--json").json
    return {claim["id"]: claim for claim in board["claims"]}, board["estimates"]


def board_of(name, tables):
    return foreign_board(open_experiment(name), tables)


class Given:
    """A measuring step's evidence, made by hand."""

    complete = True

    def __init__(self, **tables):
        self.tables = tables

    def table(self, name):
        return self.tables.get(name, pd.DataFrame())

    def cells(self):
        return []


def inputs_of(design, *findings: Findings, **evidence):
    return Inputs(design, evidence, {str(i): found for i, found in enumerate(findings)})


def shrunk(parent, models, **design):
    """A plan with the parent's structure, whose floor lets untrained models through."""
    small = {
        "models": models,
        "seeds": [0, 1],
        "length": 128,
        "pools": {"key": 128, "value": 128, "marker": 4},
        "draws": 1,
        "sequences": {"primary": 2, "controls": 1, "kernels": 1},
        "sweep": {"seeds": [9], "sequences": 1, "offsets": [30, 60]},
        "floor": {"threshold": 0},
        "inference": {"resamples": 200, "flips": 200},
        "kernel_shift": {"min_seeds": 2},
    }
    return {"extends": parent, "design": small | design}


def named(tiny_model, *architectures):
    return [{"name": name, "source": str(tiny_model(name))} for name in architectures]
