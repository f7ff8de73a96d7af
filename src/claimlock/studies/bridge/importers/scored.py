"""A log that another tool has scored, as predictions with the accuracy that the tool reported."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from claimlock.errors import InputError, suggest

from ..classes import UNPARSED, as_integer
from ..parsing import parse_label

#: With more classes than this, an answer is a class only if it is nothing else.
_MOST_SEARCHED = 50


@dataclass(frozen=True)
class Sample:
    #: Its line or place in the log, for messages.
    row: int
    item: str
    gold: str
    answer: str
    #: The tool's verdict. None where the request failed, which is no answer.
    correct: bool | None
    truncated: bool = False


@dataclass(frozen=True)
class Log:
    model: str
    task: str
    samples: list[Sample]


def choose(wanted: str | None, known: Collection[str], path: Path, what: str) -> str:
    """One of a log's filters or scorers. They give different answers, so none is assumed."""
    if len(known) == 1:
        return next(iter(known))
    if wanted is None or wanted not in known:
        raise InputError(
            f"{path} has several {what}s. Name one with --filter, or design.logs.filter. "
            + suggest(wanted or "", known)
        )
    return wanted


def right_or_wrong(score: object, where: str) -> bool:
    if score not in (0, 1):
        raise InputError(f"{where}: the score {score!r:.40} is neither right nor wrong.")
    return bool(score)


def as_predictions(log: Log) -> pd.DataFrame:
    """An answer equals its gold exactly where the tool said that it was right."""
    golds = [sample.gold.rpartition("####")[2].strip() for sample in log.samples]
    integers = [as_integer(gold) for gold in golds]
    if whole := all(integers):
        golds = list(map(str, integers))
    labels = {gold.casefold(): gold for gold in sorted(set(golds))}

    def pred(sample: Sample, gold: str) -> str:
        if sample.correct:
            return gold
        if whole:
            found = as_integer(sample.answer)
        elif len(labels) > _MOST_SEARCHED:
            found = labels.get(sample.answer.strip().casefold())
        else:
            found = parse_label(sample.answer, list(labels.values()))
        return found if found and found != gold else UNPARSED

    columns = {
        "model": log.model,
        "item": [sample.item for sample in log.samples],
        "gold": golds,
        "pred": list(map(pred, log.samples, golds, strict=True)),
        "exact": [bool(sample.correct) for sample in log.samples],
        "status": ["failed" if sample.correct is None else "ok" for sample in log.samples],
        "truncated": [sample.truncated for sample in log.samples],
    }
    return pd.DataFrame(columns, index=[sample.row for sample in log.samples])
