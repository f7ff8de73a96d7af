"""Phase 2A: what its six criteria and its power check are judged on."""

import numpy as np

from claimlock.evidence.findings import Estimates, Findings
from claimlock.study import Inputs

from ..conditions import HYPOTHESES
from ..design import Design
from .contrasts import Contrast, detectable, mean_estimate
from .pairing import paired_drops, raw_shifts
from .reanalysis import largest_drift


def analyze_pilot(inputs: Inputs[Design]) -> Findings:
    design, drops = inputs.design, paired_drops(inputs, "pilot_")
    if drops.empty:
        return Findings()
    targeted = [hypothesis.condition for hypothesis in HYPOTHESES]
    strong = drops[drops.condition.isin(targeted)]
    estimates: Estimates = {
        "largest_drop": strong.loss.max(),
        "largest_nll_rise": (strong.nll / strong.baseline_nll - 1).max(),
    }
    contrasts = [Contrast.of(drops, hypothesis) for hypothesis in HYPOTHESES]
    for contrast in contrasts:
        estimates[contrast.hypothesis.name] = mean_estimate(contrast.units.loss, design)
    if measured := [contrast for contrast in contrasts if len(contrast.units)]:
        estimates["advantage"] = max(measured, key=lambda c: c.units.loss.mean()).advantage.mean()
        estimates["mde"] = np.max([detectable(c.units.loss, design) for c in measured])
    if not (shifts := raw_shifts(inputs, "pilot_")).empty:
        estimates["norm_drift"] = largest_drift(shifts)
        estimates["largest_kernel_shift"] = shifts.largest_shift[
            shifts.condition.isin(targeted)
        ].max()
    return Findings({f"pilot.{name}": value for name, value in estimates.items()}, {"drops": drops})
