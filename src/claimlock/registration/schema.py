"""What a registration says, apart from its study's own design."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, StringConstraints, model_validator

from claimlock.errors import suggest
from claimlock.records import Record

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]

#: A number, or the path of one in the design (`design.min_effect`), so that it is written once.
Threshold = FiniteFloat | Annotated[str, StringConstraints(pattern=r"^design\.")]
COMPARISONS = ("above", "at_least", "below", "at_most", "equals")


class Check(Record):
    """Either limits on one named estimate, or a group of checks."""

    name: str | None = None
    estimate: str | None = None
    bound: Literal["lower", "upper"] | None = None
    above: Threshold | None = None
    at_least: Threshold | None = None
    below: Threshold | None = None
    at_most: Threshold | None = None
    equals: bool | FiniteFloat | str | None = None
    all: tuple[Check, ...] = ()
    any: tuple[Check, ...] = ()

    @property
    def limits(self) -> dict[str, bool | float | str]:
        return {op: getattr(self, op) for op in COMPARISONS if getattr(self, op) is not None}

    def leaves(self) -> Iterator[Check]:
        if self.estimate:
            yield self
        for check in self.all + self.any:
            yield from check.leaves()

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if sum(map(bool, (self.estimate, self.all, self.any))) != 1:
            raise ValueError("a check needs exactly one of 'estimate', 'all' and 'any'")
        if bool(self.estimate) != bool(self.limits):
            raise ValueError(f"'estimate' goes together with one of: {', '.join(COMPARISONS)}")
        if self.bound and not self.estimate:
            raise ValueError("'bound' goes together with 'estimate'")
        return self


class Band(Record):
    """A named outcome. The first band whose checks all hold is the claim's outcome."""

    name: str
    checks: tuple[Check, ...] = ()
    supports: bool = False


class Claim(Record):
    statement: str
    tier: Literal["confirmatory", "exploratory"]
    #: The estimate shown as the claim's effect.
    estimate: str | None = None
    checks: tuple[Check, ...] = ()
    #: Where `checks` hold and these do not, the outcome is `imprecise_pass`.
    precise_if: tuple[Check, ...] = ()
    bands: tuple[Band, ...] = ()
    #: Where these do not hold, the data cannot speak to the claim.
    informative_if: tuple[Check, ...] = ()
    requires: tuple[Name, ...] = ()
    #: The measuring steps that the claim rests on; all of them if left out.
    evidence: tuple[Name, ...] = ()
    #: Wording that asserts the claim, which a manuscript may use only if it is supported.
    phrases: tuple[str, ...] = ()

    @property
    def all_checks(self) -> tuple[Check, ...]:
        banded = tuple(check for band in self.bands for check in band.checks)
        return self.informative_if + self.checks + self.precise_if + banded

    @model_validator(mode="after")
    def _always_has_an_outcome(self) -> Self:
        if bool(self.checks) == bool(self.bands):
            raise ValueError("a claim needs either 'checks' or 'bands'")
        if self.bands and (self.bands[-1].checks or not all(b.checks for b in self.bands[:-1])):
            raise ValueError("the last band, and only the last, has no checks: it takes the rest")
        if self.bands and self.precise_if:
            raise ValueError("'precise_if' goes with 'checks'; give the imprecise case a band")
        return self


class Gate(Record):
    """A gate or stop rule. It is open only if all its checks hold."""

    statement: str
    checks: tuple[Check, ...] = Field(min_length=1)
    #: The measuring steps that wait behind it.
    blocks: tuple[Name, ...] = ()
    otherwise: Literal["skip", "exploratory"] = "skip"


class OutOfScope(Record):
    """Something that the design cannot show, whatever its results."""

    statement: str
    why: str
    phrases: tuple[str, ...] = ()


class Plan(Record):
    """A registration's file, with `extends` resolved."""

    format: Literal[1] = 1
    question: str
    study: Name
    design: dict[str, Any]
    claims: dict[Name, Claim] = Field(min_length=1)
    gates: dict[Name, Gate] = {}
    out_of_scope: dict[Name, OutOfScope] = {}
    evidence_epoch: int = Field(default=0, ge=0)

    def threshold(self, limit: bool | float | str) -> bool | float | str:
        """A check's limit, looked up in the design if it names a field there."""
        if not (isinstance(limit, str) and limit.startswith("design.")):
            return limit
        value: Any = self.design
        for key in limit.split(".")[1:]:
            value = value.get(key) if isinstance(value, dict) else None
        if not isinstance(value, int | float):
            raise ValueError(f"'{limit}' does not name a number in the design")
        return value

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if twice := self.claims.keys() & self.out_of_scope.keys():
            raise ValueError(f"'{min(twice)}' is both a claim and out of scope")
        checks = [check for gate in self.gates.values() for check in gate.checks]
        for name, claim in self.claims.items():
            checks += claim.all_checks
            for gate in set(claim.requires) - self.gates.keys():
                hint = suggest(gate, self.gates)
                raise ValueError(f"claims.{name}.requires: no gate is called '{gate}'. {hint}")
        for leaf in (leaf for check in checks for leaf in check.leaves()):
            for limit in leaf.limits.values():
                self.threshold(limit)
        return self
