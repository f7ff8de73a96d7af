"""The panels beside the main matrix: the span bridge, Phases 2C and 2D, and exploratory ones.

For a panel P it estimates `P.baseline` and the share `P.floor_limited`. For each condition C, over
models × seeds: `P.C.drop`; `P.C.short_less_long` where P has both classes; `P.C.span_slope`, the
change in the drop for each doubling of the span; and `P.C.advantage`, the drop less its control's.
"""

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Estimates, Findings
from claimlock.study import Inputs

from ..conditions import HYPOTHESES, parse_condition
from ..design import MAIN, Design
from .contrasts import UNIT, class_contrasts, mean_estimate
from .pairing import beside, paired_drops


def analyze_panels(inputs: Inputs[Design]) -> Findings:
    design, groups = inputs.design, inputs.table("floor", "groups")
    if groups.empty:
        return Findings()
    estimates: Estimates = {}
    for panel, own in groups[groups.panel != MAIN].groupby("panel"):
        estimates[f"{panel}.floor_limited"] = own.floor_limited.mean()
        estimates[f"{panel}.baseline"] = mean_estimate(own.groupby(UNIT).score.mean(), design)
    drops = paired_drops(inputs)
    if drops.empty or (drops := drops[drops.panel != MAIN]).empty:
        return Findings(estimates)
    for panel, cells in drops.groupby("panel"):
        for condition in cells.condition.unique():
            for name, values in _by_unit(cells, condition).items():
                estimates[f"{panel}.{condition}.{name}"] = mean_estimate(values, design)
    return Findings(estimates, {"drops": drops})


def _by_unit(panel: pd.DataFrame, condition: str) -> dict[str, pd.Series[float]]:
    cells = panel[panel.condition == condition]
    measures = {"drop": cells.groupby(UNIT).loss.mean()}
    if {"short", "long"} <= set(cells.role):
        measures["short_less_long"] = class_contrasts(cells, HYPOTHESES[0]).loss
    if (spans := cells[cells.span > 0]).span.nunique() > 1:
        measures["span_slope"] = _span_slopes(spans)
    if not (control := _control(panel, condition)).empty:
        measures["advantage"] = measures["drop"] - control.groupby(UNIT).loss.mean()
    return measures


def _span_slopes(cells: pd.DataFrame) -> pd.Series[float]:
    """Least squares within each task, as the floor may leave tasks with different spans."""
    doublings = pd.Series(np.log2(cells.span), cells.index)
    x = doublings - doublings.groupby([cells[key] for key in (*UNIT, "task")]).transform("mean")
    sums = cells.assign(xy=x * cells.loss, xx=x**2).groupby(UNIT)[["xy", "xx"]].sum()
    return sums.xy / sums.xx.where(sums.xx > 1e-9)


def _control(panel: pd.DataFrame, condition: str) -> pd.DataFrame:
    """The energy-matched control where the panel has one, and else the random one."""
    parsed = parse_condition(condition)
    if parsed.is_drawn or not parsed.severity:
        return panel[:0]
    names = [f"{parsed.operator}_random_{parsed.severity}"]
    if parsed.operator == "ablate":
        names = [f"matched_{parsed.band}_{parsed.severity}", f"random_{parsed.severity}"]
    found = next((name for name in names if (panel.condition == name).any()), "")
    return beside(panel[panel.condition == found], panel[panel.condition == condition])
