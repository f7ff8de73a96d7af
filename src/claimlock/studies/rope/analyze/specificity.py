"""H3: whether targeted removal moves the positional kernel more than matched random removal."""

import pandas as pd

from claimlock.estimates import share_of
from claimlock.evidence.findings import Estimate, Findings
from claimlock.stats.inference import mean_interval
from claimlock.study import Inputs

from ..design import MAIN, Design
from .pairing import centred_shifts

_GROUP = ["model", "role", "band"]


def shifts_by_seed(shifts: pd.DataFrame) -> pd.DataFrame:
    """Targeted and random shifts, paired by model, class, severity, gain and seed."""
    keys = ["model", "role", "severity", "gain", "seed"]
    means = shifts.groupby([*keys, "band"], as_index=False).agg(targeted=("mean_shift", "mean"))
    random = means[means.band == "random"].drop(columns="band")
    return means[means.band != "random"].merge(random.rename(columns={"targeted": "random"}))


def specificity(
    shifts: pd.DataFrame, drops: pd.DataFrame, design: Design, *, name: str = "h3"
) -> Findings:
    """A group passes if both severities do, and strong removal also harms its tasks."""
    if shifts.empty or drops.empty:
        note = "the evidence holds no kernels"
        return Findings({f"{name}.rate": Estimate(value=None, note=note)})
    rule, seeds = design.kernel_shift, shifts_by_seed(shifts[shifts.panel == MAIN])
    by_severity = seeds.groupby([*_GROUP, "severity"])
    table = by_severity.agg(
        seeds=("seed", "size"), targeted=("targeted", "mean"), random=("random", "mean")
    )
    clear = table.targeted / (table.random + rule.noise) >= rule.ratio
    table["passes"] = (table.targeted > table.random) & (clear | (table.random < rule.noise))
    excess, settings = (seeds.targeted - seeds.random).to_numpy(), design.inference

    def above_zero(key: object) -> bool:
        values = excess[by_severity.indices[key]]
        interval = mean_interval(values, resamples=settings.resamples, rng=settings.seed)
        return interval is not None and interval[0] > 0

    table["passes_with_ci"] = [passes and above_zero(key) for key, passes in table.passes.items()]
    groups = table.groupby(_GROUP).agg(
        severities=("seeds", "size"),
        seeds=("seeds", "min"),
        passes=("passes", "all"),
        passes_with_ci=("passes_with_ci", "all"),
    )
    groups = groups[(groups.severities == 2) & (groups.seeds >= rule.min_seeds)]
    damage = drops[drops.severity == "strong"].groupby(_GROUP).loss.mean()
    harmed = damage.reindex(groups.index) > 0
    none = Estimate(value=None, note=f"no group has {rule.min_seeds} seeds above the floor")
    estimates = {
        f"{name}.rate": _rate(groups.passes & harmed) if len(groups) else none,
        f"{name}.ci_gated_rate": _rate(groups.passes_with_ci & harmed) if len(groups) else none,
        f"{name}.groups": Estimate(value=len(groups)),
    }
    return Findings(estimates, {"specificity": table.reset_index()})


def centred(inputs: Inputs[Design]) -> Findings:
    drops = inputs.table("reanalysis", "drops")
    return specificity(centred_shifts(inputs), drops, inputs.design, name="h3.centred")


def _rate(passed: pd.Series[bool]) -> Estimate:
    return share_of(int(passed.sum()), len(passed))
