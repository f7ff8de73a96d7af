"""The claim board: the format of claims.json."""

from typing import Literal

from claimlock.evidence.findings import Trivial
from claimlock.evidence.kept import Kept
from claimlock.gates.checks import Judgement
from claimlock.records import Record, Scalar, Stored
from claimlock.registration.freeze import Change

Status = Literal["adjudicated", "non_confirmatory", "pending", "not_evaluable"]


class Verdict(Record):
    """What the history keeps of a claim."""

    id: str
    status: Status
    outcome: str | None
    estimate: Scalar = None
    ci: tuple[float, float] | None = None
    reason: str


class EarlierVerdict(Verdict):
    """A verdict under the frozen plan that an amendment, new code or new evidence has changed."""

    time: str
    registration_sha256: str
    code_sha256: str


class ClaimResult(Verdict):
    statement: str
    tier: Literal["confirmatory", "exploratory", "out_of_scope"]
    #: Whether the outcome is one that supports the statement, whatever its standing.
    supported: bool = False
    checks: tuple[Judgement, ...] = ()
    #: The SHA-256 of each manifest that the claim rests on.
    evidence: tuple[str, ...] = ()
    earlier: tuple[EarlierVerdict, ...] = ()


class GateResult(Record):
    id: str
    statement: str
    #: None where it could not be measured, which blocks as a failure does.
    open: bool | None
    reason: str
    checks: tuple[Judgement, ...]


class PlanEvent(Record):
    """The freeze, or an amendment."""

    sha256: str
    time: str
    registration_sha256: str
    git_commit: str | None
    seen_steps: tuple[str, ...]
    why: str | None
    changes: tuple[Change, ...]


class StepEvidence(Record):
    step: str
    cells: int
    missing: int = 0
    skipped: str | None = None
    #: The SHA-256 of each manifest, by path.
    manifests: dict[str, str] = {}


class Board(Stored):
    registration: str
    registration_sha256: str
    study: str
    question: str
    claims: tuple[ClaimResult, ...]
    estimates: dict[str, Scalar]
    intervals: dict[str, tuple[float, float]]
    gates: tuple[GateResult, ...]
    trivial: tuple[Trivial, ...]
    evidence: tuple[StepEvidence, ...]
    #: Empty for a draft.
    freeze: tuple[PlanEvent, ...]
    kept: tuple[Kept, ...] = ()
    #: The digest of the analysis and gates that reached these verdicts.
    code_sha256: str = ""

    def claim(self, name: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[name]

    def gate(self, name: str) -> GateResult:
        return {gate.id: gate for gate in self.gates}[name]
