"""The content-addressed store: a folder a cell, written whole, once, and never changed."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence.cell import Measured, cell_folder
from claimlock.evidence.memo import content_digest
from claimlock.records import Scalar, Sealed, file_sha256, to_json, write_synced

if TYPE_CHECKING:
    import pandas as pd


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
    return record if all((folder / name).exists() for name in record.files) else None


def check(record: CellRecord, *, reread: bool = False) -> None:
    """Re-hash a cell's files. With `reread`, even large ones that seem untouched."""
    for name, expected in record.files.items():
        path = cell_folder(record.key) / name
        if (file_sha256 if reread else content_digest)(path) != expected:
            raise IntegrityError(f"{path} was edited or cut short. {_way_out(record.key)}")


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


def read_rows(cells: Iterable[tuple[str, Mapping[str, Scalar]]], table: str) -> "pd.DataFrame":
    """One table of many cells, given as keys with their labels. Cells that lack it add no rows."""
    import pandas as pd  # the workflow imports this module on every run, and reads no rows
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts, labels = [], []
    for key, cell_labels in cells:
        if (path := cell_folder(key) / f"{table}.parquet").exists():
            parts.append(pq.ParquetFile(path).read(use_threads=False))
            labels.append(cell_labels)
    if not parts:
        return pd.DataFrame()
    rows = pa.concat_tables(parts, promote_options="permissive").to_pandas()
    columns = pd.DataFrame(labels)
    columns = columns.loc[columns.index.repeat([len(part) for part in parts])]
    return columns.reset_index(drop=True).join(rows)


def _as_file(name: str, content: "pd.DataFrame | bytes") -> tuple[str, bytes]:
    if isinstance(content, bytes):
        return name, content
    return f"{name}.parquet", content.to_parquet(index=False, compression="zstd")


def _way_out(key: str) -> str:
    return f"Restore it, or delete {cell_folder(key)} to measure that cell again."
