"""A table of predictions, and the faults that would make its points wrong."""

import re
from pathlib import Path

import pandas as pd

from claimlock.errors import InputError
from claimlock.evidence.tables import one_spelling, read_table, refuse_rows

from ..classes import UNPARSED

_NAMES = ("model", "shape", "item", "gold")


def read_predictions(path: Path) -> pd.DataFrame:
    rows = read_table(path, labels=(*_NAMES, "pred", "split"), optional=("split",))
    for name in _NAMES:
        refuse_rows(path, rows[name] == "", f"'{name}' is empty. Fill it in, or delete the row.")
    refuse_rows(path, rows.gold == UNPARSED, f"a gold cannot be '{UNPARSED}'.")
    rows = rows.assign(model=one_spelling(rows.model), shape=one_spelling(rows["shape"]))
    if "split" in rows:
        rows["split"] = rows.split.str.lower().replace("", None)
        unknown = ~rows.split.isin(("fit", "holdout"))
        unknown &= rows.split.notna().groupby(rows["shape"]).transform("any")
        problem = "'split' must be fit or holdout. Delete the column to have the split drawn."
        refuse_rows(path, unknown, problem)
    return rows.assign(pred=_spelled_as_golds(rows))


def refuse_contradictions(rows: pd.DataFrame) -> None:
    """`rows` is indexed by file and row."""
    item = rows.groupby(["shape", "item"], sort=False).ngroup().to_numpy()
    twice = pd.DataFrame({"item": item, "model": rows.model.array}).duplicated(keep=False)
    if twice.any():
        first = rows[twice.to_numpy()].iloc[0]
        same = (rows[["model", "shape", "item"]] == first[["model", "shape", "item"]]).all(axis=1)
        raise InputError(
            f"{_places(rows[same])}: model '{first.model}' answers item '{first['item']}' of "
            f"'{first['shape']}' more than once. Keep one answer."
        )
    for column in rows.filter(["gold", "split"]):
        values = pd.Series(pd.factorize(rows[column])[0]).where(lambda codes: codes >= 0)
        differs = (values != values.groupby(item).transform("first")) & values.notna()
        if differs.any():
            clash = rows[item == item[differs.argmax()]].drop_duplicates(column)
            first, both = clash.iloc[0], " and ".join(f"'{v}'" for v in clash[column].iloc[:8])
            raise InputError(
                f"{_places(clash)}: item '{first['item']}' of '{first['shape']}' has the {column}s "
                f"{both}. It must have one {column} for all models."
            )


def _spelled_as_golds(rows: pd.DataFrame) -> pd.Series[str]:
    """`YES` for `Yes`, and `1.0`, as pandas saves a column with gaps, for `1`.

    Only where the answer is no class as it stands, and just one class is meant.
    """
    pred = rows.pred.copy()
    for _, shape in rows.groupby("shape"):
        golds = set(shape.gold.unique())
        loose = pd.Series({gold: _loosely(gold) for gold in golds}).drop_duplicates(keep=False)
        meant = dict(zip(loose, loose.index, strict=True))
        others = (text for text in shape.pred.unique() if text not in golds)
        if fixes := {text: meant[_loosely(text)] for text in others if _loosely(text) in meant}:
            pred[shape.index] = shape.pred.map(fixes).fillna(shape.pred)
    return pred


def _loosely(label: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label.casefold())


def _places(rows: pd.DataFrame) -> str:
    by_file: dict[str, list[str]] = {}
    for file, row in rows.index[:8]:
        by_file.setdefault(file, []).append(str(row))
    return "; ".join(f"{f}, row{'s' * (len(r) > 1)} {', '.join(r)}" for f, r in by_file.items())
