"""Floor decisions: which baselines are high enough for a drop to mean anything."""

from functools import partial

import pandas as pd

from claimlock.evidence.findings import Findings, Trivial
from claimlock.study import Inputs

from ..decisions import FloorDecision, GroupId, Screen
from ..design import Design

GROUP = list(GroupId._fields)
SHORTCUTS = ("majority", "recency", "frequency")


def screen(inputs: Inputs[Design], *, stage: str = "") -> Findings:
    """Long tasks under the floor at the locked offsets are tried again at the fallback spans."""
    rows = inputs.table(f"{stage}baselines")
    if rows.empty:
        return Findings()
    groups = _scores(rows).reset_index()
    locked = groups.task.isin(inputs.design.tasks_of("long")) & (groups.span < 0)
    retest = groups[locked & (groups.accuracy < _thresholds(inputs, stage)[0])]
    return Findings(documents={f"{stage}screen": Screen(retest=_ids(retest))})


def floor(inputs: Inputs[Design], *, stage: str = "") -> Findings:
    """The pilot takes the first threshold that enough baselines pass; the main phase keeps it."""
    rows, retests = inputs.table(f"{stage}baselines"), inputs.table(f"{stage}fallback")
    if rows.empty:
        return Findings()
    first = _scores(rows)
    second = (first[:0] if retests.empty else _scores(retests)).reindex(first.index)
    for threshold in _thresholds(inputs, stage):
        at_fallback = (first < threshold) & second.notna()
        score = second.where(at_fallback, first)
        if (pass_rate := (score >= threshold).mean()) >= inputs.design.floor.min_pass_rate:
            break
    columns = {"score": score, "fallback": at_fallback, "floor_limited": score < threshold}
    groups = pd.DataFrame(columns).reset_index()
    decision = FloorDecision(
        threshold=threshold,
        floor_limited=_ids(groups[groups.floor_limited]),
        at_fallback=_ids(groups[groups.fallback]),
    )
    name = f"{stage.replace('_', '.')}floor"
    return Findings(
        {f"{name}.threshold": threshold, f"{name}.pass_rate": pass_rate},
        {"groups": groups},
        {f"{stage}floor": decision},
        () if stage else shortcuts(rows, inputs.table("baselines", "cell")),
    )


pilot_screen = partial(screen, stage="pilot_")
pilot_floor = partial(floor, stage="pilot_")


def shortcuts(rows: pd.DataFrame, cells: pd.DataFrame) -> tuple[Trivial, ...]:
    """What each shortcut scores on the baselines' own sequences."""
    if SHORTCUTS[0] not in cells:
        return ()
    rows, cells = (table[table.stream != "floor"] for table in (rows, cells))
    scores = cells.groupby(["task", "model"])[list(SHORTCUTS)].mean()
    scores["accuracy"] = rows.groupby(["task", "model"]).accuracy.mean()
    return tuple(
        Trivial(
            measure=f"accuracy on {row['task']}",
            strategy=strategy,
            score=row[strategy],
            model=row["model"],
            model_score=row["accuracy"],
        )
        for row in scores.dropna().reset_index().to_dict("records")
        for strategy in SHORTCUTS
    )


def _scores(rows: pd.DataFrame) -> pd.Series[float]:
    """Picking by the sequences that a drop is measured on inflates it, so others decide if any."""
    separate = rows.stream == "floor"
    return (rows[separate] if separate.any() else rows).groupby(GROUP).accuracy.mean().round(12)


def _thresholds(inputs: Inputs[Design], stage: str) -> tuple[float, ...]:
    registered = inputs.design.floor
    if stage:
        return registered.threshold, *registered.lower_thresholds
    calibrated = inputs.document("pilot_floor")
    return (calibrated["threshold"] if calibrated else registered.threshold,)


def _ids(groups: pd.DataFrame) -> tuple[GroupId, ...]:
    return tuple(GroupId(*row) for row in zip(*(groups[c].tolist() for c in GROUP), strict=True))
