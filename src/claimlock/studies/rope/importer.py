"""Reading cell accuracies that were measured elsewhere, for `claimlock analyze`."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from claimlock.errors import suggest
from claimlock.evidence.tables import one_spelling, read_table, refuse_rows
from claimlock.study import Tables

from .analyze.floor import GROUP
from .conditions import BASELINE, parse_condition
from .design import Design


def read_cells(path: Path, design: Design) -> Tables:
    """A row a cell. `span` is needed for bridge tasks, and a blank accuracy is a missing cell."""
    table = read_table(
        path,
        labels=("model", "task", "condition"),
        numbers=("draw", "seed", "accuracy", "span"),
        optional=("draw", "span"),
    ).reindex(columns=["model", "task", "condition", "draw", "seed", "accuracy", "span"])
    panel_of: dict[str, str] = {}
    conditions = {BASELINE}
    for key, panel in reversed(design.panels_of(pilot=False).items()):
        panel_of |= dict.fromkeys(panel.tasks, key)
        conditions |= set(panel.conditions)

    refuse_rows(path, table.model == "", "the model is blank.")
    table["model"] = one_spelling(table.model)
    table["task"] = _known(path, table.task, panel_of)
    table["condition"] = _known(path, table.condition, conditions)
    drawn = [name for name in conditions - {BASELINE} if parse_condition(name).is_drawn]
    table["draw"] = table.draw.where(table.condition.isin(drawn)).fillna(0)
    table["span"] = table.span.where(table.task.isin(design.tasks_of("bridge")), -1)
    for column in ("seed", "draw", "span"):
        refuse_rows(path, ~(table[column] % 1 == 0), f"{column} must be a whole number.")
    outside = (table.accuracy < 0) | (table.accuracy > 1)
    refuse_rows(path, outside, "accuracy must be from 0 to 1, or end in %.")

    table = table.astype({"seed": int, "draw": int, "span": int})
    table["panel"] = table.task.map(panel_of)
    twice = table.duplicated([*GROUP, "condition", "draw"], keep=False)
    refuse_rows(path, twice, "the same cell is listed more than once. Give each one row.")
    table = table.dropna(subset="accuracy").assign(
        stream="contrast", fallback=False, gain=0.0, pair=-1, sequence=0, nll=float("nan")
    )
    plain = table.condition == BASELINE
    orphans = ~plain.groupby([table[key] for key in GROUP]).transform("any")
    refuse_rows(
        path, orphans, f"this model, task and seed has no row whose condition is {BASELINE}."
    )
    return {"baselines": {"rows": table[plain]}, "ablations": {"rows": table[~plain]}}


def _known(path: Path, written: pd.Series[str], known: Collection[str]) -> pd.Series[str]:
    """As the design spells them, whatever their letter case."""
    names = written.str.lower().map({name.lower(): name for name in known})
    if names.isna().any():
        first = written[names.isna()].iloc[0]
        problem = f"this design has no {written.name} '{first}'. {suggest(first, known)}"
        refuse_rows(path, written == first, problem)
    return names
