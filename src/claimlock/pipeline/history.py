"""Every verdict that a registration has had. It is only ever added to.

Nothing could work it out again, so it is kept twice: in the store, and beside the claims. Either
copy restores the other.
"""

from pathlib import Path

from claimlock import layout
from claimlock.chain import WAY_OUT, Link, read_chain
from claimlock.errors import IntegrityError
from claimlock.gates.board import Board, ClaimResult, EarlierVerdict, Verdict
from claimlock.pipeline.experiment import Experiment
from claimlock.records import write_whole


class Entry(Link):
    """The start of work under a version of a frozen plan, or a set of verdicts."""

    registration_sha256: str
    #: The last entry of the freeze record; None for a draft.
    freeze: str | None
    code_sha256: str = ""
    evidence: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()


def history_files(name: str) -> tuple[Path, Path]:
    return layout.history_file(name), layout.document_file(name, "history")


def read_history(name: str) -> list[Entry]:
    return max(_copies(name).values(), key=len)


def lagging_copies(name: str) -> list[Path]:
    """The copy that is missing, or lacks the last entries, if there is one."""
    copies = _copies(name)
    return [path for path, found in copies.items() if len(found) < max(map(len, copies.values()))]


def mend_history(name: str) -> None:
    for lagging in lagging_copies(name):
        (whole,) = set(history_files(name)) - {lagging}
        write_whole(lagging, whole.read_bytes())


def record_start(experiment: Experiment) -> str | None:
    """Note that work began under a freeze, so that the freeze record cannot later go unmissed."""
    mend_history(experiment.name)
    if not experiment.versions:
        return None
    entry = _entry(experiment)
    known = next((e for e in read_history(experiment.name) if e.freeze == entry.freeze), None)
    return known.sha256 if known else _append(experiment.name, entry)


def record_verdicts(experiment: Experiment, board: Board) -> str:
    """Append the board's verdicts, unless they repeat the last ones. Returns the entry's hash."""
    mend_history(experiment.name)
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
    return _append(experiment.name, entry)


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


def _copies(name: str) -> dict[Path, list[Entry]]:
    first, second = files = history_files(name)
    way_out = "Delete it, and the next run restores it from {}."
    copies = {
        path: read_chain(path, Entry, way_out=way_out.format(other) if other.exists() else WAY_OUT)
        for path, other in (files, (second, first))
    }
    if any(a.sha256 != b.sha256 for a, b in zip(*copies.values(), strict=False)):
        raise IntegrityError(f"{first} and {second} tell different histories. {WAY_OUT}")
    return copies


def _append(name: str, entry: Entry) -> str:
    appended = entry.append_to(layout.history_file(name))
    mend_history(name)
    return appended.sha256


def _entry(experiment: Experiment) -> Entry:
    return Entry(registration_sha256=experiment.registration.sha256, freeze=experiment.freeze)
