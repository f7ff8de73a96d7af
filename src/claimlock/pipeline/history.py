"""Every verdict that a registration has had. It lives in the store, and is only ever added to."""

from claimlock import layout
from claimlock.chain import Link, read_chain
from claimlock.gates.board import Board, ClaimResult, EarlierVerdict, Verdict
from claimlock.pipeline.experiment import Experiment


class Entry(Link):
    """The start of work under a version of a frozen plan, or a set of verdicts."""

    registration_sha256: str
    #: The last entry of the freeze record; None for a draft.
    freeze: str | None
    code_sha256: str = ""
    evidence: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()


def read_history(name: str) -> list[Entry]:
    return read_chain(layout.history_file(name), Entry)


def record_start(experiment: Experiment) -> str | None:
    """Note that work began under a freeze, so that the freeze record cannot later go unmissed."""
    if not experiment.versions:
        return None
    entry = _entry(experiment)
    known = next((e for e in read_history(experiment.name) if e.freeze == entry.freeze), None)
    return (known or entry.append_to(layout.history_file(experiment.name))).sha256


def record_verdicts(experiment: Experiment, board: Board) -> str:
    """Append the board's verdicts, unless they repeat the last ones. Returns the entry's hash."""
    fields = set(Verdict.model_fields)
    entry = _entry(experiment).model_copy(
        update={
            "code_sha256": board.code_sha256,
            "evidence": tuple(sorted({h for claim in board.claims for h in claim.evidence})),
            "verdicts": tuple(Verdict(**c.model_dump(include=fields)) for c in board.claims),
        }
    )
    link = set(Link.model_fields)
    for last in read_history(experiment.name)[-1:]:
        if last.model_dump(exclude=link) == entry.model_dump(exclude=link):
            return last.sha256
    return entry.append_to(layout.history_file(experiment.name)).sha256


def with_earlier_verdicts(board: Board) -> Board:
    """Set beside each claim the different verdicts that it has had since the freeze."""
    frozen = [entry for entry in read_history(board.registration) if entry.freeze]
    claims = [*board.claims, *_withdrawn(board, frozen)]
    return board.model_copy(update={"claims": tuple(_with_earlier(c, frozen) for c in claims)})


def _with_earlier(claim: ClaimResult, entries: list[Entry]) -> ClaimResult:
    earlier: dict[tuple[str, str | None], EarlierVerdict] = {}
    for entry in entries:
        for verdict in entry.verdicts:
            if verdict.id == claim.id and verdict.status != "pending":
                origin = entry.model_dump(include={"time", "registration_sha256", "code_sha256"})
                first = EarlierVerdict(**verdict.model_dump(), **origin)
                earlier.setdefault((verdict.status, verdict.outcome), first)
    earlier.pop((claim.status, claim.outcome), None)
    return claim.model_copy(update={"earlier": tuple(earlier.values())})


def _withdrawn(board: Board, entries: list[Entry]) -> list[ClaimResult]:
    """An amendment that drops a claim must not also drop its verdict from the board."""
    judged = {v.id for entry in entries for v in entry.verdicts if v.outcome}
    return [
        ClaimResult(
            id=name,
            status="not_evaluable",
            outcome=None,
            reason="Withdrawn by an amendment after it had a verdict.",
            statement="(withdrawn)",
            tier="out_of_scope",
        )
        for name in sorted(judged - {claim.id for claim in board.claims})
    ]


def _entry(experiment: Experiment) -> Entry:
    freeze = experiment.versions[-1].sha256 if experiment.versions else None
    return Entry(registration_sha256=experiment.registration.sha256, freeze=freeze)
