"""Stored cells that are the same measurement as a planned one, whatever code or epoch made them.

New code gives a cell a new key, but does not make its seed fresh again.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from claimlock.evidence import store
from claimlock.evidence.cell import CellRef
from claimlock.evidence.request import Wanted, measure_reference
from claimlock.evidence.store import CellRecord
from claimlock.records import digest, plain


class Precedents:
    def __init__(self, pins: Mapping[str, str]) -> None:
        self._pins = pins
        self._records = {record.key: record for record in store.every_record()}
        self._likeness: dict[str, str] = {}
        self._alike: dict[str, list[CellRecord]] = defaultdict(list)
        for key in sorted(self._records):
            self._alike[self._likeness_of(key)].append(self._records[key])

    def of(self, wanted: Wanted) -> list[CellRecord]:
        cell = wanted.cell()
        likeness = self._digest(measure_reference(type(cell)), plain(cell.identity(self._pins)))
        return self._alike.get(likeness, [])

    def _likeness_of(self, key: str) -> str:
        if key in self._records and key not in self._likeness:
            identity = self._records[key].identity
            self._likeness[key] = self._digest(identity["measure"], identity["cell"])
        return self._likeness.get(key, key)

    def _digest(self, measure: str, identity: Any) -> str:
        return digest([measure, self._without_keys(identity)])

    def _without_keys(self, value: Any) -> Any:
        """A cell that is built on another is alike if that other is."""
        if isinstance(value, dict):
            if value.keys() == CellRef.model_fields.keys():
                return self._likeness_of(value["key"])
            return {name: self._without_keys(item) for name, item in value.items()}
        return [self._without_keys(item) for item in value] if isinstance(value, list) else value
