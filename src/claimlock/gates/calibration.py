"""How often each claim, gate and check passes on simulated evidence, and which look wrong."""

from typing import Literal

from claimlock.gates.roles import Role
from claimlock.records import Record, Sealed

#: The false-pass rate that a claim or gate should stay under, and the power that it should reach.
ALPHA, POWER = 0.05, 0.8
#: With fewer runs, "never" and "always" mean too little to flag.
_FEWEST_RUNS = 10

Flag = Literal["cannot_pass", "can_hardly_fail", "passes_by_chance", "low_power", "not_simulated"]


class Rate(Record):
    """The runs at one size of effect. A run that could not decide is no pass."""

    effect: float
    runs: int
    passes: int
    undecided: int
    #: Clopper and Pearson's exact 95% interval.
    ci: tuple[float, float]
    #: For a claim, how often it had each outcome.
    outcomes: dict[str, int] = {}

    @property
    def share(self) -> float:
        return self.passes / self.runs


class Calibrated(Record):
    """A claim or gate, or one of its checks."""

    kind: Literal["claim", "gate"]
    id: str
    #: For a check, its name, how deep in groups it lies (from 1), and its limits in words.
    check: str | None = None
    depth: int = 0
    rule: str = ""
    role: Role = "test"
    #: The least and the most that a check's estimate came to, over all runs.
    seen: tuple[float, float] | None = None
    #: The null, then each planted effect from the smallest.
    rates: tuple[Rate, ...]
    flag: Flag | None = None


class Calibration(Sealed):
    registration: str
    registration_sha256: str
    rows: tuple[Calibrated, ...]

    def row(self, kind: str, name: str) -> Calibrated | None:
        """A claim or gate as a whole."""
        return next((r for r in self.rows if (r.kind, r.id, r.check) == (kind, name, None)), None)


def flag_for(rates: tuple[Rate, ...], *, whole: bool) -> Flag | None:
    """What is wrong with these rates, if anything.

    Only a whole claim or gate answers for its error rates: one check of several may pass half of
    the null runs and do no harm.
    """
    null, *planted = rates
    if all(rate.undecided == rate.runs for rate in rates):
        return "not_simulated"
    if all(rate.runs >= _FEWEST_RUNS and not rate.passes for rate in rates):
        return "cannot_pass"
    if null.runs >= _FEWEST_RUNS and all(rate.share >= 1 - ALPHA for rate in rates):
        return "can_hardly_fail"
    if not whole or asserts_the_null(rates):
        return None
    if null.ci[0] > ALPHA:
        return "passes_by_chance"
    return "low_power" if all(rate.ci[1] < POWER for rate in planted) else None


def asserts_the_null(rates: tuple[Rate, ...]) -> bool:
    """Whether the largest effect makes it pass less often, so that a null pass is no error."""
    return rates[-1].ci[1] < rates[0].ci[0]
