"""The small picture beside a claim: its estimate and interval, against its thresholds."""

from dataclasses import dataclass

from claimlock.gates.board import ClaimResult
from claimlock.gates.checks import show
from claimlock.report.boards import Current


@dataclass(frozen=True)
class Ruler:
    """Positions from 0 to 100."""

    estimate: float
    low: float
    high: float
    zero: float
    #: Each threshold's label, by position.
    thresholds: dict[float, str]


def ruler(current: Current, claim: ClaimResult) -> Ruler | None:
    """None unless the claim has an outcome, and a numeric estimate that some check limits."""
    registered, value = current.plan.claims[claim.id], claim.estimate
    leaves = (leaf for check in registered.all_checks for leaf in check.leaves())
    limits = [
        float(current.plan.threshold(limit))
        for leaf in leaves
        if leaf.estimate == registered.estimate
        for op, limit in leaf.limits.items()
        if op != "equals"
    ]
    if not (limits and claim.outcome) or isinstance(value, bool | str | None):
        return None
    low, high = claim.ci or (value, value)
    start, end = min(0, value, low, *limits), max(0, value, high, *limits)

    def place(number: float) -> float:
        return round(8 + 84 * (number - start) / (end - start or 1), 1)

    thresholds: dict[float, str] = {}
    for limit in dict.fromkeys(limits):
        crowded = any(abs(place(limit) - at) < 18 and text for at, text in thresholds.items())
        thresholds.setdefault(place(limit), "" if crowded else show(limit))
    return Ruler(place(value), place(low), place(high), place(0), thresholds)
