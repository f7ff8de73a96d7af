"""P5: whether a relation's features respond to a prompt that asks for the relation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from claimlock.evidence.cell import rng_for

from .cells import layers_in
from .design import Design

CONDITIONS = ("bare", "matching", "other", "irrelevant")
#: What is read off the conditions' means.
CONTRASTS = ("prompted", "topic", "relation", "other_ratio", "context_ratio")


def items(
    features: pd.DataFrame, hits: pd.DataFrame, relation: str, design: Design, depth: int
) -> list[tuple[int, int, str, str]]:
    """The first entities, with a target each, of every stable feature of the relation in a zone."""
    layers = {
        layer for zone in design.selectivity.zones.values() for layer in layers_in(zone, depth)
    }
    wanted = features[
        features.stable & (features.relation == relation) & features.layer.isin(layers)
    ]
    rows = wanted[["feature", "relation", "layer", "neuron"]].merge(hits)
    rows = rows.sort_values(["feature", "subject", "target"]).drop_duplicates(
        ["feature", "subject"]
    )
    rows = rows.groupby("feature").head(design.selectivity.entities)
    return list(zip(rows.layer, rows.neuron, rows.subject, rows.target, strict=True))


def contrasts(bare: Any, matching: Any, other: Any, irrelevant: Any) -> dict[str, Any]:
    """From the conditions' means. A ratio is NaN unless what it divides by is positive."""
    values = (
        (matching + other + irrelevant) / 3,
        matching - irrelevant,
        matching - other,
        other / np.where(matching > 0, matching, np.nan),
        matching / np.where(irrelevant > 0, irrelevant, np.nan),
    )
    means = dict(zip(CONDITIONS, (bare, matching, other, irrelevant), strict=True))
    return means | dict(zip(CONTRASTS, values, strict=True))


def by_zone(rows: pd.DataFrame, bars: pd.Series, design: Design, depth: int) -> pd.DataFrame:
    """Each probe's quantities in each zone, with intervals from resampling its features.

    `lens_gain` is how many times the matching prompt halves the target's rank under the logit
    lens at the feature's layer, against the irrelevant prompt.
    """
    unit = rows.layer.map(bars.where(bars > 0)) if design.selectivity.unit != "raw" else 1.0
    rows = rows.assign(score=rows.score / unit, bits=np.log2(rows.lens_rank))
    means = rows.groupby(["probe", "layer", "neuron", "condition"])[["score", "bits"]].mean()
    wide: Any = means.unstack("condition")
    features = wide.score[list(CONDITIONS)].assign(gain=wide.bits.irrelevant - wide.bits.matching)
    found = []
    for probe, own in features.dropna().reset_index().groupby("probe"):
        for name, zone in design.selectivity.zones.items():
            inside = own.loc[own.layer.isin(layers_in(zone, depth)), [*CONDITIONS, "gain"]]
            if len(inside):
                rng = rng_for("selectivity", design.seed, probe, name)
                summary = _summary(inside.to_numpy().T, design.resamples, rng)
                found += [(probe, name, len(inside), *quantity) for quantity in summary]
    columns = ["probe", "zone", "features", "quantity", "value", "low", "high"]
    return pd.DataFrame(found, columns=columns)


def context(ratio: float, design: Design) -> str | None:
    """The registered description of a ratio of matching to irrelevant scores."""
    earned = {word: least for word, least in design.selectivity.context.items() if ratio > least}
    return None if np.isnan(ratio) else max(earned, key=earned.__getitem__, default="independent")


def _summary(
    columns: Any, resamples: int, rng: np.random.Generator
) -> Iterator[tuple[str, float, float, float]]:
    def quantities(means: Any) -> dict[str, Any]:
        return contrasts(*means[:-1]) | {"lens_gain": means[-1]}

    draws = np.full((len(columns), 1), np.nan)
    if columns.shape[1] > 1:
        options = {"axis": -1, "n_resamples": resamples, "method": "percentile", "rng": rng}
        numbers = np.arange(columns.shape[1])
        draws = stats.bootstrap(
            (numbers,), lambda drawn, axis: columns[:, drawn].mean(axis), **options
        ).bootstrap_distribution
    resampled = quantities(draws)
    for name, value in quantities(columns.mean(axis=1)).items():
        low, high = np.quantile(resampled[name], [0.025, 0.975])
        yield name, float(value), low, high
