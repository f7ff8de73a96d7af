"""Users' files: attempts made elsewhere, and test problems."""

from pathlib import Path

import pandas as pd

from claimlock.errors import InputError, suggest
from claimlock.evidence.tables import read_table, refuse_rows
from claimlock.study import Tables

from .actions import ACTIONS
from .design import Design
lazy from .measure.problems import read_problems

_ACTION_LISTS = ("path", "default_top3", "penalized_top3")
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def check(design: Design) -> None:
    if design.problems.test_file:
        read_problems(design.problems.test_file.fetch(), design.seconds)


def read_attempts(path: Path, design: Design) -> Tables:
    """One row an attempt, all taken to be the main model's."""
    rows = read_table(
        path,
        labels=("condition", "trajectory_id", "solved", *_ACTION_LISTS),
        numbers=("distance_to_goal", "expansions", "seed"),
        optional=("default_top3", "penalized_top3", "seed"),
    )
    absent: dict[str, int | str] = {
        "seed": design.seeds[0],
        "default_top3": "",
        "penalized_top3": "",
    }
    rows = rows.assign(**{name: value for name, value in absent.items() if name not in rows})
    for name in ("distance_to_goal", "expansions", "seed"):
        whole = (rows[name] >= 0) & (rows[name] % 1 == 0)
        refuse_rows(path, ~whole, f"{name} must be a whole number, 0 or more.")
    for name in _ACTION_LISTS:
        rows[name] = rows[name].str.lower()
        unknown = rows[name].map(lambda text: min(set(text.split()) - set(ACTIONS), default=""))
        if first := next(filter(None, unknown), None):
            problem = f"{name} has no action '{first}'. {suggest(first, ACTIONS)}"
            refuse_rows(path, unknown == first, problem)
    solved = rows.solved.str.lower().str.replace(r"[.,]0+$", "", regex=True).map(_TRUTH)
    refuse_rows(path, solved.isna(), "solved must be 1 or 0.")
    refuse_rows(path, solved.astype(bool) & (rows.path == ""), "a solved attempt needs its path.")
    refuse_rows(path, rows.trajectory_id == "", "trajectory_id is empty.")

    attempts = rows.assign(
        condition=_conditions(rows.condition, path, design),
        trajectory=rows.trajectory_id.str.lower(),
        start=rows.distance_to_goal.astype(int),
        seed=rows.seed.astype(int),
        solved=solved.astype(bool),
        policy=design.heads[0],
        checkpoint=str(design.checkpoints[0]),
    )
    twice = attempts.duplicated(["condition", "seed", "trajectory", "start"])
    refuse_rows(path, twice, "an earlier row has this condition, seed, trajectory and distance.")
    problems = attempts[["trajectory", "start"]].drop_duplicates()
    return {
        "search": {"rows": attempts},
        "survey": {"rows": problems.assign(split="test", distance=problems.start)},
    }


def _conditions(given: pd.Series[str], path: Path, design: Design) -> pd.Series[str]:
    names = given.str.lower().map({arm.lower(): arm for arm in design.arms})
    for row, name in given[names.isna()].items():
        hint = suggest(name, design.arms)
        raise InputError(f"{path}, row {row}: the plan has no condition '{name}'. {hint}")
    return names
