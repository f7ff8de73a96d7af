"""Assembling a claim board, from the store or from tables made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

lazy import pandas as pd

from claimlock.evidence.cell import CellRef
from claimlock.evidence.findings import Findings, Table
from claimlock.evidence.kept import kept_for
from claimlock.gates.adjudicate import Case
from claimlock.gates.board import Board, PlanEvent, StepEvidence
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.results import Results
from claimlock.records import Scalar, digest
from claimlock.study import Analyze, Inputs, Measure, Tables


def stored_board(results: Results) -> Board:
    experiment = results.experiment
    evidence = [item.summary(step) for step, item in results.evidence.items()]
    kept = {
        entry.sha256: entry
        for item in results.evidence.values()
        if {cell.code for cell in item.request.cells} - set(item.request.code.values())
        for code in item.request.code.values()
        for entry in kept_for(code)
    }
    board = _board(experiment, results.inputs(None), evidence, foreign=False)
    code = digest(experiment.analysis_code())
    return board.model_copy(update={"kept": tuple(kept.values()), "code_sha256": code})


def foreign_board(experiment: Experiment, tables: Tables) -> Board:
    """The real analysis and gates on imported or simulated tables. Nothing is written."""
    given = {step: _Given(by_name) for step, by_name in tables.items()}
    findings: dict[str, Findings] = {}
    for step in experiment.steps:
        if isinstance(step, Analyze):
            visible = {earlier.name for earlier in experiment.before(step.name)}
            inputs = Inputs(
                experiment.design,
                {name: item for name, item in given.items() if name in visible},
                {name: item for name, item in findings.items() if name in visible},
            )
            findings[step.name] = experiment.study.function(step.function)(inputs)
    return _board(experiment, Inputs(experiment.design, given, findings), [], foreign=True)


@dataclass(frozen=True)
class _Given:
    tables: Mapping[str, Table]
    complete = True

    def table(self, name: str) -> pd.DataFrame:
        return self.tables.get(name, pd.DataFrame())

    def cells(self) -> list[tuple[CellRef, dict[str, Scalar]]]:
        return []


def _board(
    experiment: Experiment, inputs: Inputs[Any], evidence: Sequence[StepEvidence], *, foreign: bool
) -> Board:
    plan, estimates = experiment.plan, inputs.estimates
    versions = [] if foreign else experiment.versions
    lineage = {
        step.name: [s.name for s in (*experiment.before(step.name), step) if isinstance(s, Measure)]
        for step in experiment.steps
        if isinstance(step, Measure)
    }
    origins: dict[str, list[str]] = {}
    for analysis, findings in inputs.findings.items():
        read = [step.name for step in experiment.before(analysis) if isinstance(step, Measure)]
        origins |= dict.fromkeys(findings.estimates, read)
    case = Case(plan, estimates, evidence, lineage, versions, foreign, origins)
    event_fields = set(PlanEvent.model_fields)
    return Board(
        registration=experiment.name,
        registration_sha256=experiment.registration.sha256,
        study=plan.study,
        question=plan.question.strip(),
        claims=case.claims(),
        estimates={name: estimate.value for name, estimate in estimates.items()},
        intervals={name: estimate.ci for name, estimate in estimates.items() if estimate.ci},
        gates=case.gates(),
        trivial=tuple(
            row for findings in inputs.findings.values() for row in findings.measured_trivial
        ),
        evidence=tuple(evidence),
        freeze=tuple(PlanEvent(**version.model_dump(include=event_fields)) for version in versions),
    )
