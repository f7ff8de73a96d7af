"""Reading a user's JSON Lines file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from claimlock.errors import InputError
from claimlock.evidence.tables import read_text


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: this is not one whole JSON object.")
        yield number, record
