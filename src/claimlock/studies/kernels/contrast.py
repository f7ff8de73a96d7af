"""Heads with high and with low cross-terms: choosing them, and comparing their ablations."""

import pandas as pd

from claimlock.evidence.cell import rng_for
from claimlock.evidence.findings import Estimates, Findings, Trivial
from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from .design import Design
from .summaries import mean_of_strata

Group = list[tuple[int, int]]


def head_groups(heads: pd.DataFrame, design: Design) -> dict[str, dict[str, Group]]:
    """For each RoPE model, groups with the same number of heads in every layer."""
    if design.ablation is None or "cross_term" not in heads:
        return {}
    cross_terms = heads.groupby(["model", "layer", "head"]).cross_term.mean().dropna()
    groups: dict[str, dict[str, Group]] = {}
    for model, layer in dict.fromkeys(key[:2] for key in cross_terms.index.tolist()):
        ranked = cross_terms.loc[model].loc[layer].sort_values(kind="stable").index.tolist()
        count = max(1, int(design.ablation.share_of_heads * len(ranked)))
        if len(ranked) < 2:
            continue
        drawn = rng_for("heads", design.seed, int(layer)).permutation(len(ranked)).tolist()
        for name, order in {"high": ranked[::-1], "low": ranked, "random": drawn}.items():
            group = groups.setdefault(model, {}).setdefault(name, [])
            group += [(int(layer), head) for head in sorted(order[:count])]
    return groups


def contrast(inputs: Inputs[Design]) -> Findings:
    """Damage is the share of the baseline's headroom that an ablation removes."""
    rows = inputs.table("ablation")
    stratum = ["model", "task", "distance"]
    if rows.empty or not {"baseline", "high", "low", "random"} <= set(rows.group):
        return Findings()
    wide = rows.pivot(index=[*stratum, "sequence"], columns="group", values="accuracy")
    headroom = wide.baseline.groupby(stratum).transform("mean") - CHANCE
    damage = wide.rsub(wide.baseline, axis=0).div(headroom.where(headroom > 0), axis=0)

    extra = dict(list((damage.high - damage.low).groupby(stratum)))
    estimates: Estimates = {"ablation.lowest_headroom": headroom.min()}
    for distance in ("near", "far"):
        if chosen := [values for key, values in extra.items() if key[-1] == distance]:
            estimates[f"extra_damage.{distance}"] = mean_of_strata(chosen)
    if {"extra_damage.near", "extra_damage.far"} <= estimates.keys():
        # Half the strata are near and half far, so the mean of ±2 times each is their difference.
        signed = (values * (2 if key[-1] == "near" else -2) for key, values in extra.items())
        estimates["extra_damage.near_minus_far"] = mean_of_strata(signed)

    by_model = damage.groupby("model").mean().dropna()
    trivial = tuple(
        Trivial(
            measure="damage from ablating heads with high cross-terms",
            strategy="as many random heads",
            score=scores["random"],
            model=str(model),
            model_score=scores["high"],
        )
        for model, scores in by_model.iterrows()
    )
    table = rows.groupby([*stratum, "group"], sort=False).agg(
        accuracy=("accuracy", "mean"),
        sem=("accuracy", "sem"),
        energy_removed=("energy_removed", "mean"),
    )
    return Findings(estimates, {"accuracy": table.reset_index()}, trivial=trivial)
