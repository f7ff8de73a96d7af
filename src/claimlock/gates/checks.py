"""Judging checks, in three-valued logic: a missing value neither passes nor fails."""

import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any

from claimlock.errors import InputError
from claimlock.evidence.findings import Estimate
from claimlock.records import Record, Scalar
from claimlock.registration.schema import Check, Plan

_COMPARE = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
    "equals": operator.eq,
}


class Judgement(Record):
    """A check, with the value that it met."""

    name: str
    holds: bool | None
    value: Scalar = None
    limits: dict[str, bool | float | str] = {}
    #: The value and the rule in words.
    text: str
    parts: tuple[Judgement, ...] = ()


def judge(check: Check, estimates: Mapping[str, Estimate], plan: Plan) -> Judgement:
    if check.estimate is None:
        parts = judge_all(check.all or check.any, estimates, plan)
        holds = all_hold(parts) if check.all else _any_holds(parts)
        name = check.name or ("all of" if check.all else "any of")
        text = explain(parts, holds)
        return Judgement(name=name, holds=holds, text=_titled(check, text), parts=parts)

    estimate = estimates.get(check.estimate, Estimate(value=None))
    subject, value = check.estimate, estimate.value
    if check.bound:
        subject = f"the {check.bound} bound of {subject}"
        value = estimate.ci[check.bound == "upper"] if estimate.ci else None
    limits = {op: plan.threshold(limit) for op, limit in check.limits.items()}
    if value is None:
        holds = None
        text = f"{subject} was not measured" + (f" ({estimate.note})" if estimate.note else "")
    else:
        if isinstance(value, str) and limits.keys() != {"equals"}:
            raise InputError(f"The estimate {subject} is a word, so check it with 'equals'.")
        holds = all(_compare(op, value, limit) for op, limit in limits.items())
        text = f"{subject} is {show_apart(value, limits.values())}"
        if not (holds and "equals" in limits):
            text += f", {'which is' if holds else 'but must be'} {describe(limits)}"
    name = check.name or subject
    return Judgement(name=name, holds=holds, value=value, limits=limits, text=_titled(check, text))


def judge_all(
    checks: Iterable[Check], estimates: Mapping[str, Estimate], plan: Plan
) -> tuple[Judgement, ...]:
    return tuple(judge(check, estimates, plan) for check in checks)


def all_hold(judgements: Iterable[Judgement]) -> bool | None:
    results = {judgement.holds for judgement in judgements}
    return False if False in results else None if None in results else True


def explain(judgements: Iterable[Judgement], holds: bool | None) -> str:
    """The checks that decided a result, in words."""
    return "; ".join(judgement.text for judgement in judgements if judgement.holds is holds)


def describe(limits: Mapping[str, Scalar]) -> str:
    words = (
        show(limit) if op == "equals" else f"{op.replace('_', ' ')} {show(limit)}"
        for op, limit in limits.items()
    )
    return " and ".join(words)


def show(value: Scalar) -> str:
    """A value as the claim board prints it."""
    if value is None:
        return "n/a"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 0.1 else f"{round(value, 4):.12g}"
    return str(value)


def show_apart(value: Scalar, limits: Iterable[Scalar]) -> str:
    """With more digits where rounding would make a value look like a limit that it is not."""
    alike = (limit for limit in limits if show(limit) == show(value))
    differs = any(not _compare("equals", value, limit) for limit in alike)
    return f"{value:.12g}" if differs and isinstance(value, float) else show(value)


def _compare(op: str, value: Any, limit: Any) -> bool:
    # 0.35 - 0.30 is just under 0.05 in floating point, and must still be "at least 0.05".
    numbers = isinstance(value, float) and isinstance(limit, int | float)
    if numbers and math.isclose(value, limit, rel_tol=1e-12):
        value = limit
    return bool(_COMPARE[op](value, limit))


def _any_holds(judgements: Iterable[Judgement]) -> bool | None:
    results = {judgement.holds for judgement in judgements}
    return True if True in results else None if None in results else False


def _titled(check: Check, text: str) -> str:
    return f"{check.name} ({text})" if check.name else text
