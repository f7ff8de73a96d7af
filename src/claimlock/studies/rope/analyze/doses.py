"""Titration: how far to attenuate a band so that the tasks are hurt but not lost.

It sees the short tasks alone, on sequences of its own, so it cannot favour either contrast.
"""

import pandas as pd

from claimlock.evidence.findings import Findings
from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from ..conditions import BASELINE, HYPOTHESES
from ..decisions import Dose, Doses
from ..design import Design


def titrate(inputs: Inputs[Design]) -> Findings:
    rows, titration = inputs.table("sweep"), inputs.design.titration
    if rows.empty or not titration:
        return Findings()
    curves = (
        rows[rows.panel == "doses"]
        .groupby(["model", "condition", "gain"], as_index=False)
        .agg(accuracy=("accuracy", "mean"))
    )
    headroom = curves[curves.condition == BASELINE].set_index("model").accuracy - CHANCE
    curves["kept"] = (curves.accuracy - CHANCE) / curves.model.map(headroom.where(headroom > 0))
    doses = []
    for hypothesis in HYPOTHESES:
        for model, curve in curves[curves.condition == hypothesis.condition].groupby("model"):
            kept = curve.set_index("gain").kept
            gain = lowest_safe_gain(kept, titration.keep)
            doses.append(Dose(model=str(model), band=hypothesis.band, gain=gain, kept=kept[gain]))
    tables = {"curves": curves[curves.condition != BASELINE]}
    return Findings(tables=tables, documents={"doses": Doses(doses=tuple(doses))})


def lowest_safe_gain(kept: pd.Series[float], keep: float) -> float:
    """The lowest gain from which every higher one keeps enough too; failing that, the highest."""
    ladder = kept.sort_index(ascending=False)
    safe = ladder.index[(ladder >= keep).cummin()]
    return float(safe[-1] if len(safe) else ladder.index[0])
