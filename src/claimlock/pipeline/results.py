"""Reading what earlier steps wrote under results/NAME."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from claimlock import layout
from claimlock.evidence import store
from claimlock.evidence.cell import CellRef
from claimlock.evidence.findings import Estimate, Findings, Trivial
from claimlock.evidence.request import Manifest, Request
from claimlock.evidence.sources import Pin
from claimlock.gates.board import StepEvidence
from claimlock.pipeline.experiment import Experiment
from claimlock.records import Scalar, Stored, file_sha256
from claimlock.study import Inputs, Measure, Step

if TYPE_CHECKING:
    import pandas as pd


class Sources(Stored):
    """sources.json."""

    pins: dict[str, Pin]


class StoredFindings(Stored):
    """findings.json. Its tables are Parquet files beside it."""

    estimates: dict[str, Estimate]
    trivial: tuple[Trivial, ...]
    documents: dict[str, Any]
    tables: dict[str, str]


@dataclass
class StoredEvidence:
    """The cells of a request that the store holds."""

    request: Request
    #: The hash of each of those cells, by key.
    hashes: dict[str, str]
    manifests: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, name: str, step: str) -> "StoredEvidence":
        request = Request.read(layout.request_file(name, step))
        paths = [layout.manifest_file(name, step, job.id) for job in request.jobs]
        hashes = {key: h for path in paths for key, h in Manifest.read(path).cells.items() if h}
        return cls(request, hashes, paths)

    @cached_property
    def keys(self) -> set[str]:
        return {cell.key for cell in self.request.cells}

    @property
    def complete(self) -> bool:
        return self.keys <= self.hashes.keys()

    def table(self, name: str) -> "pd.DataFrame":
        return store.read_rows(((ref.key, labels) for ref, labels in self.cells()), name)

    def cells(self) -> list[tuple[CellRef, dict[str, Scalar]]]:
        stored = (cell for cell in self.request.cells if cell.key in self.hashes)
        return [(CellRef(key=c.key, sha256=self.hashes[c.key]), c.labels) for c in stored]

    def summary(self, step: str) -> StepEvidence:
        return StepEvidence(
            step=step,
            cells=len(self.keys),
            missing=len(self.keys - self.hashes.keys()),
            skipped=self.request.skipped,
            manifests={path.as_posix(): file_sha256(path) for path in self.manifests},
        )


@dataclass
class Results:
    """The results of some steps of an experiment."""

    experiment: Experiment
    evidence: dict[str, StoredEvidence] = field(default_factory=dict)
    findings: dict[str, Findings] = field(default_factory=dict)
    #: The files that they were read from.
    files: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, experiment: Experiment, steps: Iterable[Step]) -> "Results":
        name, results = experiment.name, cls(experiment)
        for step in steps:
            if isinstance(step, Measure):
                results.evidence[step.name] = evidence = StoredEvidence.read(name, step.name)
                results.files += [layout.request_file(name, step.name), *evidence.manifests]
            else:
                results.findings[step.name] = _read_findings(name, step.name)
                results.files.append(layout.findings_file(name, step.name))
        return results

    def inputs(self, step: str | None) -> Inputs[Any]:
        """What a step may see of them. With None, all of them."""
        visible = {earlier.name for earlier in self.experiment.before(step)}
        return Inputs(
            self.experiment.design,
            {name: item for name, item in self.evidence.items() if name in visible},
            {name: item for name, item in self.findings.items() if name in visible},
        )


def _read_findings(name: str, step: str) -> Findings:
    import pandas as pd  # the workflow imports this module on every run, and reads no tables

    stored = StoredFindings.read(layout.findings_file(name, step))
    tables = {
        table: pd.read_parquet(layout.table_file(name, step, table)) for table in stored.tables
    }
    return Findings(stored.estimates, tables, stored.documents, stored.trivial)
