"""Every test attempt as one tidy table, with what its path and first choices show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from claimlock.study import Inputs

from .actions import HIDDEN_CANCEL, at_root, is_hidden, op_of, site_of
from .contrasts import Grid, Values
from .design import Design

MEASURES = (
    "solved",
    "expansions",
    "early_access",
    "early_cancel",
    "within_window",
    "root_first",
    "root_first_penalised",
    "site_changed",
    "op_changed",
)
#: Each of `MEASURES`, for one policy under one condition.
Arm = dict[str, Values]


def attempt_table(inputs: Inputs[Design]) -> pd.DataFrame:
    """`model` is empty for the main model and the controls, and like `mlp.5` for the others."""
    design, rows = inputs.design, inputs.table("search")
    if rows.empty:
        return rows
    if not (controls := inputs.table("survey", "controls")).empty:
        # They have no seed, and are paired with each.
        controls = controls.merge(rows[["seed"]].drop_duplicates(), how="cross")
        rows = pd.concat([rows, controls.assign(policy="breadth_first", checkpoint="")])
    survey = inputs.table("survey")
    distances = survey.loc[survey.split == "test", ["trajectory", "start", "distance"]]
    rows = rows.merge(distances, how="left", on=["trajectory", "start"])

    def each(column: str, function: Callable[[list[str]], object]) -> Values:
        """A function of a column's lists of actions; NaN where it gives None."""
        codes, texts = pd.factorize(rows[column].fillna(""))
        return np.array([function(text.split()) for text in texts], dtype=float)[codes]

    def changed(part: Callable[[str], str]) -> Values:
        ids: dict[str, int] = {}
        before, after = (
            each(column, lambda top: ids.setdefault(part(top[0]), len(ids)) if top else None)
            for column in ("default_top3", "penalized_top3")
        )
        return np.abs(np.sign(before - after))

    window = design.search.window
    is_main = (rows.policy == design.heads[0]) & (rows.checkpoint == str(design.checkpoints[0]))
    return rows.drop(columns=["job", "split"], errors="ignore").assign(
        model=(rows.policy + "." + rows.checkpoint).mask(is_main | (rows.checkpoint == ""), ""),
        early_access=each("path", lambda path: any(map(is_hidden, path[:window]))),
        early_cancel=each("path", lambda path: HIDDEN_CANCEL in path[:window]),
        within_window=each("path", lambda path: len(path) <= window),
        root_first=each("default_top3", lambda top: at_root(top[0]) if top else None),
        root_first_penalised=each("penalized_top3", lambda top: at_root(top[0]) if top else None),
        site_changed=changed(site_of),
        op_changed=changed(op_of),
    )


@dataclass(frozen=True)
class Outcomes:
    """The attempts laid out by seed and problem, so that any two arms pair up."""

    grid: Grid
    seeds: list[int]
    #: What the grid's codes stand for. NaN is a distance that was not settled.
    distances: list[float]
    #: By model and condition.
    arms: dict[tuple[str, str], Arm]

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Outcomes:
        seed, seeds = pd.factorize(rows.seed, sort=True)
        trajectory, _ = pd.factorize(rows.trajectory)
        distance, distances = pd.factorize(rows.distance, sort=True, use_na_sentinel=False)
        place = trajectory * (rows.start.max() + 1) + rows.start.to_numpy()
        _, first, problem = np.unique(place, return_index=True, return_inverse=True)
        values = rows[list(MEASURES)].to_numpy(dtype=float)
        arms = {}
        for at in rows.groupby(["model", "condition"], sort=False).indices.values():
            cube = np.full((len(MEASURES), len(seeds), len(first)), np.nan)
            cube[:, seed[at], problem[at]] = values[at].T
            name = rows.model.iloc[at[0]], rows.condition.iloc[at[0]]
            arms[name] = dict(zip(MEASURES, cube, strict=True))
        return cls(Grid(trajectory[first], distance[first]), list(seeds), list(distances), arms)
