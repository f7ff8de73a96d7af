"""The freeze record: a hash chain of a plan's frozen version and each amendment to it."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any

from claimlock import layout
from claimlock.chain import Link, read_chain
from claimlock.errors import IntegrityError
from claimlock.records import Record
from claimlock.registration.loading import Registration


class Change(Record):
    field: str
    before: Any
    after: Any

    def __str__(self) -> str:
        before, after = (
            "(absent)" if value is None else json.dumps(value, ensure_ascii=False)
            for value in (self.before, self.after)
        )
        return f"{self.field}: {before} -> {after}"


class Version(Link):
    """The plan as frozen or as amended."""

    registration_sha256: str
    plan: dict[str, Any]
    #: The digest of each model and data file.
    sources: dict[str, str]
    git_commit: str | None
    #: The measuring steps that had evidence at this time, and the verdicts that had been reached.
    seen_steps: tuple[str, ...]
    seen_outcomes: dict[str, str | None] = {}
    why: str | None = None
    changes: tuple[Change, ...] = ()


def read_versions(name: str) -> list[Version]:
    """The frozen version, then each amendment. A draft has none."""
    return read_chain(layout.freeze_file(name), Version)


def changes_since(
    version: Version, registration: Registration, sources: dict[str, str]
) -> tuple[Change, ...]:
    """What differs from `version`. A source that the plan gained or lost shows in the design."""
    pinned = {name: version.sources[name] for name in sources if name in version.sources}
    return (
        *_differences(version.plan, registration.content, ""),
        *_differences(pinned, {name: sources[name] for name in pinned}, "sources"),
    )


def require_unchanged(
    version: Version, registration: Registration, sources: dict[str, str]
) -> None:
    if changes := changes_since(version, registration, sources):
        listed = "".join(f"\n  {change}" for change in changes)
        raise IntegrityError(
            f"{registration.files[0]} is frozen, and has changed since:{listed}\n"
            f"Undo the change, or record it: claimlock amend {registration.name} --why '...'"
        )


def git_commit() -> str | None:
    try:
        command = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None


def _differences(before: Any, after: Any, path: str) -> Iterator[Change]:
    prefix = f"{path}." if path else ""
    if isinstance(before, dict) and isinstance(after, dict) and not _null_moved(before, after):
        for key in sorted(before.keys() | after.keys()):
            yield from _differences(before.get(key), after.get(key), prefix + key)
    elif _are_records(before) and _are_records(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(pair[0], pair[1], f"{prefix}{index}")
    elif json.dumps(before, sort_keys=True) != json.dumps(after, sort_keys=True):
        yield Change(field=path, before=before, after=after)


def _null_moved(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Inside a list, a null differs from a key left out, which takes its default."""
    return any((before | after)[key] is None for key in before.keys() ^ after.keys())


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
