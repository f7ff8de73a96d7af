"""From attempts to named estimates: `CONDITION.solve_rate`, `CONTRAST.gain` and the like."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Estimates, Findings, Trivial
from claimlock.study import Inputs

from .contrasts import Grid, Values, explained
from .design import UNIFORM, Design
from .outcomes import Arm, Outcomes, attempt_table

_SHARE = (0, 1)


def choose_penalty(inputs: Inputs[Design]) -> Findings:
    """The penalty that solves the most tuning problems over all seeds; of equals, the smallest."""
    rows = inputs.table("tune")
    if rows.empty:
        return Findings()
    curve = rows.groupby("root_penalty", as_index=False)[["solved", "expansions"]].mean()
    best = curve.root_penalty.iloc[curve.solved.argmax()]
    return Findings({"tuned_penalty": float(best)}, tables={"penalties": curve})


def analyze(inputs: Inputs[Design]) -> Findings:
    design, rows = inputs.design, attempt_table(inputs)
    if rows.empty:
        return Findings()
    outcomes = Outcomes.of(rows)
    grid, arms = outcomes.grid, outcomes.arms
    estimates = _soundness(inputs, rows)
    for (model, condition), arm in arms.items():
        estimates |= _named(model, condition, _performance(arm, grid))
        if condition in design.conditions:
            estimates |= _named(model, condition, _behaviour(arm, grid))
    for model in dict.fromkeys(model for model, _ in arms):
        for name, (treated, control) in design.contrasts.items():
            if {(model, treated), (model, control)} <= arms.keys():
                contrast = _contrast(arms[model, treated], arms[model, control], grid, design)
                estimates |= _named(model, name, contrast)
    for (model, condition), arm in arms.items():
        if model and (main := arms.get(("", condition))):
            behind = grid.mean(main["solved"] - arm["solved"])
            estimates |= _named(model, condition, {"behind_main": behind})
    return Findings(estimates, {"attempts": rows}, trivial=tuple(_trivial(outcomes, design)))


def by_seed(values: Values) -> Values:
    """The mean of each seed that has any."""
    means: Values = np.nanmean(values[~np.isnan(values).all(axis=1)], axis=1)
    return means


def _named(model: str, subject: str, estimates: Estimates) -> Estimates:
    prefix = f"{model}.{subject}" if model else subject
    return {f"{prefix}.{name}": value for name, value in estimates.items()}


def _soundness(inputs: Inputs[Design], rows: pd.DataFrame) -> Estimates:
    """Whether the networks learned and the search can be trusted. Imported rows cannot say."""
    design, trained = inputs.design, inputs.table("train")
    if trained.empty:
        return {}
    main = (trained.policy == design.heads[0]) & (trained.checkpoint == str(design.checkpoints[0]))
    steps = [inputs.table(step) for step in ("train", "survey", "tune", "search")]
    return {
        "validation.solve_rate": trained.solve_rate[main].mean(),
        "solutions.unverified": int((rows.solved & ~rows.verified).sum()),
        "timeouts": sum(int(table.timed_out.sum()) for table in steps if not table.empty),
    }


def _performance(arm: Arm, grid: Grid) -> Estimates:
    return {
        "attempts": int((~np.isnan(arm["solved"])).sum()),
        "solved": int(np.nansum(arm["solved"])),
        "solve_rate": grid.mean(arm["solved"], _SHARE),
        "expansions": grid.mean(arm["expansions"], (0, np.inf)),
    }


def _behaviour(arm: Arm, grid: Grid) -> Estimates:
    """The rescue analysis: first choices, and early access against success."""
    solved, access = arm["solved"], arm["early_access"]
    shares = ("root_first", "root_first_penalised", "site_changed", "op_changed")
    return {
        **{name: grid.mean(arm[name], _SHARE) for name in shares},
        "unsolved": int(np.nansum(1 - solved)),
        "solved_with_access": int(np.nansum(access * solved)),
        "unsolved_with_access": int(np.nansum(access * (1 - solved))),
        "access_gap": grid.gap(access, solved),
        "cancel_gap": grid.gap(arm["early_cancel"], solved),
        # A solution that ends inside the window has early access by necessity.
        "solved_within_window": int(np.nansum(arm["within_window"] * solved)),
        "access_gain_within_distance": grid.gap_within_distance(solved, access),
        "explained_by_distance": grid.explained_by_distance(solved),
        "explained_by_access": explained(solved, (access == 1).astype(np.intp)),
    }


def _contrast(treated: Arm, control: Arm, grid: Grid, design: Design) -> Estimates:
    gain = treated["solved"] - control["solved"]
    seeds = by_seed(gain).round(12) >= design.min_gain
    return {
        "gain": grid.mean(gain),
        "replicated": seeds.mean() if len(seeds) else None,
        "expansions_saved": grid.mean(
            control["expansions"] - treated["expansions"], (-np.inf, np.inf)
        ),
    }


def _trivial(outcomes: Outcomes, design: Design) -> Iterator[Trivial]:
    rates = {c: float(np.nanmean(a["solved"])) for (m, c), a in outcomes.arms.items() if not m}
    rescued = design.contrasts[design.rescue][0]
    rivals = [(name, UNIFORM + name, "a uniform policy") for name in design.conditions]
    for name, control in design.breadth_first.items():
        actions = "all" if control.actions == "all" else "the non-root"
        rivals.append((rescued, name, f"breadth-first search over {actions} actions"))
    for condition, rival, strategy in rivals:
        if {condition, rival} <= rates.keys():
            yield Trivial(
                measure=f"solve rate ({condition})",
                strategy=strategy,
                score=rates[rival],
                model=design.heads[0],
                model_score=rates[condition],
            )
