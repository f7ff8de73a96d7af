"""Records from an item file: a table, JSON Lines or Parquet, and the GSM8K and MBPP layouts."""

import ast
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from claimlock.errors import InputError
from claimlock.evidence.json_lines import read_json_lines
from claimlock.evidence.tables import read_table, require_file

from .cells import Classes, Items
from .classes import as_gold, as_integer
from .generators import Fields


def read_records(path: Path, items: Items, classes: Classes) -> Iterator[tuple[int, Fields]]:
    """Each usable record, with its row number."""
    if path.suffix.lower() == ".parquet":
        rows = dict(enumerate(_read_parquet(path), start=1))
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        rows = dict(read_json_lines(path))
    else:
        rows = _read_columns(path, items, classes)
    for row, fields in rows.items():
        try:
            if record := _FORMATS[items.format](fields):
                yield row, record
        except (LookupError, AttributeError, TypeError) as error:
            raise InputError(f"{path}, row {row}: this is no {items.format} record.") from error


def _read_columns(path: Path, items: Items, classes: Classes) -> dict[int, Fields]:
    wanted = [*items.fields, "answer" if items.format == "gsm8k" else items.gold]
    wanted += ["call", "solution"] * (classes.kind == "code")
    table = read_table(path, labels=list(dict.fromkeys(wanted)), optional=["solution"])
    return dict(zip(table.index, table.to_dict("records"), strict=True))


def _read_parquet(path: Path) -> list[Fields]:
    """The hub stores a label as an integer, and the names of labels in the file's metadata."""
    require_file(path)
    try:
        table = pq.read_table(path)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a Parquet file.") from error
    described = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    records: list[Fields] = table.to_pylist()
    for column, feature in described.get("info", {}).get("features", {}).items():
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            names = dict(enumerate(feature["names"]))
            for record in records:
                record[column] = names.get(record[column])
    return records


def _gsm8k(fields: Fields) -> Fields | None:
    """Problems whose answer, after `####`, is a non-negative integer."""
    gold = as_integer(fields["answer"].rpartition("####")[2])
    usable = gold is not None and int(gold) >= 0
    return fields | {"gold": gold, "solution": fields["answer"]} if usable else None


def _mbpp(fields: Fields) -> Fields | None:
    """Tasks whose first assert compares a call with a literal."""
    try:
        statement: Any = ast.parse(fields["test_list"][0]).body[0]
    except SyntaxError:
        return None
    match statement:
        case ast.Assert(ast.Compare(ast.Call(ast.Name(name)) as call, [ast.Eq()], [expected])) if (
            as_gold(gold := ast.unparse(expected), Classes(kind="code", modulus=2))
        ):
            found = {"name": name, "call": ast.unparse(call), "gold": gold}
            return fields | found | {"solution": fields.get("code")}
    return None


_FORMATS: dict[str, Callable[[Fields], Fields | None]] = {
    "table": lambda fields: fields,
    "gsm8k": _gsm8k,
    "mbpp": _mbpp,
}
