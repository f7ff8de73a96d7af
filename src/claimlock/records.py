"""Typed records, their canonical hashes, and files that are whole or absent."""

import hashlib
import json
import os
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from claimlock.errors import IntegrityError

Scalar = bool | int | float | str | None
#: Looking a type up here is many times quicker than asking pydantic whether a value is a record.
SCALAR_TYPES = frozenset((bool, int, float, str, type(None)))

REBUILD = "Delete it to rebuild it."


class Record(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Stored(Record):
    """A record that is written to disk, and so carries the version of its format."""

    format: Literal[1] = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise altered(path, error, REBUILD) from error


class Sealed(Stored):
    """A stored record that carries its own hash, so that an edit shows."""

    sha256: str = ""

    def sealed(self) -> Self:
        content = plain(self.model_dump(mode="json", exclude={"sha256"}))
        return self.model_copy(update={"sha256": digest(content)})

    @classmethod
    def unseal(cls, content: Any) -> Self:
        """Check the hash against the content as stored, whatever fields the schema has gained."""
        record = cls.model_validate(content)
        if digest({k: v for k, v in content.items() if k != "sha256"}) != record.sha256:
            raise ValueError("its hash does not match its content")
        return record

    @classmethod
    def read(cls, path: Path, *, way_out: str = REBUILD) -> Self:
        try:
            return cls.unseal(json.loads(path.read_bytes()))
        except ValueError as error:
            raise altered(path, error, way_out) from error


def altered(path: Path, cause: ValueError, way_out: str) -> IntegrityError:
    faults = cause.errors() if isinstance(cause, ValidationError) else []
    if any(f["loc"] == ("format",) and isinstance(f["input"], int) for f in faults):
        return IntegrityError(f"{path} is in a newer format. Upgrade claimlock to read it.")
    unreadable = isinstance(cause, ValidationError | json.JSONDecodeError | UnicodeError)
    why = "it is not a record that this version can read" if unreadable else cause
    return IntegrityError(f"{path} was edited or cut short: {why}. {way_out}")


def plain(value: Any) -> Any:
    """Records, paths and numpy scalars as JSON values. NaN and infinities become null."""
    jsonable = to_jsonable_python(value, fallback=lambda scalar: scalar.item())
    return json.loads(json.dumps(jsonable), parse_constant=lambda _: None)


def digest(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def to_json(value: Any) -> bytes:
    return (json.dumps(plain(value), indent=1, ensure_ascii=False) + "\n").encode()


def write_synced(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_whole(path: Path, content: bytes) -> None:
    """Write so that a kill or a full disk leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        write_synced(partial, content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
