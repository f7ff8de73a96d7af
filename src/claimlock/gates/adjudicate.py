"""From a plan and its estimates to a status, an outcome and a reason for every claim."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from claimlock.evidence.findings import Estimate
from claimlock.gates.board import ClaimResult, GateResult, Status, StepEvidence
from claimlock.gates.checks import Judgement, all_hold, explain, judge, judge_all
from claimlock.gates.standing import Footing, gates_of, lost_standing
from claimlock.registration.freeze import Version
from claimlock.registration.schema import Check, Claim, Plan


def judge_gate(name: str, plan: Plan, estimates: Mapping[str, Estimate]) -> GateResult:
    gate = plan.gates[name]
    checks = judge_all(gate.checks, estimates, plan)
    is_open = all_hold(checks)
    state = {True: "is open", False: "failed", None: "could not be measured"}[is_open]
    reason = f"gate '{name}' {state}: {explain(checks, is_open)}"
    return GateResult(id=name, statement=gate.statement, open=is_open, reason=reason, checks=checks)


@dataclass(frozen=True)
class Case:
    """All that bears on a registration's claims."""

    plan: Plan
    estimates: Mapping[str, Estimate]
    evidence: Sequence[StepEvidence]
    #: The measuring steps that lead to each measuring step, itself included.
    lineage: Mapping[str, Sequence[str]]
    versions: Sequence[Version] = ()
    #: Evidence made elsewhere has no standing, and a gate that it cannot speak to does not block.
    foreign: bool = False
    #: The measuring steps that the analysis behind each estimate could read.
    origins: Mapping[str, Collection[str]] = field(default_factory=dict)

    def gates(self) -> tuple[GateResult, ...]:
        unfinished = {item.step for item in self.evidence if item.missing}
        results = []
        for name, gate in self.plan.gates.items():
            result = judge_gate(name, self.plan, self.estimates)
            if unfinished & self._beyond(gate.checks, set()):
                reason = f"{result.reason} (so far: the evidence is incomplete)"
                result = result.model_copy(update={"reason": reason})
            results.append(result)
        return tuple(results)

    def claims(self) -> tuple[ClaimResult, ...]:
        beyond = (
            ClaimResult(
                id=name,
                status="not_evaluable",
                outcome=None,
                reason=f"Out of scope: {item.why}",
                statement=item.statement,
                tier="out_of_scope",
            )
            for name, item in self.plan.out_of_scope.items()
        )
        return (*(self._claim(name) for name in self.plan.claims), *beyond)

    def _claim(self, name: str) -> ClaimResult:
        claim = self.plan.claims[name]
        footing = self._footing(claim)
        evidence = [item for item in self.evidence if item.step in footing.read]
        status, outcome, reason = self._verdict(name, footing, evidence)
        shown = self.estimates.get(claim.estimate or "") if status != "pending" else None
        supporting = {b.name for b in claim.bands if b.supports} if claim.bands else {"pass"}
        return ClaimResult(
            id=name,
            status=status,
            outcome=outcome,
            estimate=shown.value if shown else None,
            ci=shown.ci if shown else None,
            reason=f"{reason}.",
            statement=claim.statement,
            tier=claim.tier,
            supported=outcome in supporting,
            checks=self._judged(claim),
            evidence=tuple(sorted(h for item in evidence for h in item.manifests.values())),
        )

    def _footing(self, claim: Claim) -> Footing:
        """The steps that the claim names, and any that its checks read all the same."""
        own = {step for step in claim.evidence or self.lineage if step in self.lineage}
        banded = [check for band in claim.bands for check in band.checks]
        own |= self._beyond([*claim.checks, *claim.precise_if, *banded], own)
        path = {earlier for step in own for earlier in self.lineage[step]}
        gated = [check for gate in claim.requires for check in self.plan.gates[gate].checks]
        read = path | self._beyond([*claim.informative_if, *gated], path)
        return Footing(frozenset(own), frozenset(path), frozenset(read))

    def _beyond(self, checks: Iterable[Check], steps: set[str]) -> set[str]:
        """The steps behind those estimates in `checks` that cannot have come from `steps`."""
        leaves = (leaf for check in checks for leaf in check.leaves())
        origins = (self.origins.get(leaf.estimate or "", ()) for leaf in leaves)
        return {step for origin in origins if steps.isdisjoint(origin) for step in origin}

    def _verdict(
        self, name: str, footing: Footing, evidence: Sequence[StepEvidence]
    ) -> tuple[Status, str | None, str]:
        claim = self.plan.claims[name]
        if short := next((item for item in evidence if item.missing), None):
            lacks = f"{short.missing} of its {short.cells} cells"
            return "pending", None, f"Step '{short.step}' still lacks {lacks}"

        names = gates_of(name, self.plan, footing)
        gates = [judge_gate(gate, self.plan, self.estimates) for gate in names]
        shut = [g for g in gates if g.open is False or (g.open is None and not self.foreign)]
        if blocking := next((g for g in shut if self.plan.gates[g.id].otherwise == "skip"), None):
            return "not_evaluable", None, f"Blocked, as {blocking.reason}"
        on_path = (item for item in evidence if item.step in footing.path)
        if skipped := next((item.skipped for item in on_path if item.skipped), None):
            return "not_evaluable", None, f"Blocked, as {skipped}"

        guards = judge_all(claim.informative_if, self.estimates, self.plan)
        informative = all_hold(guards)
        if informative is False:
            return "not_evaluable", None, f"Uninformative: {explain(guards, False)}"
        outcome, why = self._outcome(claim)
        if outcome is None or informative is None:
            return "not_evaluable", None, f"No outcome: {explain(guards, None) if outcome else why}"

        if self.foreign:
            lost: str | None = "the evidence was made elsewhere"
        else:
            lost = lost_standing(name, self.plan, self.versions, footing)
        if lost := lost or (shut[0].reason if shut else None):
            return "non_confirmatory", outcome, f"{why}. Not confirmatory, as {lost}"
        return "adjudicated", outcome, why

    def _outcome(self, claim: Claim) -> tuple[str | None, str]:
        passed_over: list[Judgement] = []
        for band in claim.bands:
            checks = judge_all(band.checks, self.estimates, self.plan)
            if (holds := all_hold(checks)) is None:
                return None, explain(checks, None)
            if holds:
                return band.name, explain(checks, True) or explain(passed_over, False)
            passed_over += checks

        checks = judge_all(claim.checks, self.estimates, self.plan)
        if not (holds := all_hold(checks)):
            return None if holds is None else "fail", explain(checks, holds)
        precision = judge_all(claim.precise_if, self.estimates, self.plan)
        if not (precise := all_hold(precision)):
            why = f"{explain(checks, True)}; {explain(precision, precise)}"
            return None if precise is None else "imprecise_pass", why
        return "pass", explain(checks + precision, True)

    def _judged(self, claim: Claim) -> tuple[Judgement, ...]:
        bands = [Check(name=band.name, all=band.checks) for band in claim.bands if band.checks]
        checks = (*claim.informative_if, *claim.checks, *claim.precise_if, *bands)
        return tuple(judge(check, self.estimates, self.plan) for check in checks)
