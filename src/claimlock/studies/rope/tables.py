"""The RoPE study's tables. The first of the original's five, the claims, is the report's own."""

from collections.abc import Iterator

import pandas as pd

from claimlock.gates.board import Board, ClaimResult
from claimlock.report.exhibits import TableExhibit
from claimlock.study import Inputs

from .design import Design

_HYPOTHESES = ("H1", "H2", "H3", "H4", "H5")


def main_tables(inputs: Inputs[Design], board: Board) -> Iterator[TableExhibit]:
    yield TableExhibit(
        "execution",
        "Execution counts",
        "Cells by step. The ablations of a floor-limited baseline are pruned before they run.",
        _execution(inputs, board),
    )
    if lock := inputs.document("long_offset_lock"):
        rows = [
            {"offset": int(offset), **tasks, "locked": int(offset) in lock["selected_long_offsets"]}
            for offset, tasks in lock["task_feasible_by_offset"].items()
        ]
        caption = "Whether enough models can do each long task. The lock takes the feasible prefix."
        yield TableExhibit("lock", "The long-offset lock", caption, pd.DataFrame(rows))
    if not (groups := inputs.table("floor", "groups")).empty:
        rates = groups.groupby(["panel", "model", "task"], as_index=False).agg(
            baseline=("score", "mean"),
            at_fallback=("fallback", "mean"),
            floor_limited=("floor_limited", "mean"),
        )
        caption = "Mean baseline accuracy, and the share of seeds retested or left under the floor."
        yield TableExhibit("floor_rates", "Floor rates", caption, rates)
    if not (models := inputs.table("reanalysis", "models")).empty:
        caption = "What the gate counts. The advantage is the contrast less a random removal's."
        yield TableExhibit("models", "H1 and H2 by model", caption, models)
    if not (kernels := inputs.table("reanalysis", "specificity")).empty:
        caption = "Mean |ΔR²| over heads, under targeted and under matched random removal."
        yield TableExhibit("kernel_shifts", "H3 by group", caption, kernels, searchable=True)

    claims = {claim.id: claim for claim in board.claims}
    needs = [_resolution(name, claims.get(name)) for name in _HYPOTHESES]
    caption = "Where each hypothesis stands, and what it would take to settle it."
    yield TableExhibit("hypotheses", "H1 to H5", caption, pd.DataFrame(needs))


def added_tables(inputs: Inputs[Design]) -> Iterator[TableExhibit]:
    """Those of the steps that not every design has."""
    captions = {
        ("option_a", "feasibility", "Option A"): "A longer sweep, which leaves the lock alone.",
        ("families", "families", "H4 by norm family"): (
            "The class contrast, and targeted less random kernel shift, at strong severity."
        ),
        ("transfer", "models", "H5 by model"): (
            "The better band's rise in perplexity on the side that it should hurt, less the other."
        ),
        ("transfer", "validity", "H5's bins"): "Checks of the frozen bins, on each sample of text.",
    }
    for (step, name, title), caption in captions.items():
        if not (rows := inputs.table(step, name)).empty:
            yield TableExhibit(f"{step}_{name}", title, caption, rows)
    if not (drops := inputs.table("panels", "drops")).empty:
        means = drops.groupby(["panel", "model", "condition"], as_index=False).agg(
            gain=("gain", "mean"), baseline=("baseline", "mean"), drop=("loss", "mean")
        )
        caption = "Means over tasks, spans and seeds above the floor."
        yield TableExhibit("panels", "Panels", caption, means, searchable=True)


def _execution(inputs: Inputs[Design], board: Board) -> pd.DataFrame:
    rows = []
    for step in board.evidence:
        floor = inputs.document(step.step.replace("ablations", "floor"))
        pruned = len(floor["floor_limited"]) if floor and "ablations" in step.step else 0
        counts = {"planned": step.cells, "measured": step.cells - step.missing}
        rows.append({"step": step.step, **counts, "baselines_pruned": pruned})
    return pd.DataFrame(rows)


def _resolution(name: str, claim: ClaimResult | None) -> dict[str, str]:
    if claim is None:
        need = "A registration that asks it, such as rope-transfer."
        return {"hypothesis": name, "status": "not registered", "outcome": "", "needs": need}
    if claim.status == "adjudicated":
        need = "More seeds, in a new plan." if claim.outcome == "imprecise_pass" else "Nothing."
    elif claim.status == "pending":
        need = "Its remaining cells."
    elif claim.status == "not_evaluable":
        need = "A new plan whose models and tasks clear the gate or guard that stopped it."
    else:
        need = "A frozen plan that registers it as confirmatory, run on fresh seeds."
    outcome = claim.outcome or ""
    return {"hypothesis": name, "status": claim.status, "outcome": outcome, "needs": need}
