"""Judged checks as rows of a table, and the ones that decided a claim."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from claimlock.gates.board import ClaimResult
from claimlock.gates.checks import Judgement, describe, show_apart
from claimlock.gates.roles import Role, roles
from claimlock.report.boards import Current

_ROLES = {
    "guard": "To be informative: {}",
    "test": "{}",
    "precision": "To be precise: {}",
    "supporting_band": "For the outcome “{}”",
    "other_band": "For the outcome “{}”",
}


@dataclass(frozen=True)
class Criterion:
    name: str
    depth: int
    value: str
    rule: str
    holds: bool | None

    @property
    def result(self) -> str:
        return {True: "met", False: "not met", None: "not measured"}[self.holds]


def rows(checks: Iterable[Judgement], depth: int = 0) -> Iterator[Criterion]:
    for check in checks:
        yield Criterion(check.name, depth, check_value(check), describe(check.limits), check.holds)
        yield from rows(check.parts, depth + 1)


def claim_rows(current: Current, claim: ClaimResult) -> Iterator[Criterion]:
    """As `rows`, with the part that each check plays in the claim."""
    pairs = zip(roles(current.plan.claims[claim.id]), claim.checks, strict=False)
    return rows(check.model_copy(update={"name": named(check.name, role)}) for role, check in pairs)


def named(name: str, role: Role) -> str:
    return _ROLES[role].format(name)


def guards(current: Current, claim: ClaimResult) -> Sequence[Judgement]:
    return claim.checks[: len(current.plan.claims[claim.id].informative_if)]


def decisive(current: Current, claim: ClaimResult) -> Sequence[Judgement]:
    """The checks behind a claim's outcome, or behind its lack of one."""
    plan, guarding = current.plan.claims[claim.id], guards(current, claim)
    own = claim.checks[len(guarding) :]
    if claim.outcome is None:
        return [c for c in guarding if not c.holds] or [c for c in own if c.holds is None]
    if not plan.bands:
        return own[: len(plan.checks)] if claim.outcome == "fail" else own
    if reached := next((band for band in own if band.holds), None):
        passed_over = [] if claim.supported else list(_leaves(own[:1], False))
        return [*reached.parts, *passed_over[:1]]
    return list(_leaves(own[:1], False))


def check_value(check: Judgement) -> str:
    if check.parts:
        return f"{sum(part.holds is True for part in check.parts)} of {len(check.parts)}"
    return "" if check.value is None else show_apart(check.value, check.limits.values())


def _leaves(checks: Iterable[Judgement], holds: bool | None) -> Iterator[Judgement]:
    for check in checks:
        if check.holds is holds:
            yield from _leaves(check.parts, holds) if check.parts else [check]


def gist(checks: Sequence[Judgement]) -> str:
    """One check that stands for them all: the first that is not met, or else the first."""
    for check in _leaves(checks, False):
        return f"{check.name}: {check_value(check)}, but had to be {describe(check.limits)}"
    for check in _leaves(checks, None):
        return f"{check.name}: not measured"
    return next((f"{check.name}: {check_value(check)}" for check in _leaves(checks, True)), "")


def needs(checks: Iterable[Judgement]) -> str:
    return "; ".join(_need(check) for check in checks if not check.holds)


def _need(check: Judgement) -> str:
    if check.parts:
        return f"{check.name} ({needs(check.parts)})"
    now = "not measured" if check.value is None else f"now {check_value(check)}"
    return f"{check.name}, {describe(check.limits)} ({now})"
