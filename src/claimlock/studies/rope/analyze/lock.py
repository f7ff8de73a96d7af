"""The long-offset lock, and Option A's memo: which far distances the models can do at all."""

from itertools import takewhile

import pandas as pd

from claimlock.evidence.findings import Findings, Trivial
from claimlock.records import Scalar, digest
from claimlock.study import Inputs

from ..decisions import Lock
from ..design import Design
from .floor import shortcuts


def lock(inputs: Inputs[Design]) -> Findings:
    design, rows = inputs.design, inputs.table("sweep")
    estimates: dict[str, Scalar] = {"models": len(design.models)}
    if rows.empty:
        return Findings(estimates)
    by_model = feasibility(rows[rows.panel == "offsets"], design)
    by_task = by_model.groupby(["span", "task"]).passes.mean() >= design.sweep.min_pass_rate
    offsets, tasks = sorted(design.sweep.offsets), design.tasks_of("long")
    feasible = {o: {t: bool(by_task.get((o, t), False)) for t in tasks} for o in offsets}

    def prefix(active: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(takewhile(lambda offset: all(feasible[offset][t] for t in active), offsets))

    recall = tuple(task for task in tasks if design.tasks[task].family == "recall")
    may_fall_back = design.sweep.policy == "retrieval_fallback" and 0 < len(recall) < len(tasks)
    falls_back = may_fall_back and len(prefix(tasks)) < design.sweep.min_offsets
    active = recall if falls_back else tasks
    selected = prefix(active)
    decided = Lock(
        status="ok" if len(selected) >= design.sweep.min_offsets else "failed",
        source_run_id=digest(sorted(cell.key for cell, _ in inputs.cells("sweep"))),
        threshold=design.floor.threshold,
        min_pass_rate=design.sweep.min_pass_rate,
        long_task_policy=design.sweep.policy,
        lock_resolution_mode="retrieval_only_fallback" if falls_back else "strict_two_task",
        candidate_order=tuple(offsets),
        task_feasible_by_offset=feasible,
        selected_long_offsets=selected,
        fallback_spans=selected[:1],
        active_long_tasks=active,
        effective_models=tuple(sorted(by_model.model.unique())),
    )
    estimates["lock.offsets"] = len(selected)
    if selected:
        estimates["lock.span_overlap"] = _overlaps_the_short_tasks(decided, design)
    # Behind a failed lock there are no other baselines to set the shortcuts beside.
    trivial = () if decided.status == "ok" else _sweep_shortcuts(inputs, offsets[0])
    return Findings(estimates, {"feasibility": by_model}, {"long_offset_lock": decided}, trivial)


def option_a(inputs: Inputs[Design]) -> Findings:
    design, rows = inputs.design, inputs.table("extended_sweep")
    if rows.empty or not design.option_a:
        return Findings()
    by_model = feasibility(rows, design)
    reach = by_model.span.where(by_model.passes).groupby([by_model.model, by_model.task]).max()
    viable, far = bool((reach >= design.option_a.viable_from).any()), design.option_a.viable_from
    memo = {
        "format": 1,
        "decision": f"viable_ge_{far}" if viable else f"not_viable_ge_{far}",
        "recommendation": (
            f"A model can do a long task at {far} or beyond. Register a new study to use that."
            if viable
            else f"No model can do a long task at {far} or beyond. Use larger models or cued tasks."
        ),
        "lock_changed": False,
        "farthest_feasible_offset": reach.rename("offset").reset_index().to_dict("records"),
    }
    return Findings({"option_a.viable": viable}, {"feasibility": by_model}, {"option_a_memo": memo})


def feasibility(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """For each model, task and span: the accuracy, and whether enough seeds reach the floor."""
    keys = ["model", "task", "span"]
    seeds = rows.groupby([*keys, "seed"], as_index=False).agg(accuracy=("accuracy", "mean"))
    seeds["reaches"] = seeds.accuracy.round(12) >= design.floor.threshold
    table = seeds.groupby(keys, as_index=False).agg(
        accuracy=("accuracy", "mean"),
        lowest=("accuracy", "min"),
        highest=("accuracy", "max"),
        pass_rate=("reaches", "mean"),
    )
    return table.assign(passes=table.pass_rate >= design.sweep.min_pass_rate)


def _overlaps_the_short_tasks(decided: Lock, design: Design) -> bool:
    short = (design.tasks[name] for name in design.tasks_of("short"))
    farthest = max(task.reach(span)[1] for task in short for span in task.spans)
    nearest = decided.selected_long_offsets[0]
    return any(design.tasks[t].reach(nearest)[0] <= farthest for t in decided.active_long_tasks)


def _sweep_shortcuts(inputs: Inputs[Design], offset: int) -> tuple[Trivial, ...]:
    rows, cells = inputs.table("sweep"), inputs.table("sweep", "cell")
    if cells.empty:
        return ()
    return shortcuts(*(t[(t.panel == "offsets") & (t.span == offset)] for t in (rows, cells)))
