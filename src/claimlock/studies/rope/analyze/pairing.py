"""Each ablated cell beside its baseline, on the same sequences. Floor-limited groups drop out."""

import numpy as np
import pandas as pd

from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from ..conditions import BASELINE, parse_condition
from ..design import Design
from .floor import GROUP

CELL = [*GROUP, "condition", "gain", "draw", "pair"]


def paired_drops(inputs: Inputs[Design], stage: str = "") -> pd.DataFrame:
    """A row a cell: baseline, accuracy, and the drop in its raw and normalised forms."""
    ablated = inputs.table(f"{stage}ablations")
    if ablated.empty:
        return ablated
    keys = [*GROUP, "sequence"]
    base = chosen_baselines(inputs, stage, "rows")[[*keys, "accuracy", "nll"]]
    base = base.rename(columns={"accuracy": "baseline", "nll": "baseline_nll"})
    values = ["baseline", "accuracy", "baseline_nll", "nll"]
    cells = ablated.merge(base, on=keys).groupby(CELL, as_index=False)[values].mean()
    drop = cells.baseline - cells.accuracy
    return _described(cells, inputs.design).assign(
        loss=drop,
        by_baseline=drop / cells.baseline.where(cells.baseline > 0),
        by_floored_baseline=drop / cells.baseline.clip(lower=inputs.design.floor.threshold),
        by_headroom=drop / (cells.baseline - CHANCE).where(cells.baseline > CHANCE),
    )


def kernel_shifts(ablated: pd.DataFrame, baselines: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A row a cell: the mean and the largest |ΔR²| over heads, and the drift of vector lengths.

    The operator restores each vector's length, so the drift is what reaches later layers.
    """
    if "r2" not in ablated or "r2" not in baselines:
        return pd.DataFrame()
    columns = [name for name in ("r2", "lengths") if name in ablated]
    base = baselines[[*GROUP, *columns]]
    cells = ablated[[*CELL, *columns]].merge(base, on=GROUP, suffixes=("", "_base"))
    vectors = {name: cells[name].to_numpy() for name in cells.columns.difference(CELL)}
    measures = np.full((len(cells), 3), np.nan)
    for rows in cells.groupby(["panel", "model"]).indices.values():
        stacked = {name: np.stack(list(values[rows])) for name, values in vectors.items()}
        change = np.abs(stacked["r2"] - stacked["r2_base"])
        measures[rows, 0], measures[rows, 1] = change.mean(1), change.max(1)
        if "lengths" in stacked:
            drift = np.abs(stacked["lengths"] / stacked["lengths_base"] - 1)
            measures[rows, 2] = np.median(drift, axis=1)
    shifts = pd.DataFrame(measures, columns=["mean_shift", "largest_shift", "drift"])
    return _described(cells[CELL].join(shifts), design)


def raw_shifts(inputs: Inputs[Design], stage: str = "") -> pd.DataFrame:
    ablated = inputs.table(f"{stage}ablations", "cell")
    return kernel_shifts(ablated, chosen_baselines(inputs, stage, "cell"), inputs.design)


def centred_shifts(inputs: Inputs[Design]) -> pd.DataFrame:
    cells = inputs.table("centred_kernels", "cell")
    if cells.empty:
        return cells
    plain = cells.condition == BASELINE
    return kernel_shifts(cells[~plain], cells[plain], inputs.design)


def chosen_baselines(inputs: Inputs[Design], stage: str, table: str) -> pd.DataFrame:
    """Of each group above the floor, the baseline at the spans that its ablations use."""
    tried = (inputs.table(f"{stage}{step}", table) for step in ("baselines", "fallback"))
    groups = inputs.table(f"{stage}floor", "groups")
    if groups.empty or not (found := [rows for rows in tried if not rows.empty]):
        return pd.DataFrame()
    rows = pd.concat(found)
    eligible = groups.loc[~groups.floor_limited, [*GROUP, "fallback"]]
    return rows[rows.stream == "contrast"].merge(eligible)


def beside(controls: pd.DataFrame, targeted: pd.DataFrame) -> pd.DataFrame:
    """The controls that ran at the gain of these targeted cells."""
    gains = dict(zip(targeted.model.tolist(), targeted.gain.tolist(), strict=True))
    return controls[controls.gain == controls.model.map(gains)]


def _described(cells: pd.DataFrame, design: Design) -> pd.DataFrame:
    tasks = design.tasks
    parsed = {name: parse_condition(name) for name in cells.condition.unique()}
    return cells.assign(
        role=cells.task.map({name: task.role for name, task in tasks.items()}),
        family=cells.task.map({name: task.family for name, task in tasks.items()}),
        band=cells.condition.map({name: c.band for name, c in parsed.items()}),
        severity=cells.condition.map({name: c.severity for name, c in parsed.items()}),
    )
