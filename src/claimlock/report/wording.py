"""A claim board in plain words. Every format of the report takes its sentences from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from claimlock.gates.board import Board, ClaimResult, EarlierVerdict, GateResult, Verdict
from claimlock.gates.checks import show
from claimlock.report import criteria
from claimlock.report.boards import Current

Tone = Literal["yes", "no", "mixed", "open"]
_OUTCOMES = {"pass": "Supported", "imprecise_pass": "Imprecise pass", "fail": "Not supported"}


@dataclass(frozen=True)
class Statement:
    id: str
    text: str


@dataclass(frozen=True)
class Finding:
    id: str
    verdict: str
    tone: Tone
    text: str


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.endswith((".", "?", "!")) else f"{text}."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def verdict(claim: Verdict) -> str:
    if claim.outcome is None:
        return "Pending" if claim.status == "pending" else "Not evaluable"
    words = claim.outcome.replace("_", " ")
    return _OUTCOMES.get(claim.outcome, words[:1].upper() + words[1:])


def tone(claim: ClaimResult) -> Tone:
    if claim.outcome is None:
        return "open"
    return "yes" if claim.supported else "mixed" if claim.outcome == "imprecise_pass" else "no"


def standing(claim: Verdict) -> str:
    """The status, which is never shown without the outcome."""
    status = claim.status.replace("non_", "non-")
    return f"{status}: {claim.outcome or 'no outcome'}".replace("_", " ")


def caveat(claim: Verdict) -> str:
    """The part of a reason that its checks do not give."""
    if claim.outcome is None:
        return claim.reason
    return "".join(claim.reason.partition("Not confirmatory")[1:])


def interval(ci: tuple[float, float] | None) -> str:
    return f"[{show(ci[0])}, {show(ci[1])}]" if ci else ""


def effect(claim: Verdict) -> str:
    return "" if claim.estimate is None else f"{show(claim.estimate)} {interval(claim.ci)}".strip()


def gate_state(gate: GateResult) -> str:
    return {True: "Open", False: "Failed", None: "Not measured"}[gate.open]


def gate_role(current: Current, gate: GateResult) -> str:
    """What hangs on a gate."""
    plan = current.plan
    claims = ", ".join(name for name, claim in plan.claims.items() if gate.id in claim.requires)
    steps = ", ".join(plan.gates[gate.id].blocks)
    return " ".join(
        f"{title}: {names}."
        for title, names in (("Claims behind it", claims), ("Steps behind it", steps))
        if names
    )


def earlier(claim: ClaimResult, then: EarlierVerdict) -> str:
    return (
        f"On {then.time[:10]}, under plan {then.registration_sha256[:12]} and code "
        f"{then.code_sha256[:12]}, {claim.id} stood as “{standing(then)}”. {then.reason}"
    )


def macros(current: Current) -> Iterator[tuple[str, str]]:
    """What a manuscript can quote, by key. An unfinished number has none, and is an error."""
    board = current.board
    found = {
        "study/question": board.question,
        "study/verdict": headline(current),
        "study/plan": plan_state(board),
        "study/hash": board.registration_sha256[:12],
    }
    for claim in current.claims:
        fields = {
            "statement": claim.statement,
            "verdict": verdict(claim).lower(),
            "status": claim.status,
            "outcome": claim.outcome or "",
            "estimate": "" if claim.estimate is None else show(claim.estimate),
            "interval": interval(claim.ci),
            "reason": claim.reason,
        }
        found |= {f"claim/{claim.id}/{field}": text for field, text in fields.items()}
    found |= {f"gate/{gate.id}": gate_state(gate).lower() for gate in board.gates}
    if not any(step.missing for step in board.evidence):
        found |= {f"value/{k}": show(v) for k, v in board.estimates.items() if v is not None}
        found |= {f"interval/{name}": interval(ci) for name, ci in board.intervals.items()}
    return ((key, text) for key, text in found.items() if text)


def plan_state(board: Board) -> str:
    if not board.freeze:
        return "draft"
    amended = f", {count(len(board.freeze) - 1, 'amendment')}" if board.freeze[1:] else ""
    return f"frozen {board.freeze[0].time[:10]}{amended}"


def score(current: Current) -> str:
    """The verdict of a whole study, in a few words."""
    claims = _main_claims(current)
    if not any(claim.outcome for claim in claims):
        return "Pending" if any(c.status == "pending" for c in claims) else "No verdict"
    return f"{sum(claim.supported for claim in claims)} of {count(len(claims), 'claim')} supported"


def qualifier(current: Current) -> str:
    """What must be said with the score."""
    claims = _main_claims(current)
    undecided = sum(claim.outcome is None for claim in claims)
    weak = sum(claim.status == "non_confirmatory" for claim in claims)
    parts = [f"{undecided} undecided"] if 0 < undecided < len(claims) else []
    if weak:
        parts.append(f"{'' if weak + undecided == len(claims) else f'{weak} '}not confirmatory")
    return ", ".join(parts)


def headline(current: Current) -> str:
    return f"{score(current)} ({qualifier(current)})".removesuffix(" ()")


def highlights(current: Current) -> list[Finding]:
    """Why a study stands as it does: its first claim, and the first that went another way."""
    first, *others = _main_claims(current)
    differing = [claim for claim in others if claim.supported != first.supported]
    stopped = [claim for claim in others if first.outcome and not claim.outcome]
    return [_finding(current, claim) for claim in (first, *(differing + stopped)[:1])]


def why(current: Current) -> str:
    return " ".join(f"{found.verdict}: {found.text}" for found in highlights(current))


def _finding(current: Current, claim: ClaimResult) -> Finding:
    text, word = claim.reason, verdict(claim)
    if claim.status == "not_evaluable" and (shut := shut_gates(current, claim)):
        gate, word = shut[0], "Blocked"
        state = "failed" if gate.open is False else "could not be measured"
        text = f"The gate “{_bare(gate.statement)}” {state} ({criteria.gist(gate.checks)})."
    elif claim.status != "pending":
        because = criteria.gist(criteria.decisive(current, claim))
        text = _bare(claim.statement) + (f" ({because})." if because else ".")
    return Finding(claim.id, word, tone(claim), text)


def shut_gates(current: Current, claim: ClaimResult) -> list[GateResult]:
    """The shut gates that a claim requires, or that stopped a step on its way."""
    required = current.plan.claims[claim.id].requires
    shut = (gate for gate in current.board.gates if not gate.open)
    return [gate for gate in shut if gate.id in required or gate.reason in claim.reason]


def resolution(current: Current, claim: ClaimResult) -> str | None:
    """What an open claim needs, or None if the registered test has settled it."""
    board = current.board
    anew = "a new registration on fresh seeds" if board.freeze else "a revised plan"
    if claim.status == "pending":
        missing = sum(step.missing for step in board.evidence)
        work = f"Measure the {count(missing, 'missing cell')}" if missing else "Finish the run"
        return f"{work}: claimlock run {board.registration}"
    if shut := shut_gates(current, claim):
        return (
            f"Gate {shut[0].id} must open, in {anew}. It needs: {criteria.needs(shut[0].checks)}."
        )
    if claim.status == "not_evaluable":
        needs = criteria.needs(criteria.decisive(current, claim)) or "the steps that were skipped"
        return f"Evidence that can speak to it, in {anew}. It needs: {needs}."
    if claim.tier == "exploratory":
        return "Register it as confirmatory, and test it on fresh seeds."
    if not board.freeze:
        return "Freeze the plan, and run it on fresh seeds."
    if claim.status == "non_confirmatory":
        return f"Test it as it now stands, in {anew}."
    if claim.outcome == "imprecise_pass":
        return f"More evidence, in {anew}. It needs: {criteria.needs(claim.checks)}."
    return None


def allowed(current: Current) -> Iterator[Statement]:
    for claim in current.claims:
        said, size = f"“{_bare(claim.statement)}”", effect(claim) and f" (estimate {effect(claim)})"
        result = {
            "pass": "was supported",
            "fail": "was not supported",
            "imprecise_pass": "met its threshold, but imprecisely",
        }.get(claim.outcome or "", f"came out as “{verdict(claim).lower()}”")
        if claim.outcome is None:
            state = "awaits evidence" if claim.status == "pending" else "could not be evaluated"
            text = f"{said} {state}."
        elif claim.status == "adjudicated":
            text = f"In a preregistered test, {said} {result}{size}."
        else:
            text = f"In an exploratory analysis, {said} {result}{size}."
        yield Statement(claim.id, text)


def disallowed(current: Current) -> Iterator[Statement]:
    for claim in current.claims:
        said = f"“{_bare(claim.statement)}”"
        if claim.outcome is None:
            yield Statement(claim.id, f"{said}, or its opposite: it has no outcome.")
        elif not claim.supported:
            yield Statement(claim.id, f"{said}: its outcome is “{verdict(claim).lower()}”.")
        elif claim.status != "adjudicated":
            yield Statement(claim.id, f"{said} as a confirmed finding: it is not confirmatory.")
    for name, item in current.plan.out_of_scope.items():
        yield Statement(name, f"“{_bare(item.statement)}”: out of scope. {_capital(item.why)}")


def baseline_count(board: Board) -> str:
    matching = sum(row.matches_model for row in board.trivial)
    comparisons = count(len(board.trivial), "comparison")
    return f"A trivial strategy does as well in {matching} of {comparisons}"


def baseline_warning(board: Board) -> str | None:
    if not any(row.matches_model for row in board.trivial):
        return None
    worst = max(board.trivial, key=lambda row: row.score - row.model_score)
    return (
        f"{baseline_count(board)}. On {worst.measure}, {worst.strategy} scores "
        f"{show(worst.score)} and {worst.model} scores {show(worst.model_score)}."
    )


def _main_claims(current: Current) -> list[ClaimResult]:
    return [claim for claim in current.claims if claim.tier == "confirmatory"] or current.claims


def _bare(statement: str) -> str:
    return " ".join(statement.split()).removesuffix(".")


def _capital(text: str) -> str:
    return sentence(text[:1].upper() + text[1:])
