"""Whether a claim's plan came before its results."""

from collections.abc import Collection, Sequence

from claimlock.registration.freeze import Version
from claimlock.registration.schema import Plan


def lost_standing(
    name: str, plan: Plan, versions: Sequence[Version], steps: Collection[str]
) -> str | None:
    """Why a claim that rests on these measuring steps is not confirmatory, or None if it is."""
    if plan.claims[name].tier == "exploratory":
        return "it was registered as exploratory"
    if not versions:
        return "the plan is a draft"
    frozen, *amendments = versions
    if set(frozen.seen_steps) & set(steps):
        return "its evidence existed before the plan was frozen"
    for amendment in amendments:
        fields = [c.field for c in amendment.changes if _depends_on(name, plan, c.field)]
        seen = set(amendment.seen_steps) & set(steps) or amendment.seen_outcomes.get(name)
        if fields and seen:
            return f"{fields[0]} was amended after its results existed"
    return None


def _depends_on(name: str, plan: Plan, field: str) -> bool:
    """Every claim depends on the whole design; none on the question or another claim's rules."""
    section = field.partition(".")[0]
    if field in ("claims", "gates"):
        return section == "claims" or bool(plan.claims[name].requires)
    if section == "claims":
        return f"{field}.".startswith(f"claims.{name}.")
    if section == "gates":
        return any(f"{field}.".startswith(f"gates.{gate}.") for gate in plan.claims[name].requires)
    return section not in ("question", "out_of_scope")
