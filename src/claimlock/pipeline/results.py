"""Reading what earlier steps wrote under results/NAME."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas as pd

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import CellRef
from claimlock.evidence.code import code_digest
from claimlock.evidence.findings import Estimate, Findings, Table, Trivial
from claimlock.evidence.request import Manifest, Request
from claimlock.evidence.sources import Pin
from claimlock.gates.board import StepEvidence
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.records import REBUILD, Scalar, Stored, digest, file_sha256
from claimlock.study import Inputs, Measure, Step


class Sources(Stored):
    """sources.json."""

    pins: dict[str, Pin]


class StoredFindings(Stored):
    """findings.json. Its tables are Parquet files beside it."""

    #: The digest of the design, sources, code and evidence that they came from.
    basis: str = ""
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
    _tables: dict[str, Table] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def read(cls, name: str, step: str) -> StoredEvidence:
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

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = store.read_rows(self.cells(), name)
        return self._tables[name].copy(deep=False)

    def cells(self) -> list[tuple[CellRef, dict[str, Scalar]]]:
        """A cell that a plan lists twice under the same labels counts once."""
        stored = {(c.key, *c.labels.items()): c for c in self.request.cells if c.key in self.hashes}
        return [(CellRef(key=c.key, sha256=self.hashes[c.key]), c.labels) for c in stored.values()]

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
    def read(cls, experiment: Experiment, steps: Iterable[Step]) -> Results:
        name, results = experiment.name, cls(experiment)
        for step in steps:
            if isinstance(step, Measure):
                results.evidence[step.name] = evidence = StoredEvidence.read(name, step.name)
                results.files += [layout.request_file(name, step.name), *evidence.manifests]
            else:
                results.findings[step.name] = read_findings(name, step.name)
                results.files.append(layout.findings_file(name, step.name))
        return results

    def basis(self, step: Step, pins: Mapping[str, Pin]) -> str:
        """A digest of all that determines the findings of an analysis."""
        experiment = self.experiment
        steps = (*experiment.before(step.name), step)
        modules = experiment.modules(*(s.function for s in steps if not isinstance(s, Measure)))
        evidence = {
            s.name: [(found.hashes.get(c.key), c.labels) for c in found.request.cells]
            for s in steps
            if (found := self.evidence.get(s.name))
        }
        return digest(
            [experiment.plan.design, digests(pins), code_digest("+".join(modules)), evidence]
        )

    def inputs(self, step: str | None) -> Inputs[Any]:
        """What a step may see of them. With None, all of them."""
        visible = {earlier.name for earlier in self.experiment.before(step)}
        return Inputs(
            self.experiment.design,
            {name: item for name, item in self.evidence.items() if name in visible},
            {name: item for name, item in self.findings.items() if name in visible},
        )


def read_findings(name: str, step: str) -> Findings:
    stored = StoredFindings.read(layout.findings_file(name, step))
    files = {key: (layout.table_file(name, step, key), h) for key, h in stored.tables.items()}
    return Findings(stored.estimates, _StoredTables(files), stored.documents, stored.trivial)


@dataclass(eq=False)
class _StoredTables(Mapping[str, Table]):
    """Read only when asked for: most steps want none, and pandas is slow to import."""

    #: Each table's file, and the hash that it had when it was written.
    files: dict[str, tuple[Path, str]]

    def __getitem__(self, table: str) -> pd.DataFrame:
        path, expected = self.files[table]
        if file_sha256(path) != expected:
            raise IntegrityError(f"{path} was edited or cut short. {REBUILD}")
        return pd.read_parquet(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)
