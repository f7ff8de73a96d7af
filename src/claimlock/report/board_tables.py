"""The tables that every study gets, made from its claim board."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from claimlock.evidence.findings import Trivial
from claimlock.gates.calibration import Calibration
from claimlock.gates.checks import show
from claimlock.pipeline.results import Results
from claimlock.report import calibration as calibration_report
from claimlock.report import criteria, wording
from claimlock.report.boards import Current
from claimlock.report.exhibits import TableExhibit
from claimlock.study import Measure


def _table(
    name: str,
    title: str,
    caption: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    searchable: bool = False,
) -> TableExhibit:
    frame = pd.DataFrame(list(rows), columns=list(columns))
    return TableExhibit(name, title, caption, frame, searchable=searchable)


def verdict_tables(current: Current) -> Iterator[TableExhibit]:
    board = current.board
    yield _table(
        "claims",
        "Claims",
        "Only an adjudicated claim is confirmatory. Intervals are 95%.",
        ("Claim", "Statement", "Status and outcome", "Estimate", "Reason"),
        (
            (c.id, wording.sentence(c.statement), wording.standing(c), wording.effect(c), c.reason)
            for c in current.claims
        ),
    )
    yield _table(
        "gates",
        "Gates",
        "A gate is open only if all its criteria are met.",
        ("Gate", "Criterion", "Value", "Required", "Result"),
        (
            (f"{gate.id} ({wording.gate_state(gate).lower()})", *_criterion(row))
            for gate in board.gates
            for row in criteria.rows(gate.checks)
        ),
    )
    yield _table(
        "checks",
        "Checks",
        "The registered checks of each claim.",
        ("Claim", "Check", "Value", "Required", "Result"),
        (
            (c.id, *_criterion(row))
            for c in current.claims
            for row in criteria.claim_rows(current, c)
        ),
    )
    yield _table(
        "resolution",
        "Resolved and unresolved",
        "What each open claim needs.",
        ("Claim", "Status and outcome", "What would resolve it"),
        (
            (c.id, wording.standing(c), wording.resolution(current, c) or "Resolved.")
            for c in current.claims
        ),
    )
    yield _table(
        "baselines",
        "Trivial baselines",
        "What a shortcut, a shuffle or an uninformed search scores. Higher is better.",
        ("Measure", "Model", "Model's score", "Trivial strategy", "Its score", "Warning"),
        (
            (t.measure, t.model, t.model_score, t.strategy, t.score, _warning(t))
            for t in sorted(board.trivial, key=lambda row: not row.matches_model)
        ),
    )
    yield _table(
        "statements",
        "What may be said",
        "The statements that the board allows, and those that it does not.",
        ("Claim", "Allowed", "Statement"),
        [(s.id, True, s.text) for s in wording.allowed(current)]
        + [(s.id, False, s.text) for s in wording.disallowed(current)],
    )


def record_tables(current: Current) -> Iterator[TableExhibit]:
    board = current.board
    yield _table(
        "amendments",
        "Freeze and amendments",
        "Each version of the plan, and the steps that had evidence at that time.",
        ("Time", "Event", "Changes", "Evidence seen", "Plan"),
        (
            (
                event.time,
                f"Amended: {wording.sentence(event.why)}" if event.why else "Frozen.",
                "; ".join(map(str, event.changes)) or None,
                ", ".join(event.seen_steps) or "none",
                event.registration_sha256,
            )
            for event in board.freeze
        ),
    )
    yield _table(
        "kept",
        "Evidence kept across a change of code",
        "Changes to measuring code that the author declared harmless.",
        ("Time", "Module", "Why", "Code before", "Code after"),
        ((k.time, k.module, wording.sentence(k.why), k.before, k.after) for k in board.kept),
    )
    yield _table(
        "execution",
        "Execution",
        "The cells that each measuring step asked for, and those that it has.",
        ("Step", "Planned", "Measured", "Missing", "Skipped because"),
        ((e.step, e.cells, e.cells - e.missing, e.missing, e.skipped) for e in board.evidence),
    )


def evidence_tables(current: Current, results: Results) -> Iterator[TableExhibit]:
    """The way down from a number: estimate, measuring step, manifest, cell."""
    board, experiment = current.board, results.experiment
    rests_on = {
        name: ", ".join(s.name for s in experiment.before(step) if isinstance(s, Measure))
        for step, findings in results.findings.items()
        for name in findings.estimates
    }
    yield _table(
        "estimates",
        "Estimates",
        "Every estimate, with the measuring steps that its analysis could read.",
        ("Estimate", "Value", "95% interval", "Steps"),
        (
            (name, value, board.intervals.get(name), rests_on.get(name))
            for name, value in board.estimates.items()
        ),
        searchable=True,
    )
    yield _table(
        "manifests",
        "Manifests",
        "Each lists the hashes of the cells of one job.",
        ("Step", "File", "SHA-256"),
        ((e.step, path, sha256) for e in board.evidence for path, sha256 in e.manifests.items()),
    )
    yield _table(
        "cells",
        "Cells",
        "Each cell's item-level evidence is under results/store/cells, by its key.",
        ("Step", "Labels", "Key", "SHA-256"),
        (
            (step, ", ".join(f"{k}: {show(v)}" for k, v in labels.items()), cell.key, cell.sha256)
            for step, evidence in results.evidence.items()
            for cell, labels in evidence.cells()
        ),
        searchable=True,
    )


def calibration_table(calibration: Calibration) -> TableExhibit:
    return _table(
        "calibration",
        "False-pass rate and power",
        calibration_report.method(calibration),
        ("Of", "Check", *calibration_report.columns(calibration), "Warning"),
        (
            (
                f"{row.kind} {row.id}",
                _indented(calibration_report.table_label(row), row.depth) if row.check else "All",
                *map(calibration_report.rate_text, row.rates),
                calibration_report.flag_text(row),
            )
            for row in calibration.rows
        ),
    )


def _criterion(row: criteria.Criterion) -> tuple[str, ...]:
    return _indented(row.name, row.depth), row.value, row.rule, row.result


def _warning(row: Trivial) -> str:
    return "" if not row.matches_model else "beats it" if row.score > row.model_score else "ties"


def _indented(text: str, depth: int) -> str:
    return "· " * depth + text
