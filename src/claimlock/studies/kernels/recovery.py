"""How much of the raw fit each centring variant recovers, and the checks C1 to C3."""

import numpy as np
import pandas as pd

from claimlock.evidence.findings import Findings

from .cells import Estimator
from .design import RANDOM, Design
from .summaries import CELL


def recovery(heads: pd.DataFrame, design: Design) -> Findings:
    """On text alone: random tokens are never centred, so they would always recover everything."""
    columns = [f"r2_{variant}" for variant in design.variants]
    if not columns or columns[0] not in heads:
        return Findings()
    controls = [s.model.name for s in design.subjects if s.rotation == "stopped"]
    heads = heads[~heads.model.isin(controls)]
    is_random = heads.corpus == RANDOM
    heads = heads.assign(**{name: heads[name].mask(is_random, heads.r2_raw) for name in columns})
    text = heads[~is_random]

    shares = _recovered(text, columns)
    families = {subject.model.name: subject.family for subject in design.subjects}
    by_family = shares.groupby(shares.index.map(families)).mean(skipna=False)
    estimates = {
        "recovery.lowest": shares[columns[-1]].min(skipna=False),
        "recovery.highest": shares[columns[-1]].max(skipna=False),
        "recovery.family_gap": np.ptp(by_family.to_numpy(), axis=0).max(),
    }
    early = text[text.layer < design.early_layers]
    for variant, column in zip(design.variants, columns, strict=True):
        estimates[f"centred_minus_raw.{variant}"] = (early[column] - early.r2_raw).mean()

    # The canonical variant is the per-position one again, and would tie with it.
    ladder = [
        name for name in columns if name != "r2_canonical" or "r2_per_position" not in columns
    ]
    if len(ladder) > 1:
        estimates |= {
            "monotone.heads": _rising(text[ladder]),
            "monotone.cells": _rising(text.groupby(CELL)[ladder].mean()),
            "monotone.early_cells": _rising(early.groupby(CELL)[ladder].mean()),
        }

    checks = _checks(heads, columns, design)
    estimates |= dict(zip(checks.check + ".largest", checks.largest, strict=True))
    table = pd.DataFrame(
        {
            "model": shares.index.repeat(len(columns)),
            "variant": design.variants * len(shares),
            "recovery": shares.to_numpy().ravel(),
            "with_random": _recovered(heads, columns).loc[shares.index].to_numpy().ravel(),
        }
    )
    return Findings(estimates, {"recovery": table, "checks": checks})


def _recovered(heads: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    means = heads.groupby("model", sort=False)[[*columns, "r2_raw"]].mean(skipna=False)
    return means[columns].div(means.r2_raw, axis=0)


def _rising(table: pd.DataFrame) -> float:
    """The share of rows that rise strictly from each column to the next."""
    steps = np.diff(table.to_numpy(), axis=1)
    return float("nan") if np.isnan(steps).any() else float((steps > 0).all(axis=1).mean())


def _checks(heads: pd.DataFrame, columns: list[str], design: Design) -> pd.DataFrame:
    """Absolute differences by head. Those that hold by construction say why, and back no claim."""
    raw = np.repeat(heads[["r2_raw"]].to_numpy(), len(columns), axis=1)
    is_random = (heads.corpus == RANDOM).to_numpy()
    twins = heads[~is_random].reindex(columns=["r2_per_position", "r2_canonical"])
    plain = [s.model.name for s in design.subjects if s.estimator == Estimator()]
    engines = heads[heads.model.isin(plain)].reindex(columns=["r2_raw", "positional"])
    checks = [
        ("C1", "raw R² across variants", "the raw fit takes no variant", np.ptp(raw, axis=1)),
        (
            "C2",
            "per-position against canonical centring",
            "rotation commutes with a mean by position",
            np.diff(twins.dropna()),
        ),
        (
            "C3",
            "centred against raw on random tokens",
            "random tokens are never centred",
            (heads[columns].to_numpy() - raw)[is_random],
        ),
        ("engine", "the streamed raw fit against whole matrices", "", np.diff(engines.dropna())),
    ]
    return pd.DataFrame(
        {
            "check": check,
            "compares": compares,
            "mean": np.abs(differences).mean(),
            "largest": np.abs(differences).max(),
            "holds_by_construction": f"yes: {why}" if why else "no",
        }
        for check, compares, why, differences in checks
        if differences.size
    )
