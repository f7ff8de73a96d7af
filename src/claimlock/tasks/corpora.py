"""Sequences of token ids from a corpus: plain text, or documents in JSON Lines or Parquet."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from claimlock.errors import InputError
from claimlock.evidence.cell import rng_for
from claimlock.evidence.json_lines import read_json_lines
from claimlock.evidence.sources import DataFile
from claimlock.evidence.tables import read_text, require_file
from claimlock.tasks.tokens import Ids, leading_id

#: Text, or token ids that are used as they are.
Document = str | list[int]

_TEXT_FIELDS = ("text", "content", "code")
#: Where a row holds its document; the first that it has counts.
FIELDS = ("tokens", "input_ids", *_TEXT_FIELDS)
#: Longer text is cut into documents of this many characters, so that little of it is tokenized.
_PIECE = 1_000_000


def corpus_sequences(file: DataFile, tokenizer: Any, *, length: int, count: int, seed: int) -> Ids:
    """[count, length]: windows that never overlap or span documents, chosen by the seed.

    Every document gives one window before any gives a second. Text starts with BOS where the model
    expects it. A larger count keeps the same first sequences.
    """
    documents = read_documents(file.fetch())
    rng, cut = rng_for("corpus", seed), []
    total = 0
    for index in rng.permutation(len(documents)).tolist():
        start, ids = encode(documents[index], tokenizer)
        total += len(ids)
        if len(found := windows(start, ids, length)):
            cut.append(rng.permutation(found))
        if len(cut) == count:
            break
    in_turn = (window for window in chain(*zip_longest(*cut)) if window is not None)
    chosen = list(islice(in_turn, count))
    if len(chosen) < count:
        needed = count * (length - len(start))
        spread = f" in {len(documents):,} documents" if len(documents) > 1 else ""
        within = ", each within one document" if spread else ""
        raise InputError(
            f"Corpus '{file.id}' is too short: it has {total:,} tokens{spread}, which fill "
            f"{len(chosen):,} sequences of {length:,}, and needs {needed:,} tokens for "
            f"{count:,}{within}. Add text, or ask for fewer or shorter sequences."
        )
    return np.stack(chosen)


def read_documents(path: Path) -> Sequence[Document]:
    """At least one. Rows are known by the suffix, or by a first line that is a JSON object."""
    documents: Sequence[Document]
    if path.suffix.lower() == ".parquet":
        documents = _parquet_rows(path)
    else:
        text = read_text(path)
        if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or _starts_with_a_row(text):
            documents = list(_json_rows(path))
        else:
            documents = [text[i : i + _PIECE] for i in range(0, len(text), _PIECE)]
    if not (documents := [document for document in documents if document]):
        raise InputError(f"{path} is empty: it has 0 tokens.")
    return documents


def encode(document: Document, tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that each of a document's sequences starts with, and the document's own ids."""
    if not isinstance(document, str):
        return [], document
    start = [] if (bos := leading_id(tokenizer)) is None else [bos]
    return start, tokenizer(document, add_special_tokens=False, verbose=False)["input_ids"]


def windows(start: list[int], ids: list[int], length: int) -> Ids:
    """[windows, length]: successive runs of `ids`, each after `start`. The remainder is dropped."""
    step = length - len(start)
    runs = np.array(ids[: len(ids) - len(ids) % step], dtype=np.int64).reshape(-1, step)
    return np.hstack([np.tile(np.array(start, dtype=np.int64), (len(runs), 1)), runs])


def _starts_with_a_row(text: str) -> bool:
    try:
        row = json.loads(text.lstrip().partition("\n")[0])
    except ValueError, RecursionError:
        return False
    return isinstance(row, dict) and any(name.lower() in FIELDS for name in row)


def _json_rows(path: Path) -> Iterator[Document]:
    for number, row in read_json_lines(path):
        where = f"{path}, line {number}"
        field = _field(list(row), where)
        yield _document(row[field], field, where)


def _parquet_rows(path: Path) -> list[Document]:
    require_file(path)
    try:
        table = pq.ParquetFile(path)
        field = _field(table.schema_arrow.names, str(path))
        rows = table.read([field]).column(0).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file. Save or fetch it again.") from error
    return [_document(row, field, f"{path}, row {n}") for n, row in enumerate(rows, 1)]


def _field(names: Sequence[str], where: str) -> str:
    spelt = {name.strip().lower(): name for name in names}
    if not (found := [spelt[field] for field in FIELDS if field in spelt]):
        raise InputError(f"{where} needs a field called one of: {', '.join(FIELDS)}.")
    return found[0]


def _document(value: object, field: str, where: str) -> Document:
    if value is None:
        return ""
    if field.strip().lower() in _TEXT_FIELDS:
        if isinstance(value, str):
            return value
        raise InputError(f"{where}: '{field}' must be text.")
    if isinstance(value, list) and all(type(id_) is int and 0 <= id_ < 2**31 for id_ in value):
        return value
    raise InputError(f"{where}: '{field}' must be a list of token ids, as in [1, 2, 3].")
