"""Finding a registration, resolving `extends`, and saying plainly what is wrong with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from claimlock import layout
from claimlock.errors import InputError, suggest
from claimlock.records import digest
from claimlock.registration.safe_yaml import read_mapping
from claimlock.registration.schema import NAME_PATTERN, Plan

#: Folders under results/, and targets of the workflow, that a registration's name would shadow.
RESERVED = frozenset(
    {"all", "calibrate", "download", "logs", "report", "request", "sources", "store"}
)


@dataclass(frozen=True)
class Registration:
    name: str
    #: Its own file first, then those that it extends.
    files: tuple[Path, ...]
    #: What the author wrote. Defaults stay out, so a schema that gains a field moves no hash.
    content: dict[str, Any]
    plan: Plan

    @property
    def sha256(self) -> str:
        return digest(self.content)


def registered_names() -> list[str]:
    """The registrations of the project in the working directory."""
    stems = (path.stem for path in layout.PREREG.glob("*.yaml"))
    return sorted(s for s in stems if re.fullmatch(NAME_PATTERN, s) and s not in RESERVED)


def load_registration(name: str) -> Registration:
    files, content = _resolve(name)
    return Registration(name, files, content, validate(Plan, content, files[0]))


def study_of(name: str) -> object:
    """The study that a registration names, or None: a broken draft must not stop the others."""
    try:
        return _resolve(name)[1].get("study")
    except InputError:
        return None


def _resolve(name: str) -> tuple[tuple[Path, ...], dict[str, Any]]:
    files: list[Path] = []
    layers = []
    parent: object = name
    while parent is not None:
        path = _find(parent, extended_by=files[-1] if files else None)
        if path in files:
            loop = " -> ".join(file.stem for file in [*files, path])
            raise InputError(f"{files[-1]}: 'extends' goes round in a loop ({loop}).")
        files.append(path)
        layers.append(read_mapping(path))
        parent = layers[-1].pop("extends", None)
    content: dict[str, Any] = {}
    for layer in reversed(layers):
        content = _merge(content, layer)
    return tuple(files), content


def validate[M: BaseModel](schema: type[M], content: Any, file: Path, *, under: str = "") -> M:
    """`content` as a `schema`, or one message with the file, the field and the fix."""
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing: report the cause, not the effect.
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        field = ".".join(str(part) for part in (under, *_place(first, content)) if part != "")
        where = f"{file}: {field}" if field else str(file)
        raise InputError(f"{where}: {_explain(first, schema)}") from error


def _place(error: ErrorDetails, content: Any) -> Iterator[int | str]:
    """Where an error lies in the file, without the names of types that pydantic puts among keys."""
    for position, part in enumerate(error["loc"], start=1):
        keys = range(len(content)) if isinstance(content, list) else content
        if isinstance(keys, range | dict) and part in keys:
            content = content[part]
        elif error["type"] != "missing" or position < len(error["loc"]):
            continue
        yield part


def _explain(error: ErrorDetails, schema: type[BaseModel]) -> str:
    if error["type"] == "extra_forbidden":
        described = schema.model_json_schema()
        records = [described, *described.get("$defs", {}).values()]
        keys = {key for record in records for key in record.get("properties", ())}
        return f"unknown key. {suggest(str(error['loc'][-1]), keys - {error['loc'][-1]})}"
    if error["type"] == "missing":
        return "this key is missing. Add it."
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
        return message if message.endswith((".", "?")) else f"{message}."
    return f"{error['msg']}, not {error['input']!r:.60}."


def _find(name: object, *, extended_by: Path | None) -> Path:
    """The project's own registration of that name, or else the one that ships with claimlock."""
    where = f"{extended_by}: extends: " if extended_by else ""
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name) or name in RESERVED:
        raise InputError(
            f"{where}{name!r} cannot name a registration. Give the name of a file in "
            f"{layout.PREREG}, with no folder, and none of: {', '.join(sorted(RESERVED))}."
        )
    for path in (layout.plan_file(name), layout.BUNDLE / layout.plan_file(name)):
        if path.is_file():
            return path
    hint = suggest(name, registered_names())
    raise InputError(f"{where}there is no {layout.plan_file(name)}. {hint}")


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A JSON merge patch (RFC 7386): mappings merge, lists replace, and null removes."""
    merged = dict(base)
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            inherited = merged.get(key)
            merged[key] = _merge(inherited if isinstance(inherited, dict) else {}, value)
        else:
            merged[key] = value
    return merged
