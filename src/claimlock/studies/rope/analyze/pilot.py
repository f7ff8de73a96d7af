"""Phase 2A: what its six criteria and its power check are judged on."""

import numpy as np

from claimlock.evidence.findings import Estimate, Findings
from claimlock.records import Scalar
from claimlock.studies.rope.analyze.contrasts import Contrast, detectable, mean_estimate
from claimlock.studies.rope.analyze.pairing import paired_drops, raw_shifts
from claimlock.studies.rope.analyze.reanalysis import largest_drift
from claimlock.studies.rope.conditions import HYPOTHESES
from claimlock.studies.rope.design import Design
from claimlock.study import Inputs


def analyse_pilot(inputs: Inputs[Design]) -> Findings:
    design, drops = inputs.design, paired_drops(inputs, "pilot_")
    if drops.empty:
        return Findings()
    targeted = [hypothesis.condition for hypothesis in HYPOTHESES]
    strong = drops[drops.condition.isin(targeted)]
    estimates: dict[str, Estimate | Scalar] = {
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
