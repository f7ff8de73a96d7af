"""From stored text and program results to predictions: a row an answer, with its X and Y.

Columns: model, shape, item, gold, pred, exact (right before any residue was taken), status and
truncated. Imported and simulated evidence starts in this form, and may carry a `split`.
"""

import pandas as pd

from claimlock.study import Inputs

from .classes import class_of
from .design import Design, Shape
from .parsing import parse_integer, parse_label


def responses(inputs: Inputs[Design]) -> pd.DataFrame:
    """Raw text beside its item, in the order of the items."""
    answers = inputs.table("answers")
    if "request" in answers:  # a served cell holds one answer, and its label says which
        answers = answers.assign(item=answers.request.fillna(answers.get("item", 0)))
    items = inputs.table("items").drop(columns="examples")
    rows = answers.astype({"item": int}).merge(items, on=["shape", "item"])
    return rows.sort_values(["shape", "model", "item"], ignore_index=True)


def predictions(inputs: Inputs[Design]) -> pd.DataFrame:
    if not (given := inputs.table("answers", "predictions")).empty or not inputs.cells("answers"):
        return given
    runs = inputs.table("execution")
    shapes = []
    for name, rows in responses(inputs).groupby("shape"):
        shape = inputs.design.shapes[str(name)]
        if shape.kind != "code":
            shapes.append(_classified(_parsed(rows, shape), shape))
        elif not runs.empty:
            shapes.append(_classified(rows.merge(runs, on=["model", "shape", "item"]), shape))
    return pd.concat(shapes, ignore_index=True) if shapes else pd.DataFrame()


def shortcut_accuracy(inputs: Inputs[Design]) -> dict[str, float]:
    """For each shape whose answers are integers, the score of its prompts' own last number."""
    items, scores = inputs.table("items"), {}
    for name, shape in inputs.design.shapes.items():
        if shape.kind in ("reason", "seqstate") and not items.empty:
            rows = items[items["shape"] == name]
            copied = _classified(_parsed(rows.assign(text=rows.question), shape), shape)
            scores[name] = float((copied.pred == copied.gold).mean())
    return scores


def _parsed(rows: pd.DataFrame, shape: Shape) -> pd.DataFrame:
    values = [parse_label(t, shape.labels) if shape.labels else parse_integer(t) for t in rows.text]
    status = ["ok" if value else "unparsed" for value in values]
    return rows.assign(value=[value or "" for value in values], status=status)


def _classified(rows: pd.DataFrame, shape: Shape) -> pd.DataFrame:
    answers = [v if s == "ok" else None for v, s in zip(rows.value, rows.status, strict=True)]
    return rows.filter(["model", "shape", "item", "status", "truncated"]).assign(
        gold=[class_of(gold, shape) for gold in rows.gold],
        pred=[class_of(answer, shape) for answer in answers],
        exact=(rows.status == "ok") & (rows.value == rows.gold),
    )
