"""The spectra of a survey's heads: bands, drift with depth, and alignment behind its gate."""

from collections import defaultdict

import numpy as np
import pandas as pd

from claimlock.evidence.cell import rng_for
from claimlock.evidence.findings import Findings, Trivial

from .design import Design
from .spectrum import Floats, alignment, describe, matched_bins
from .summaries import CELL, HEAD


def spectra(
    kernels: pd.DataFrame, rotary: pd.DataFrame, cells: pd.DataFrame, design: Design
) -> Findings:
    """Controls are held against the frequencies that they would have had."""
    heads, nulls = _heads(kernels, rotary, design)
    cells = cells.assign(gate_open=cells.early_r2 >= design.spectrum.gate)
    heads = heads.merge(cells[[*CELL, "encoding", "early_r2", "gate_open"]], on=CELL, how="left")

    rope = (heads.encoding == "rope").to_numpy()
    estimates = {"spectrum.best_early_r2": heads.early_r2[rope].max()}
    scopes = {
        "gated": rope & heads.gate_open.to_numpy(),
        "ungated": rope,
        "unrotated": heads.encoding.isin(["stopped", "none"]).to_numpy(),
    }
    for scope, chosen in scopes.items():
        chosen = chosen & heads.alignment.notna().to_numpy()
        if chosen.any():
            found, null = heads.alignment[chosen].mean(), nulls[:, chosen].mean(1)
            estimates[f"alignment.{scope}.excess"] = found - null.mean()
            estimates[f"alignment.{scope}.p"] = (1 + (null >= found).sum()) / (1 + len(null))

    trivial = []
    for model, own in heads.groupby("model", sort=False):
        estimates[f"{model}.non_negative"] = own.non_negative.mean()
        if own.layer.nunique() > 1 and own.peak_period.nunique() > 1:
            estimates[f"{model}.peak_drift"] = own.layer.corr(own.peak_period, method="spearman")
        if own.encoding.iloc[0] == "rope" and own.alignment.notna().any():
            trivial += _trivial(str(model), own)
    return Findings(estimates, {"spectra": heads}, trivial=tuple(trivial))


def _heads(
    kernels: pd.DataFrame, rotary: pd.DataFrame, design: Design
) -> tuple[pd.DataFrame, Floats]:
    """A row for each head, and its alignment under each draw of the null: [draws, heads]."""
    speeds: dict[tuple[object, ...], list[float]] = defaultdict(list)
    if not rotary.empty:
        for *layer, speed in rotary[[*CELL, "layer", "speed"]].itertuples(index=False):
            speeds[tuple(layer)].append(speed)
    alike = defaultdict(list)
    for row, key in enumerate(kernels[[*CELL, "layer"]].itertuples(index=False)):
        alike[key[CELL.index("length")], tuple(speeds[key])].append(row)

    values = kernels.kernel.to_numpy()
    columns: dict[str, Floats] = defaultdict(lambda: np.empty(len(values)))
    nulls = np.empty((design.spectrum.null_draws, len(values)))
    for (length, own), rows in alike.items():
        stacked, frequencies = np.stack(list(values[rows]), dtype=float), np.array(own) / 2 / np.pi
        # A frequency moves alike wherever it occurs, as its heads' evidence is not independent.
        rng = rng_for("alignment", design.seed)
        found = describe(stacked, design.spectrum)
        found["alignment"], nulls[:, rows] = alignment(stacked, frequencies, design.spectrum, rng)
        with_ramp = np.vstack([stacked, np.arange(length - 1)])
        count, error = matched_bins(with_ramp, frequencies, design.spectrum)
        found |= {"matched_count": count[:-1], "mean_relative_error": error[:-1]}
        for name, column in (found | {"ramp_count": count[-1]}).items():
            columns[name][rows] = column
    return kernels[HEAD].assign(**columns, null_alignment=nulls.mean(0)), nulls


def _trivial(model: str, heads: pd.DataFrame) -> list[Trivial]:
    comparisons = {
        ("peak power at rotary frequencies", "frequencies moved at random"): (
            heads.null_alignment,
            heads.alignment,
        ),
        ("matched bins (the published score)", "a plain ramp"): (
            heads.ramp_count,
            heads.matched_count,
        ),
    }
    return [
        Trivial(measure=what, strategy=how, score=its.mean(), model=model, model_score=ours.mean())
        for (what, how), (its, ours) in comparisons.items()
    ]
