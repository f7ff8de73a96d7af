"""Answers made elsewhere, as predictions: tables, and the logs of lm-eval and Inspect."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from claimlock.errors import InputError
from claimlock.study import Tables

from ..classes import UNPARSED, as_integer
from ..design import SCOPES, Design
from .inspect_log import read_inspect
from .lm_eval_log import read_lm_eval
from .scored import as_predictions
from .table import read_predictions, refuse_contradictions

#: A confusion table grows with the square of this.
MAX_CLASSES = 1000
#: What is read from a folder, at any depth.
_IN_FOLDERS = ("samples_*.jsonl", "*.eval", "*.csv", "*.tsv", "*.xlsx")


def import_answers(path: Path, design: Design) -> Tables:
    return {"answers": {"predictions": read_answers([path], design)}}


def read_answers(
    paths: Sequence[Path], design: Design, *, modulus: int | None = None
) -> pd.DataFrame:
    """With `modulus`, every shape whose golds are integers is reduced to their residues."""
    files = [file for path in paths for file in _files(path)]
    rows = pd.concat([_read(file, design, modulus) for file in files], keys=map(str, files))
    refuse_contradictions(rows)
    for shape, classes in rows.groupby("shape").gold.nunique().items():
        if shape in SCOPES:
            raise InputError(f"No shape may be called {', '.join(SCOPES)}. Rename '{shape}'.")
        if classes > MAX_CLASSES:
            raise InputError(
                f"The shape '{shape}' has {classes} different golds, and the limit is "
                f"{MAX_CLASSES}. Reduce them to a few classes: integers with --modulus 4."
            )
    return rows.reset_index(drop=True)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (found := sorted(file for glob in _IN_FOLDERS for file in path.rglob(glob))):
        raise InputError(f"The folder {path} holds none of: {', '.join(_IN_FOLDERS)}.")
    return found


def _read(path: Path, design: Design, modulus: int | None) -> pd.DataFrame:
    readers = {".jsonl": read_lm_eval, ".eval": read_inspect, ".json": read_inspect}
    if (reader := readers.get(path.suffix.lower())) is None:
        rows = read_predictions(path)
        return _residues(rows, modulus) if modulus else rows

    log = reader(path, design.logs)
    shapes = (shape for glob, shape in design.logs.shapes.items() if fnmatchcase(log.task, glob))
    shape = next(shapes, log.task)
    rows = as_predictions(log).assign(shape=shape)
    if shape != log.task:  # several tasks may make one shape
        rows["item"] = f"{log.task}/" + rows["item"]
    if (registered := design.shapes.get(shape)) and registered.kind in ("reason", "seqstate"):
        modulus = modulus or registered.modulus
    return _residues(rows, modulus) if modulus else rows


def _residues(rows: pd.DataFrame, modulus: int) -> pd.DataFrame:
    integers = {text: as_integer(text) for text in {*rows.gold.unique(), *rows.pred.unique()}}
    residue = {text: str(int(value) % modulus) for text, value in integers.items() if value}
    whole = rows.gold.map(residue).notna().groupby(rows["shape"]).transform("all")
    exact = rows.get("exact", (rows.gold.map(integers) == rows.pred.map(integers)).where(whole))
    reduced = {
        name: rows[name].mask(whole, rows[name].map(residue).fillna(UNPARSED))
        for name in ("gold", "pred")
    }
    return rows.assign(exact=exact, **reduced)
