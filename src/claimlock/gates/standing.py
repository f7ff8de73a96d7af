"""Whether a claim's plan came before its results."""

from collections.abc import Sequence
from dataclasses import dataclass

from claimlock.registration.freeze import Version
from claimlock.registration.schema import Plan


@dataclass(frozen=True)
class Footing:
    """The measuring steps behind a claim."""

    #: Those whose results are the claim's own.
    own: frozenset[str]
    #: Those, and every step that leads to them.
    path: frozenset[str]
    #: Those, and the steps that only its gates and guards read.
    read: frozenset[str]


def gates_of(name: str, plan: Plan, footing: Footing) -> list[str]:
    """The gates that a claim requires, then those that stand before its evidence."""
    on_the_way = (key for key, gate in plan.gates.items() if footing.path & set(gate.blocks))
    return list(dict.fromkeys([*plan.claims[name].requires, *on_the_way]))


def lost_standing(
    name: str, plan: Plan, versions: Sequence[Version], footing: Footing
) -> str | None:
    """Why a claim is not confirmatory, or None if it is."""
    if plan.claims[name].tier == "exploratory":
        return "it was registered as exploratory"
    if not versions:
        return "the plan is a draft"
    frozen, *amendments = versions
    if footing.own & set(frozen.seen_steps):
        return "its evidence existed before the plan was frozen"

    # An amendment may take a gate out of the claim's way, so every version has a say.
    plans = [plan, *(Plan.model_validate(version.plan) for version in versions[:-1])]
    gates = {gate for old in plans if name in old.claims for gate in gates_of(name, old, footing)}
    for amendment in amendments:
        seen = set(amendment.seen_steps)
        results_seen = footing.own & seen or amendment.seen_outcomes.get(name)
        for change in amendment.changes:
            if results_seen and _depends_on(name, change.field):
                return f"{change.field} was amended after its results existed"
            if (results_seen or footing.read & seen) and _guards(name, gates, change.field):
                return f"{change.field} was amended after evidence for its gates existed"
    return None


def _depends_on(name: str, field: str) -> bool:
    """Every claim depends on the whole design; none on the question or another claim's rules."""
    section = field.partition(".")[0]
    if section == "claims":
        return _overlap(field, f"claims.{name}")
    return section not in ("question", "out_of_scope", "gates", "format")


def _guards(name: str, gates: set[str], field: str) -> bool:
    in_a_gate = any(_overlap(field, f"gates.{gate}") for gate in gates)
    return in_a_gate or field == f"claims.{name}.requires"


def _overlap(one: str, other: str) -> bool:
    return f"{one}.".startswith(f"{other}.") or other.startswith(f"{one}.")
