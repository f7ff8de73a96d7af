"""The content-addressed store: a folder a cell, written whole, once, and never changed."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence.cell import CellRef, Measured, cell_folder
from claimlock.evidence.memo import content_digest
from claimlock.records import Scalar, Sealed, file_sha256, to_json, write_synced


class CellRecord(Sealed):
    """`cell.json`. It holds no time or path, so one setting always gives the same bytes."""

    key: str
    identity: dict[str, Any]
    code: str
    files: dict[str, str]
    provenance: dict[str, Scalar]


def find(key: str) -> CellRecord | None:
    """The cell's record, or None if the store lacks the cell or any of its files."""
    folder = cell_folder(key)
    try:
        record = CellRecord.read(folder / "cell.json", way_out=_way_out(key))
    except FileNotFoundError:
        return None
    if record.key != key:
        raise IntegrityError(f"{folder / 'cell.json'} belongs to another cell. {_way_out(key)}")
    return record if record.files.keys() <= {path.name for path in folder.iterdir()} else None


def every_record() -> Iterator[CellRecord]:
    """Each cell that was ever measured in this project, under any plan or code."""
    for path in (layout.STORE / "cells").glob("*/[!.]*/cell.json"):
        yield CellRecord.read(path, way_out=_way_out(path.parent.name))


def check(record: CellRecord, *, reread: bool = False) -> None:
    """Re-hash a cell's files. With `reread`, even large ones that seem untouched."""
    folder = cell_folder(record.key)
    for name, expected in record.files.items():
        path = folder / name
        if (file_sha256 if reread else content_digest)(path) != expected:
            raise _altered(path, record.key)


def put(
    key: str,
    measured: Measured,
    *,
    identity: dict[str, Any],
    code: str,
    provenance: dict[str, Scalar],
) -> None:
    """Add a cell. If two jobs race to write it, the first wins, whole."""
    files = dict(_as_file(name, content) for name, content in measured.items())
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    record = CellRecord(key=key, identity=identity, code=code, files=hashes, provenance=provenance)
    files["cell.json"] = to_json(record.sealed())

    folder = cell_folder(key)
    partial = folder.with_name(f".{uuid.uuid4().hex}.partial")
    partial.mkdir(parents=True)
    try:
        for name, content in files.items():
            write_synced(partial / name, content)
        if folder.exists() and find(key) is None:
            remains = layout.STORE / "incomplete"
            remains.mkdir(exist_ok=True)
            folder.rename(remains / f"{key}-{uuid.uuid4().hex[:8]}")
        partial.rename(folder)
    except OSError:
        if find(key) is None:
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def read_rows(cells: Iterable[tuple[CellRef, Mapping[str, Scalar]]], table: str) -> pd.DataFrame:
    """One table of many cells, with their labels as columns. Cells that lack it add no rows."""
    parts, labels = [], []
    for cell, cell_labels in cells:
        if (content := _verified(cell, f"{table}.parquet")) is not None:
            parts.append(pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False))
            labels.append(cell_labels)
    if not parts:
        return pd.DataFrame()
    rows = pa.concat_tables(parts, promote_options="permissive").to_pandas()
    columns = pd.DataFrame(labels)
    columns = columns.loc[columns.index.repeat([len(part) for part in parts])]
    return columns.reset_index(drop=True).join(rows)


def _verified(cell: CellRef, name: str) -> bytes | None:
    """A cell's file, hashed as it is read, so that no analysis ever sees altered evidence."""
    record = find(cell.key)
    if record is None or record.sha256 != cell.sha256:
        raise IntegrityError(f"{cell_folder(cell.key)} changed during this run. Run again.")
    if name not in record.files:
        return None
    content = cell.file(name).read_bytes()
    if hashlib.sha256(content).hexdigest() != record.files[name]:
        raise _altered(cell.file(name), cell.key)
    return content


def _altered(path: Path, key: str) -> IntegrityError:
    return IntegrityError(f"{path} was edited or cut short. {_way_out(key)}")


def _as_file(name: str, content: pd.DataFrame | bytes) -> tuple[str, bytes]:
    if isinstance(content, bytes):
        return name, content
    return f"{name}.parquet", content.to_parquet(index=False, compression="zstd")


def _way_out(key: str) -> str:
    return f"Restore it, or delete {cell_folder(key)} to measure that cell again."
