"""Where an experiment stands: what is done, what is stale and why, and how much remains."""

from typing import Literal

from claimlock import layout
from claimlock.gates.board import Board
from claimlock.pipeline.audit import audit
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.survey import recorded_survey, survey
from claimlock.records import Record


class StepStatus(Record):
    step: str
    cells: int
    remaining: int
    #: False where the count is an upper bound, or unknown, until earlier steps have run.
    exact: bool
    skipped: str | None


class Status(Record):
    registration: str
    frozen: bool
    state: Literal["up to date", "unfinished", "stale", "broken"]
    reasons: tuple[str, ...]
    steps: tuple[StepStatus, ...] = ()
    #: The last claims.json, unless it cannot be trusted.
    board: Board | None = None


def status_of(experiment: Experiment) -> Status:
    name, problems = experiment.name, audit(experiment)
    frozen = layout.freeze_file(name).exists()
    if broken := tuple(dict.fromkeys(p.message for p in problems if p.kind == "broken")):
        return Status(registration=name, frozen=frozen, state="broken", reasons=broken)

    board = Board.read(path) if (path := layout.claims_file(name)).exists() else None
    surveyed = recorded_survey(experiment) if board and not problems else survey(experiment)
    return Status(
        registration=name,
        frozen=frozen,
        state="unfinished" if board is None else "stale" if problems else "up to date",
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
        board=board,
    )
