"""From predictions to points: accuracy, I and ΔG of one model on one shape, behind the guards."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from claimlock.evidence.cell import rng_for

from .classes import UNPARSED, class_names
from .design import Design, Guards
from .information import Counts, holdout_gain, mutual_information, null_information

#: A program that only the executor cannot run, and a failed request in a log, are not answers.
_NO_ANSWER = ("unsupported", "failed")
#: The statuses that each column counts.
_TALLIES = {
    "errors": ("error",),
    "executor_limits": ("time", "memory", "output"),
    "unsupported": ("unsupported",),
}


@dataclass(frozen=True)
class Point:
    shape: str
    model: str
    n: int
    accuracy: float
    mutual_information: float
    holdout_gain: float
    null_information: float
    #: Before any residue was taken. NaN where only classes were given.
    exact_accuracy: float
    #: Counts: the answers that are `?`, those of them that crashed or hit a cap, and so on.
    unparsed: int
    errors: int
    executor_limits: int
    unsupported: int
    truncated: int


@dataclass(frozen=True)
class Exclusion:
    shape: str
    model: str
    reason: str


@dataclass(frozen=True)
class Ladder:
    points: list[Point]
    #: For each point, the count of each gold class [half, class].
    golds: list[Counts]
    excluded: list[Exclusion]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.points), columns=list(Point.__annotations__))


def measure_points(predictions: pd.DataFrame, design: Design) -> Ladder:
    ladder = Ladder([], [], [])
    if predictions.empty:
        return ladder
    for shape, rows in predictions.groupby("shape"):
        _add_shape(ladder, str(shape), rows, design)
    return ladder


def draw_split(items: Sequence[Any], golds: Counts, seed: int) -> Counts:
    """True for the holdout half of each gold class. This is the original study's draw."""
    rng, holdout = Random(seed), np.ones(len(items), dtype=bool)
    by_class: dict[int, list[int]] = {gold: [] for gold in np.unique(golds)}
    keys = [(len(name), name) for name in map(str, items)]  # so that 9 comes before 10
    for index in sorted(range(len(items)), key=keys.__getitem__):
        by_class[golds[index]].append(index)
    for members in by_class.values():
        rng.shuffle(members)
        holdout[members[: round(len(members) / 2)]] = False
    return holdout


def _add_shape(ladder: Ladder, shape: str, rows: pd.DataFrame, design: Design) -> None:
    registered = design.shapes.get(shape)
    # The order of the classes decides the split.
    listed = [_letters(name) for name in class_names(registered)] if registered else []
    place = {name: position for position, name in enumerate(listed)}
    classes = pd.Index(
        sorted(rows.gold.unique(), key=lambda c: (place.get(_letters(c), len(place)), c))
    )
    gold, answer = classes.get_indexer(rows.gold), classes.get_indexer(rows.pred)
    answer[answer < 0] = len(classes)
    item, items = pd.factorize(rows["item"])
    if "split" in rows and rows.split.notna().any():
        # An item has one split, though only some files may give it.
        holdout = np.isin(item, item[(rows.split == "holdout").to_numpy()])
    else:
        first = np.unique(item, return_index=True)[1]
        holdout = draw_split(items.tolist(), gold[first], design.estimator.seed)[item]

    absent = np.full(len(rows), np.nan)
    exact, truncated = (
        rows[name].to_numpy(float) if name in rows else absent for name in ("exact", "truncated")
    )
    tallies = {name: _has_status(rows, statuses) for name, statuses in _TALLIES.items()}
    is_answer = ~_has_status(rows, _NO_ANSWER)
    size = (2, len(classes), len(classes) + 1)
    cell = np.ravel_multi_index((holdout.astype(int), gold, answer), size)
    for model, run in sorted(rows.groupby("model").indices.items()):
        answered = np.asarray(run)[is_answer[run]]
        halves = np.bincount(cell[answered], minlength=np.prod(size)).reshape(size)
        if reason := _why_excluded(halves, len(items), design.guards):
            ladder.excluded.append(Exclusion(shape, str(model), reason))
            continue
        table, rng = halves.sum(0), rng_for(design.estimator.seed, shape, str(model))
        point = Point(
            shape=shape,
            model=str(model),
            n=len(answered),
            accuracy=float(table.trace() / table.sum()),
            mutual_information=float(mutual_information(table)),
            holdout_gain=float(holdout_gain(halves[0], halves[1], design.estimator.smoothing)),
            null_information=null_information(table, design.estimator.shuffles, rng),
            exact_accuracy=float(exact[answered].mean()),
            unparsed=int(table[:, -1].sum()),
            truncated=int(np.nansum(truncated[answered])),
            **{name: int(flags[run].sum()) for name, flags in tallies.items()},
        )
        ladder.points.append(point)
        ladder.golds.append(halves.sum(2))


def _has_status(rows: pd.DataFrame, statuses: Sequence[str]) -> Counts:
    return rows.status.isin(statuses).to_numpy() if "status" in rows else np.zeros(len(rows), bool)


def _letters(label: str) -> str:
    """So that imported evidence may write `Sci/Tech` as `scitech`."""
    return "".join(filter(str.isalnum, label.casefold()))


def _why_excluded(halves: Counts, items: int, guards: Guards) -> str | None:
    answered, unparsed = halves.sum(), halves[..., -1].sum()
    if not answered or answered / items < guards.min_answered:
        return f"it has answers to {answered} of {items} items, under {guards.min_answered:.0%}"
    if unparsed / answered > guards.max_unparsed:
        share = f"over {guards.max_unparsed:.0%}"
        return f"{unparsed} of its {answered} answers are '{UNPARSED}', {share}"
    if not halves[1].any() or not halves[0].any():
        return f"it has no {'holdout' if halves[0].any() else 'fit'} items"
    return None
