"""Feeding simulated evidence through a registration's real analysis and gates."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

lazy from scipy.stats import binomtest

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence.cell import rng_for
from claimlock.evidence.code import code_digest
from claimlock.gates.board import Board
from claimlock.gates.calibration import Calibrated, Calibration, Rate, flag_for
from claimlock.gates.checks import Judgement, describe
from claimlock.gates.roles import Role, roles
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.verdicts import foreign_board
from claimlock.records import Scalar, digest, to_json, write_whole
from claimlock.registration.schema import Plan

#: The null gets this many runs for each one at a planted effect, since a small rate needs more.
NULL_SHARE = 3
#: The runs at each planted effect that no limit on time cuts short.
FEWEST_RUNS = 5


@dataclass(frozen=True)
class _Trial:
    """What one run made of a claim, gate or check."""

    kind: Literal["claim", "gate"]
    id: str
    passed: bool | None
    outcome: str | None = None
    check: Judgement | None = None
    depth: int = 0
    role: Role = "test"


def calibration_file(experiment: Experiment) -> Path:
    """Its name hashes the plan and the code, so it never goes out of date."""
    modules = [*experiment.modules(experiment.study.simulate), __name__]
    code = experiment.analysis_code() | {module: code_digest(module) for module in modules}
    key = digest([experiment.registration.sha256, code])[:16]
    return layout.RESULTS / experiment.name / "calibration" / f"{key}.json"


def stored_calibration(experiment: Experiment) -> Calibration | None:
    path = calibration_file(experiment)
    return Calibration.read(path) if path.exists() else None


def store(experiment: Experiment, calibration: Calibration) -> None:
    """Keep it for the report, in place of those of earlier plans and code."""
    path = calibration_file(experiment)
    write_whole(path, to_json(calibration))
    for other in set(path.parent.glob(f"{'[0-9a-f]' * len(path.stem)}.json")) - {path}:
        other.unlink()


def calibrate(
    experiment: Experiment,
    *,
    seconds: float,
    runs: int | None = None,
    most_runs: int = 200,
    effects: Sequence[float] = (),
) -> Calibration:
    """Simulate `runs` studies at each effect, or as many as fit in `seconds` of processor time.

    A run's randomness depends on its effect and number alone. So a faster machine adds runs and
    changes none, and naming the number of runs repeats a calibration exactly.
    """
    study = experiment.study
    planted = sorted({float(effect) for effect in effects or study.effects if effect}, key=abs)
    if study.simulate is None or not planted:
        raise InputError(
            f"The study '{experiment.plan.study}' cannot be calibrated: its STUDY needs "
            "'simulate', and 'effects' other than 0."
        )
    simulate = study.function(study.simulate)
    trials: dict[float, list[list[_Trial]]] = defaultdict(list)
    deadline = time.process_time() + seconds
    for done in range(runs or most_runs):
        if runs is None and done >= FEWEST_RUNS and time.process_time() > deadline:
            break
        for effect in (*[0.0] * NULL_SHARE, *planted):
            rng = rng_for("calibration", effect, len(trials[effect]))
            board = foreign_board(experiment, simulate(experiment.design, effect, rng))
            trials[effect].append(list(_trials(board, experiment.plan)))

    # Every board of one plan lists the same claims, gates and checks in the same order.
    rows = (
        _summary({effect: [run[row] for run in found] for effect, found in trials.items()})
        for row in range(len(trials[0.0][0]))
    )
    return Calibration(
        registration=experiment.name,
        registration_sha256=experiment.registration.sha256,
        rows=tuple(rows),
    ).sealed()


def _trials(board: Board, plan: Plan) -> Iterator[_Trial]:
    for claim in board.claims:
        if claim.tier != "out_of_scope":
            unmeasured = any(check.holds is None for check in claim.checks)
            passed = None if unmeasured and claim.outcome is None else claim.supported
            yield _Trial("claim", claim.id, passed, claim.outcome or claim.status)
            for role, check in zip(roles(plan.claims[claim.id]), claim.checks, strict=True):
                yield from _checks("claim", claim.id, [check], role)
    for gate in board.gates:
        yield _Trial("gate", gate.id, gate.open)
        yield from _checks("gate", gate.id, gate.checks, "test")


def _checks(
    kind: Literal["claim", "gate"],
    name: str,
    checks: Iterable[Judgement],
    role: Role,
    depth: int = 1,
) -> Iterator[_Trial]:
    for check in checks:
        yield _Trial(kind, name, check.holds, check=check, depth=depth, role=role)
        yield from _checks(kind, name, check.parts, role, depth + 1)


def _summary(trials: dict[float, list[_Trial]]) -> Calibrated:
    first = trials[0.0][0]
    rates = tuple(_rate(effect, found) for effect, found in trials.items())
    values = (trial.check.value for found in trials.values() for trial in found if trial.check)
    return Calibrated(
        kind=first.kind,
        id=first.id,
        check=first.check.name if first.check else None,
        depth=first.depth,
        role=first.role,
        rule=describe(first.check.limits) if first.check else "",
        seen=_span(values),
        rates=rates,
        flag=flag_for(rates, whole=first.check is None),
    )


def _rate(effect: float, trials: Sequence[_Trial]) -> Rate:
    passes = sum(trial.passed is True for trial in trials)
    interval = binomtest(passes, len(trials)).proportion_ci(method="exact")
    return Rate(
        effect=effect,
        runs=len(trials),
        passes=passes,
        undecided=sum(trial.passed is None for trial in trials),
        ci=(interval.low, interval.high),
        outcomes=dict(Counter(trial.outcome for trial in trials if trial.outcome).most_common()),
    )


def _span(values: Iterable[Scalar]) -> tuple[float, float] | None:
    numbers = [v for v in values if isinstance(v, int | float) and not isinstance(v, bool)]
    return (min(numbers), max(numbers)) if numbers else None
