"""How far an experiment has come, worked out from the store without loading or fetching a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from claimlock import layout
from claimlock.evidence import store
from claimlock.evidence.findings import Findings
from claimlock.evidence.precedents import Precedents
from claimlock.evidence.request import Request, Wanted
from claimlock.evidence.sources import Pin
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.planning import plan_cells, why_skipped
from claimlock.pipeline.results import Results, StoredEvidence, StoredFindings, read_findings
from claimlock.study import Measure, Step


@dataclass(frozen=True)
class StepSurvey:
    step: str
    evidence: StoredEvidence
    #: False where earlier steps are unfinished, so that the request is an upper bound or empty.
    exact: bool = True

    @property
    def cells(self) -> int:
        return len(self.evidence.keys)

    @property
    def stored(self) -> int:
        return len(self.evidence.hashes)


def survey(experiment: Experiment, precedents: Precedents | None = None) -> list[StepSurvey]:
    """Walk the steps as a run would, as far as the store allows. Nothing is written.

    With `precedents`, cells from other code stand in for those that the store lacks.
    """
    unknown = {name: Pin(digest=f"unknown:{name}", size=0) for name in experiment.sources}
    pins = unknown | experiment.known_pins()
    results, found = Results(experiment), []
    finished: set[str] = set()
    for position, step in enumerate(experiment.steps):
        exact = finished.issuperset(earlier.name for earlier in experiment.before(step.name))
        if isinstance(step, Measure):
            skipped = why_skipped(step, results) if exact else None
            request = Request(skipped=skipped) if skipped else plan_cells(step, results, pins)
            results.evidence[step.name] = evidence = _in_store(request, precedents)
            found.append(StepSurvey(step.name, evidence, exact))
            if exact and evidence.complete:
                finished.add(step.name)
        elif exact and any(isinstance(later, Measure) for later in experiment.steps[position:]):
            try:
                results.findings[step.name] = _findings(step, results, pins)
                finished.add(step.name)
            except KeyError, AttributeError:
                # Cells from older code may lack a column that today's analysis reads.
                if precedents is None:
                    raise
    return found


def recorded_survey(experiment: Experiment) -> list[StepSurvey]:
    """The same, read from results that are known to be finished and up to date."""
    steps = (step.name for step in experiment.steps if isinstance(step, Measure))
    return [StepSurvey(step, StoredEvidence.read(experiment.name, step)) for step in steps]


def _in_store(request: Request, precedents: Precedents | None) -> StoredEvidence:
    cells: list[Wanted] = []
    hashes = {}
    for cell in request.cells:
        record = store.find(cell.key)
        if record is None and precedents:
            record = next(filter(None, (store.find(old.key) for old in precedents.of(cell))), None)
            cell = cell.model_copy(update={"key": record.key}) if record else cell
        if record:
            hashes[record.key] = record.sha256
        cells.append(cell)
    return StoredEvidence(request.model_copy(update={"cells": tuple(cells)}), hashes)


def _findings(step: Step, results: Results, pins: Mapping[str, Pin]) -> Findings:
    """Those of the last run, if they came from the same design, code and evidence."""
    name = results.experiment.name
    if (path := layout.findings_file(name, step.name)).exists():
        stored = StoredFindings.read(path)
        whole = all(layout.table_file(name, step.name, table).exists() for table in stored.tables)
        if whole and stored.basis == results.basis(step, pins):
            return read_findings(name, step.name)
    findings: Findings = results.experiment.study.function(step.function)(results.inputs(step.name))
    return findings
