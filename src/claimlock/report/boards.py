"""The claim board that holds today, which for an unfinished or outdated run is all pending."""

from dataclasses import dataclass

from claimlock.errors import IntegrityError
from claimlock.gates.board import Board, ClaimResult, PlanEvent, StepEvidence
from claimlock.pipeline.audit import audit
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.status import Status, status_of
from claimlock.registration.schema import Plan


@dataclass(frozen=True)
class Current:
    """A board, and the plan that it was judged by."""

    plan: Plan
    board: Board
    #: Whether the board is the one in claims.json.
    judged: bool
    #: Why it is not, or what a run would bring up to date.
    notices: tuple[str, ...] = ()

    @property
    def claims(self) -> list[ClaimResult]:
        return [claim for claim in self.board.claims if claim.tier != "out_of_scope"]


def current_board(experiment: Experiment) -> Current:
    """Raises `IntegrityError` if a result was altered."""
    status = status_of(experiment)
    if status.state == "broken":
        raise IntegrityError("\n".join(status.reasons))
    board, rerun = status.board, f"To bring it up to date: claimlock run {experiment.name}"
    if board is None:
        why = "The run has not reached its verdicts."
    elif status.reasons and (stale := [p for p in audit(experiment) if p.kind == "stale"]):
        why = f"Its last verdicts are out of date: {stale[0].message}"
    else:
        notices = (*status.reasons[:3], rerun) if status.reasons else ()
        return Current(experiment.plan, board, judged=True, notices=notices)
    return Current(experiment.plan, _pending(experiment, status, why), False, (why, rerun))


def _pending(experiment: Experiment, status: Status, why: str) -> Board:
    plan, event_fields = experiment.plan, set(PlanEvent.model_fields)
    claims = (
        ClaimResult(
            id=name, status="pending", outcome=None, reason=why, statement=c.statement, tier=c.tier
        )
        for name, c in plan.claims.items()
    )
    return Board(
        registration=experiment.name,
        registration_sha256=experiment.registration.sha256,
        study=plan.study,
        question=plan.question.strip(),
        claims=tuple(claims),
        estimates={},
        intervals={},
        gates=(),
        trivial=(),
        evidence=tuple(
            StepEvidence(step=s.step, cells=s.cells, missing=s.remaining, skipped=s.skipped)
            for s in status.steps
        ),
        freeze=tuple(PlanEvent(**v.model_dump(include=event_fields)) for v in experiment.versions),
    )
