"""Which cells each measuring step needs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from claimlock.evidence.cell import Cell
from claimlock.records import Scalar
from claimlock.study import Inputs

from .cells import Attempts, Generated, Problem, Search, Supplied, Survey, Trained, Weights
from .design import UNIFORM, Design
from .families import split_draws

#: Trajectories in one job. Each job pays a few seconds to start.
_JOB_SIZE = 8


class _Arm(NamedTuple):
    """A policy, and the searches that it runs on every trajectory."""

    policy: Weights | int
    conditions: dict[str, Search]
    labels: dict[str, Scalar]
    trace: bool = False


def problems(inputs: Inputs[Design]) -> Iterator[Cell]:
    seconds, given = inputs.design.seconds, inputs.design.problems
    splits = split_draws(**given.model_dump(exclude={"test", "test_file"}))
    for split, draws in (splits | {"test": splits["test"][: given.test]}).items():
        if split == "test" and given.test_file:
            yield Supplied(seconds=seconds, file=given.test_file, labels={"split": split})
        elif draws:
            yield Generated(seconds=seconds, draws=tuple(draws), labels={"split": split})


def survey(inputs: Inputs[Design]) -> Iterator[Survey]:
    design = inputs.design
    for split in ("tuning", "test"):
        for labels, starts in _trajectories(inputs, split):
            yield Survey(
                seconds=design.seconds,
                problems=starts,
                rounds=design.search.rounds,
                budget=design.survey_budget,
                controls=design.breadth_first if split == "test" else {},
                labels=labels,
            )


def train(inputs: Inputs[Design]) -> Iterator[Trained]:
    design = inputs.design
    splits = {labels["split"]: ref for ref, labels in inputs.cells("problems")}
    if not {"train", "validation"} <= splits.keys():
        return
    for head in design.heads:
        for seed in design.seeds:
            yield Trained(
                seconds=design.seconds,
                head=head,
                seed=seed,
                training=design.training,
                keep=design.checkpoints,
                train_rows=splits["train"],
                validation_rows=splits["validation"],
                validation_search=design.search,
                labels={"job": head, "policy": head, "seed": seed},
            )


def tune(inputs: Inputs[Design]) -> Iterator[Attempts]:
    design = inputs.design
    conditions = {
        f"{penalty:g}": design.search.model_copy(update={"root_penalty": penalty})
        for penalty in design.penalties
    }
    models = [model for model in _models(inputs) if _is_main(model[0], design)]
    return _attempts(inputs, "tuning", [_Arm(w, conditions, labels) for w, labels in models])


def search(inputs: Inputs[Design]) -> Iterator[Attempts]:
    design = inputs.design
    chosen = inputs.estimates.get("tuned_penalty")
    if design.tunes and chosen is None:
        return iter(())
    penalty = float(chosen.value or 0) if chosen else 0.0
    conditions, arms = design.conditions.items(), []
    for weights, labels in _models(inputs):
        is_main = _is_main(weights, design)
        searches = {name: c.search(penalty) for name, c in conditions if is_main or c.every_model}
        arms.append(_Arm(weights, searches, labels, is_main and labels["seed"] == design.seeds[0]))
    searches = {UNIFORM + name: c.search(penalty) for name, c in conditions if c.uniform}
    for seed in design.seeds:
        arms.append(_Arm(seed, searches, {"policy": "uniform", "checkpoint": "", "seed": seed}))
    return _attempts(inputs, "test", [arm for arm in arms if arm.conditions])


def _attempts(inputs: Inputs[Design], split: str, arms: list[_Arm]) -> Iterator[Attempts]:
    surveys = {(of["split"], of["trajectory"]): ref for ref, of in inputs.cells("survey")}
    for place, starts in _trajectories(inputs, split):
        if ref := surveys.get((split, place["trajectory"])):
            for arm in arms:
                yield Attempts(
                    seconds=inputs.design.seconds,
                    policy=arm.policy,
                    problems=starts,
                    conditions=arm.conditions,
                    survey=ref,
                    trace=arm.trace,
                    labels=arm.labels | place,
                )


def _trajectories(
    inputs: Inputs[Design], split: str
) -> Iterator[tuple[dict[str, Scalar], tuple[Problem, ...]]]:
    """Each trajectory's labels, which deal it to one of two or more jobs, and its problems."""
    rows = inputs.table("problems")
    if rows.empty:
        return
    groups = rows[(rows.split == split) & (rows.state != rows.goal)].groupby(
        "trajectory", sort=False
    )
    jobs = max(2, math.ceil(len(groups) / _JOB_SIZE))
    for index, (name, group) in enumerate(groups):
        starts = tuple(Problem(state=s, goal=g) for s, g in group[["state", "goal"]].to_numpy())
        yield {"split": split, "trajectory": str(name), "job": f"part{index % jobs + 1}"}, starts


def _models(inputs: Inputs[Design]) -> Iterator[tuple[Weights, dict[str, Scalar]]]:
    for ref, of in inputs.cells("train"):
        for checkpoint in inputs.design.checkpoints:
            weights = Weights.model_validate(
                {"trained": ref, "head": of["policy"], "checkpoint": checkpoint}
            )
            yield (
                weights,
                {"policy": of["policy"], "checkpoint": str(checkpoint), "seed": of["seed"]},
            )


def _is_main(weights: Weights, design: Design) -> bool:
    return (weights.head, weights.checkpoint) == (design.heads[0], design.checkpoints[0])
