"""The reanalysis of Phase 2B: H1 to H3, the gate's counts, and the diagnostics beside them."""

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Estimate, Estimates, Findings
from claimlock.stats.inference import holm, smallest_sign_flip_p
from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from ..conditions import HYPOTHESES
from ..design import MAIN, Design
from .contrasts import (
    Contrast,
    detectable,
    endpoint,
    mean_estimate,
    p_value,
)
from .models import criteria_counts, model_rows
from .pairing import paired_drops, raw_shifts
from .specificity import specificity


def reanalyze(inputs: Inputs[Design]) -> Findings:
    design, groups = inputs.design, inputs.table("floor", "groups")
    if groups.empty:
        return Findings()
    groups, drops = groups[groups.panel == MAIN], paired_drops(inputs)
    if drops.empty or (drops := drops[drops.panel == MAIN]).empty:
        nothing = Estimate(value=None, note="no baseline above the floor has an ablation")
        return Findings({f"{h.name}.endpoint_effect": nothing for h in HYPOTHESES})

    estimates: Estimates = {}
    contrasts = []
    for hypothesis in HYPOTHESES:
        contrast = Contrast.of(drops, hypothesis)
        if why := _why_not(contrast, eligible=int((~groups.floor_limited).sum())):
            estimates[f"{hypothesis.name}.endpoint_effect"] = Estimate(value=None, note=why)
        else:
            contrasts.append(contrast)

    shifts = raw_shifts(inputs)
    h3 = specificity(shifts, drops, design)
    tables = {"drops": drops, **h3.tables}
    if not shifts.empty:
        tables["shifts"] = shifts = shifts[shifts.panel == MAIN]
        estimates["audit.norm_drift"] = largest_drift(shifts)
    if contrasts:
        by_model = [model_rows(contrast, design) for contrast in contrasts]
        estimates |= _hypotheses(contrasts, by_model, feasible_models(groups, design), design)
        estimates |= _headroom(contrasts, design) | _power(contrasts, by_model, design)
        units = {c.hypothesis.name.upper(): c.units.assign(control=c.control) for c in contrasts}
        tables["units"] = pd.concat(units, names=["hypothesis"]).reset_index()
        tables["models"] = pd.concat(by_model, ignore_index=True)
    return Findings(estimates | dict(h3.estimates), tables)


def feasible_models(groups: pd.DataFrame, design: Design) -> list[str]:
    """Those with every task above the floor in enough seeds."""
    rates = (~groups.floor_limited).groupby([groups.model, groups.task]).mean()
    feasible = (rates >= design.sweep.min_pass_rate).groupby("model").all()
    return [str(model) for model in feasible.index[feasible]]


def largest_drift(shifts: pd.DataFrame) -> float:
    """Of the median drifts of each model and condition."""
    return float(shifts.groupby(["model", "condition"]).drift.median().max())


def _why_not(contrast: Contrast, *, eligible: int) -> str | None:
    """Leaving out ablations that are missing could bias the mean, so there is then no estimate."""
    if lacking := eligible - len(contrast.cells):
        condition = contrast.hypothesis.condition
        return f"{lacking} of the {eligible} baselines above the floor have no {condition}"
    return "no model and seed has both classes above the floor" if contrast.units.empty else None


def _hypotheses(
    contrasts: list[Contrast], by_model: list[pd.DataFrame], feasible: list[str], design: Design
) -> Estimates:
    estimates: Estimates = {"subset.models": ", ".join(feasible)}
    unit_p, cluster_p = {}, {}
    for contrast, rows in zip(contrasts, by_model, strict=True):
        name, units = contrast.hypothesis.name, contrast.units
        raw, normalised = (mean_estimate(units[v], design) for v in ("loss", "by_headroom"))
        unit_p[name], cluster_p[name] = p_value(units.loss, design), p_value(rows.contrast, design)
        subset = units.loss[units.index.get_level_values("model").isin(feasible)]
        whole = len(subset) == len(units)
        own: Estimates = {
            "effect": raw,
            "endpoint_effect": endpoint(raw, normalised, design),
            "headroom_normalised": normalised,
            "baseline_normalised": mean_estimate(units.by_baseline, design),
            "units": len(units),
            "p": unit_p[name],
            "subset_effect": raw if whole else mean_estimate(subset, design),
            "subset_p": unit_p[name] if whole else p_value(subset, design),
            "cluster_effect": mean_estimate(rows.contrast, design),
            "cluster_evaluable": smallest_sign_flip_p(len(rows)) <= design.inference.alpha,
            **criteria_counts(rows, design),
        }
        estimates |= {f"{name}.{key}": value for key, value in own.items()}

    names = [hypothesis.name for hypothesis in HYPOTHESES]
    pooled, clustered = (holm([p.get(name, np.nan) for name in names]) for p in (unit_p, cluster_p))
    for name, p, by_cluster in zip(names, pooled, clustered, strict=True):
        estimates |= {f"{name}.p_holm": p, f"{name}.cluster_p_holm": by_cluster}
        if estimates.get(f"{name}.cluster_evaluable"):
            alpha = design.inference.alpha
            estimates[f"{name}.cluster_disagrees"] = (p <= alpha) != (by_cluster <= alpha)
    return estimates


def _headroom(contrasts: list[Contrast], design: Design) -> Estimates:
    """A class with more accuracy to lose loses more under uniform damage."""
    headroom = contrasts[0].cells.groupby("role").baseline.mean() - CHANCE
    ratio = headroom["long"] / headroom["short"] if headroom["short"] > 0 else np.nan
    signs = (np.sign(c.units[["loss", "by_baseline", "by_headroom"]].mean()) for c in contrasts)
    flips = any(len(set(sign[~np.isnan(sign)])) > 1 for sign in signs)
    matched = design.criteria.min_headroom_ratio <= ratio <= design.criteria.max_headroom_ratio
    return {"headroom.ratio": ratio, "headroom.confound_risk": flips or not matched}


def _power(contrasts: list[Contrast], by_model: list[pd.DataFrame], design: Design) -> Estimates:
    worst = pd.concat(by_model).mde.max()
    return {
        "power.pooled_mde": np.max([detectable(c.units.loss, design) for c in contrasts]),
        "power.worst_model_mde": worst,
        "power.underpowered": None if np.isnan(worst) else bool(worst > design.min_effect),
    }
