"""Whole commands against their limits of time and memory. A ratio is the limit over what was used.

`status` and the idle run are timed in this checkout, if `make run` has finished in it.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SMOL, Row, time_command

from claimlock import layout

CLAIMLOCK = (sys.executable, "-m", "claimlock")
#: Gemma-3-4B's sizes: neurons a layer, tokens, and width.
_WIDE_VOCABULARY = """
import torch
from claimlock.models.neurons import top_products
top_products(torch.randn(10_240, 2560), torch.randn(262_144, 2560), 10)
"""


def rows() -> Iterator[Row]:
    yield _quick("claimlock --help", "--help", limit=0.5)
    found = json.loads(subprocess.check_output([*CLAIMLOCK, "status", "--json"]))
    if all(item["state"] == "up to date" for item in found["registrations"]):
        yield _quick("claimlock status", "status", limit=2)
        yield _quick("a run with nothing to do", "run", limit=5)
    with tempfile.TemporaryDirectory() as folder:
        _predictions(items=25_000).to_csv(table := Path(folder, "rows.csv"), index=False)
        yield _quick("claimlock bridge, a million rows", "bridge", str(table), limit=10)

    prose = str(layout.RESOURCES / "corpora/prose.txt")
    long = ("kernels", SMOL, prose, "--length=8192", "--sequences=1")
    yield _small("kernels at 8,192 tokens", *CLAIMLOCK, *long, limit_gb=4)
    wide = (sys.executable, "-c", _WIDE_VOCABULARY)
    yield _small("outputs of 10,240 neurons over 262,144 tokens", *wide, limit_gb=8)


def _quick(name: str, *words: str, limit: float) -> Row:
    timing = time_command([*CLAIMLOCK, *words], rounds=3)
    return Row(f"{name}, under {limit:g} s", limit / timing.median, 1, {"claimlock": timing})


def _small(name: str, *command: str, limit_gb: float) -> Row:
    timing = time_command(command, rounds=1)
    ratio = 1000 * limit_gb / timing.added_mb
    return Row(f"{name}, under {limit_gb:g} GB", ratio, 1, {"claimlock": timing})


def _predictions(items: int) -> pd.DataFrame:
    """Ten models on four shapes, each a noisy copy of the gold."""
    rng, axes = np.random.default_rng(0), [range(10), list("abcd"), range(items)]
    rows = pd.MultiIndex.from_product(axes, names=["model", "shape", "item"]).to_frame(index=False)
    gold, right = rows["item"] % 4, rng.random(len(rows)) < rows.model / 10
    return rows.assign(gold=gold, pred=gold.where(right, rng.integers(4, size=len(rows))))
