"""Where an experiment stands: what is done, what is stale and why, and how much remains."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from claimlock import layout
from claimlock.gates.board import Board
from claimlock.pipeline.audit import CheckedCells, audit
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.forecast import Forecast, Probe, forecast
from claimlock.pipeline.survey import StepSurvey, recorded_survey, survey
from claimlock.records import Record, Scalar


class StepStatus(Record):
    step: str
    cells: int
    remaining: int
    #: False where the count is an upper bound, or unknown, until earlier steps have run.
    exact: bool
    skipped: str | None


class PanelStatus(Record):
    panel: str | None
    cells: int
    remaining: int


class PhaseStatus(Record):
    """The planned cells that carry one `phase` label. One that two panels share counts in both."""

    phase: str | None
    cells: int
    remaining: int
    exact: bool
    panels: tuple[PanelStatus, ...]


class Status(Record):
    registration: str
    frozen: bool
    state: Literal["up to date", "unfinished", "stale", "broken"]
    reasons: tuple[str, ...]
    steps: tuple[StepStatus, ...] = ()
    #: Empty where no cell carries the label `phase` or `panel`.
    phases: tuple[PhaseStatus, ...] = ()
    forecast: Forecast | None = None
    #: The last claims.json, unless it cannot be trusted.
    board: Board | None = None


def status_of(
    experiment: Experiment, cells: CheckedCells | None = None, *, probe: Probe | None = None
) -> Status:
    """With a `probe`, also what the rest will cost. Only the probe `cells` loads a model."""
    name, problems = experiment.name, audit(experiment, cells)
    frozen = layout.freeze_file(name).exists()
    if broken := tuple(dict.fromkeys(p.message for p in problems if p.kind == "broken")):
        return Status(registration=name, frozen=frozen, state="broken", reasons=broken)

    board = Board.read(path) if (path := layout.claims_file(name)).exists() else None
    surveyed = recorded_survey(experiment) if board and not problems else survey(experiment)
    stale = board is not None and any(problem.kind != "incomplete" for problem in problems)
    return Status(
        registration=name,
        frozen=frozen,
        state="stale" if stale else "unfinished" if problems or not board else "up to date",
        reasons=tuple(dict.fromkeys(problem.message for problem in problems)),
        steps=tuple(
            StepStatus(
                step=item.step,
                cells=item.cells,
                remaining=item.cells - item.stored,
                exact=item.exact,
                skipped=item.evidence.request.skipped,
            )
            for item in surveyed
        ),
        phases=_phases(surveyed),
        forecast=forecast(experiment, surveyed, probe) if probe else None,
        board=board,
    )


def _phases(surveyed: Sequence[StepSurvey]) -> tuple[PhaseStatus, ...]:
    planned: Counter[tuple[str | None, str | None]] = Counter()
    remaining: Counter[tuple[str | None, str | None]] = Counter()
    inexact = set()
    for item in surveyed:
        for cell in item.evidence.request.cells:
            group = _text(cell.labels.get("phase")), _text(cell.labels.get("panel"))
            if group != (None, None):
                planned[group] += 1
                remaining[group] += cell.key not in item.evidence.hashes
                if not item.exact:
                    inexact.add(group[0])

    panels: dict[str | None, list[PanelStatus]] = {}
    for (phase, panel), cells in planned.items():
        row = PanelStatus(panel=panel, cells=cells, remaining=remaining[phase, panel])
        panels.setdefault(phase, []).append(row)
    return tuple(
        PhaseStatus(
            phase=phase,
            cells=sum(row.cells for row in rows),
            remaining=sum(row.remaining for row in rows),
            exact=phase not in inexact,
            panels=tuple(rows),
        )
        for phase, rows in panels.items()
    )


def _text(label: Scalar) -> str | None:
    return None if label is None else str(label)
