"""All that the core knows of a study: its design's schema, and a graph of steps.

Functions are named as `module:function`, relative to the study's package, and imported only when
they run. So the workflow starts quickly, and an analysis never imports torch.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

lazy import pandas as pd

from claimlock.evidence.cell import CellRef
from claimlock.evidence.findings import Estimate, Findings
from claimlock.records import Record, Scalar, plain

#: Evidence that is not in the store, imported or simulated: tables by step, then by name.
type Tables = Mapping[str, Mapping[str, pd.DataFrame]]


@dataclass(frozen=True)
class Step:
    name: str
    function: str
    _: KW_ONLY
    #: The steps whose results it may read, with all that those may read. It can reach no others.
    after: tuple[str, ...] = ()
    #: Whether a design has this step at all.
    when: Callable[[Any], object] = lambda design: True


@dataclass(frozen=True)
class Measure(Step):
    """Expensive. `function(inputs) -> Iterable[Cell]` says which cells the step needs.

    `claimlock status` also calls it before earlier steps have run, to count cells. It should then
    yield the most that the step could need, or nothing if that is unknown.
    """

    _: KW_ONLY
    #: The most cores that one job can use; by default it takes its share of the machine.
    max_threads: int | None = None


@dataclass(frozen=True)
class Analyze(Step):
    """Cheap and pure: `function(inputs) -> Findings`. It runs on incomplete evidence too."""


@dataclass(frozen=True, kw_only=True)
class Study:
    #: The package that holds the modules named below: `__name__`.
    package: str
    design: type[Record]
    #: In an order in which they can run.
    steps: tuple[Step, ...]
    #: `(design) -> None`. Raises `InputError` if the sources do not suit, before any work starts.
    check: str | None = None
    #: `(inputs, board) -> Mapping[str, Record]`: documents to write beside claims.json.
    documents: str | None = None
    #: `(path, design) -> Tables`: evidence made elsewhere, for `claimlock analyze`.
    importer: str | None = None
    #: `(inputs, board) -> Iterable[Exhibit]`: the study's part of the report.
    figures: str | None = None
    #: `(design, effect, rng) -> Tables`, for `claimlock calibrate`. Effect 0 is the null.
    simulate: str | None = None
    #: The sizes of effect to plant.
    effects: tuple[float, ...] = ()

    def module(self, reference: str) -> str:
        return f"{self.package}.{reference.partition(':')[0]}"

    def function(self, reference: str) -> Callable[..., Any]:
        found: Callable[..., Any] = pkgutil.resolve_name(f"{self.package}.{reference}")
        return found


class Evidence(Protocol):
    """What one measuring step produced."""

    @property
    def complete(self) -> bool: ...

    def table(self, name: str) -> pd.DataFrame: ...

    def cells(self) -> list[tuple[CellRef, dict[str, Scalar]]]: ...


@dataclass(frozen=True)
class Inputs[D: Record]:
    """What a step can see: the design, and the results of the steps before it."""

    design: D
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    findings: Mapping[str, Findings] = field(default_factory=dict)

    def table(self, step: str, name: str = "rows") -> pd.DataFrame:
        """A step's table, with each cell's labels as columns. Empty if the step made none."""
        if step in self.evidence:
            return self.evidence[step].table(name)
        return self.findings.get(step, Findings()).tables.get(name, pd.DataFrame())

    def cells(self, step: str) -> list[tuple[CellRef, dict[str, Scalar]]]:
        """A step's stored cells with their labels, for later cells to take as input."""
        return self.evidence[step].cells() if step in self.evidence else []

    def document(self, name: str) -> Any:
        """An earlier step's document as JSON, or None."""
        found = (f.documents[name] for f in self.findings.values() if name in f.documents)
        return plain(next(found, None))

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {
            name: Estimate.of(value)
            for findings in self.findings.values()
            for name, value in findings.estimates.items()
        }
