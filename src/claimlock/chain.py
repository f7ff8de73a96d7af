"""Append-only files in which each entry holds the hash of the one before it."""

import json
from pathlib import Path
from typing import Self

from pydantic import Field

from claimlock.records import Sealed, altered, now, to_json, write_whole

WAY_OUT = "Restore it from version control or a backup."


class Link(Sealed):
    """One entry of a chain."""

    time: str = Field(default_factory=now)
    previous: str | None = None

    def append_to(self, path: Path) -> Self:
        entries = json.loads(path.read_bytes()) if path.exists() else []
        previous = entries[-1]["sha256"] if entries else None
        link = self.model_copy(update={"previous": previous}).sealed()
        write_whole(path, to_json([*entries, link]))
        return link


def read_chain[L: Link](path: Path, kind: type[L], *, way_out: str = WAY_OUT) -> list[L]:
    """Every entry, oldest first, or none where the file does not exist."""
    if not path.exists():
        return []
    try:
        entries = json.loads(path.read_bytes())
        if not isinstance(entries, list) or not entries:
            raise ValueError("it holds no entries")
        links = [kind.unseal(entry) for entry in entries]
        if [link.previous for link in links] != [None, *(link.sha256 for link in links[:-1])]:
            raise ValueError("an entry is missing or out of order")
    except ValueError as error:
        raise altered(path, error, way_out) from error
    return links
