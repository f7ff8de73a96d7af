"""Fake evidence for calibration. The effect is the share of a RoPE head's logits that is a kernel.

Under the null no head has one: fits differ between sequences, corpora and tracks, centring recovers
nothing, kernels are noise, and the choice of heads makes no difference to an ablation.
"""

from itertools import product

import numpy as np
import pandas as pd

from claimlock.stats.kernels import noise_floor
from claimlock.study import Inputs, Tables

from . import plan
from .cells import Survey
from .design import RANDOM, Design, HeadAblation

#: Enough of a model, and of a sample, for every estimate.
_HEADS, _MOST_SEQUENCES = 4, 16
_SPEEDS = 10_000.0 ** -np.linspace(0, 1, 16, endpoint=False)
_QUESTIONS = 40

Columns = dict[str, np.ndarray]


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    parts: dict[str, list[Columns]] = {}
    for cell in plan.survey(Inputs(design)):
        for name, columns in _survey(cell, design, effect, rng).items():
            size = len(columns["layer"])
            labels = {label: np.full(size, value) for label, value in cell.labels.items()}
            parts.setdefault(name, []).append(labels | columns)
    tables = {"survey": {name: _joined(cells) for name, cells in parts.items()}}
    if design.ablation:
        models = [s.model.name for s in design.subjects if s.rotation == "kept"]
        tables["ablation"] = {"rows": _ablation(models, design.ablation, effect, rng)}
    return tables


def _survey(
    cell: Survey, design: Design, effect: float, rng: np.random.Generator
) -> dict[str, Columns]:
    share = 0 if cell.stop_rotation else effect
    # What is not a kernel is content, which moves a fit by this much between corpora and sequences.
    content = 0.2 * (1 - effect)
    level = noise_floor(cell.length) + share + content * (cell.labels["corpus"] != RANDOM)
    sequence, head = np.indices((min(cell.sequences, _MOST_SEQUENCES), _HEADS)).reshape(2, -1)
    r2 = np.clip(level + rng.normal(0, content, len(head)), 0, 1)
    rows = {"layer": 0 * head, "head": head, "sequence": sequence, "total": np.ones(len(head))}
    rows |= {"r2": r2, "residual": 1 - r2, "boundary": r2, "interior": r2}

    heads = {"layer": np.zeros(_HEADS, dtype=int), "head": np.arange(_HEADS)}
    raw = np.clip(share + rng.normal(0.02, 0.005, _HEADS), 1e-3, 1)
    pooled = heads | {"r2_raw": raw, "r2_gram": raw}
    for step, variant in enumerate(cell.variants, 1):
        recovered = min(1, 1.5 * effect) * step / len(cell.variants)
        pooled[f"r2_{variant}"] = raw * (recovered + rng.normal(0.05, 0.01, _HEADS))

    lags = np.arange(1, cell.length)
    wave = np.cos(rng.choice(_SPEEDS[:4], (_HEADS, 1)) * lags)
    kernels = np.empty(_HEADS, dtype=object)
    kernels[:] = list(share * wave + rng.normal(0, 1 - share, wave.shape))
    return {
        "rows": rows,
        "pooled": pooled,
        f"kernels_{design.spectrum.of}": heads | {"kernel": kernels},
        "rotary": {"layer": np.zeros(len(_SPEEDS), dtype=int), "speed": _SPEEDS},
    }


def _ablation(
    models: list[str], test: HeadAblation, effect: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Heads with high cross-terms take a further `effect` / 3 of the accuracy on near tasks."""
    groups = ("baseline", "high", "low", "random")
    rows = pd.DataFrame(
        product(models, test.tasks, ("near", "far"), groups, range(test.sequences)),
        columns=["model", "task", "distance", "group", "sequence"],
    )
    planted = (rows.group == "high") & (rows.distance == "near")
    chance = 0.9 - 0.2 * (rows.group != "baseline") - effect / 3 * planted
    return rows.assign(accuracy=rng.binomial(_QUESTIONS, chance) / _QUESTIONS, energy_removed=0.0)


def _joined(cells: list[Columns]) -> pd.DataFrame:
    """As the store joins cells: a column that a cell lacks is NaN."""
    names = dict.fromkeys(name for cell in cells for name in cell)
    blanks = [np.full(len(cell["layer"]), np.nan) for cell in cells]
    return pd.DataFrame(
        {
            name: np.concatenate([c.get(name, b) for c, b in zip(cells, blanks, strict=True)])
            for name in names
        }
    )
