"""The cell, which is the smallest unit of measurement, and what measuring one may use."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field
lazy import numpy as np
lazy import pandas as pd

from claimlock import layout
from claimlock.evidence.sources import Model, Source, sources_in
from claimlock.records import SCALAR_TYPES, Record, Scalar, digest

Precision = Literal["float32", "bfloat16", "auto"]

#: What measuring a cell gives: tables by name, stored as Parquet, and other files as bytes.
#: The main table is called "rows".
type Measured = Mapping[str, pd.DataFrame | bytes]


class Cell(Record):
    """Everything that determines one measurement. A study subclasses it and adds fields.

    The measuring function sees cells and never the design, so it cannot depend on anything that
    the key leaves out. Models and data files enter the key by their content.
    """

    #: `module:function`, with the signature `(cells, bench) -> Iterator[(cell, Measured)]`.
    #: Its cells have one model and one precision.
    #: A leading dot starts from the package that holds the cell's class.
    measure: ClassVar[str]

    #: Columns added to the cell's rows when they are read. They are no part of its identity.
    labels: dict[str, Scalar] = Field(default={}, exclude=True)

    @property
    def job(self) -> str:
        """Cells with the same job run in one process: by default, those of one model."""
        models = [source for source in sources_in(self).values() if isinstance(source, Model)]
        return models[0].name if models else "cells"

    @property
    def cost(self) -> float:
        """Tokens pushed through the whole model, for estimates of time. Roughly right is enough."""
        return 1.0

    def identity(self, pins: Mapping[str, str]) -> dict[str, Any]:
        """Its fields as JSON, with each source replaced by its digest."""
        identity: dict[str, Any] = _by_content(self, self.model_dump(mode="json"), pins)
        return identity


class CellRef(Record):
    """A stored cell as the input of a later one, such as a checkpoint."""

    key: str
    sha256: str

    def file(self, name: str) -> Path:
        return cell_folder(self.key) / name


@dataclass
class Bench:
    """The machine that a job runs on. None of it may change a result beyond rounding."""

    device: str = "auto"
    threads: int = 1
    batch_tokens: int | None = None
    #: Stored with each cell that is written from now on: the device and precision, say.
    provenance: dict[str, Scalar] = field(default_factory=dict)

    @classmethod
    def whole_machine(cls) -> Bench:
        """For commands that run outside the workflow."""
        has_affinity = hasattr(os, "sched_getaffinity")
        return cls(threads=len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1)


def cell_folder(key: str) -> Path:
    return Path(f"{layout.STORE}/cells/{key[:2]}/{key}")  # one parse: audits call this often


def rng_for(*identity: Scalar) -> np.random.Generator:
    """A random stream that depends on these values alone, never on order, batch or process."""
    return np.random.default_rng(int(digest(identity), 16))


def _by_content(value: object, dumped: Any, pins: Mapping[str, str]) -> Any:
    if type(value) in SCALAR_TYPES:
        return dumped
    if isinstance(value, Source):
        return pins[value.id]
    if isinstance(value, BaseModel):
        return {k: _by_content(getattr(value, k), v, pins) for k, v in dumped.items()}
    if isinstance(value, Mapping):
        pairs = zip(value.values(), dumped.items(), strict=True)
        return {k: _by_content(item, v, pins) for item, (k, v) in pairs}
    if isinstance(value, list | tuple):
        return [_by_content(item, v, pins) for item, v in zip(value, dumped, strict=True)]
    return dumped
