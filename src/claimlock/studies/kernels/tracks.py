"""Track A, which fits each sequence, beside Track B, which fits them all at once."""

import pandas as pd

from claimlock.evidence.findings import Estimates, Findings, Trivial
from claimlock.stats.kernels import noise_floor

from .design import RANDOM, Design
from .summaries import CELL, HEAD, mean_of_strata

#: What each cell reports as an estimate, named MODEL.CORPUS.LENGTH.COLUMN.
_REPORTED = ["early_r2", "mean_r2", "r2_raw", "r2_gram", "boundary", "interior"]


def head_table(rows: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """A row for each head of each cell, with every fit."""
    groups = rows.groupby(HEAD, sort=False)
    means = groups[["r2", "boundary", "interior", "residual", "total"]].mean(skipna=False)
    spread = groups[["boundary", "interior"]].std().add_suffix("_sd")
    heads = means.join(spread).rename(columns={"r2": "mean_r2"})
    unexplained = (heads.pop("residual") / means.total).mask(heads.pop("total") <= 0, 0)
    heads = heads.assign(std_r2=groups.r2.std(ddof=0), pooled_r2=(1 - unexplained).clip(0, 1))
    table = heads.reset_index().merge(pooled, on=HEAD)
    return table.assign(cross_term=1 - table["product"]) if "product" in table else table


def tracks(
    rows: pd.DataFrame, heads: pd.DataFrame, encodings: dict[str, str], design: Design
) -> Findings:
    """The protocol's hypotheses, all of which concern the early layers."""
    early = _cell_means(heads[heads.layer < design.early_layers])
    cells = _cell_means(heads).assign(early_r2=early.mean_r2)
    estimates: Estimates = {
        f"{model}.{corpus}.{length}.{column}": value
        for column in cells.columns.intersection(_REPORTED)
        for (model, corpus, length), value in zip(cells.index, cells[column], strict=True)
    }

    by_sequence = rows[rows.layer < design.early_layers].groupby([*CELL, "sequence"], sort=False)
    strata: dict[str, list[pd.Series]] = {}
    for (model, *_), values in by_sequence.r2.mean(skipna=False).groupby(CELL, sort=False):
        strata.setdefault(str(model), []).append(values)
    models = {model: mean_of_strata(samples) for model, samples in strata.items()}
    estimates |= {f"{model}.early_r2": estimate for model, estimate in models.items()}
    scores = pd.Series({model: e.value for model, e in models.items()}, dtype=float)
    kinds = scores.index.map(encodings)
    rope, unrotated = scores[kinds == "rope"], scores[kinds.isin(["stopped", "none"])]
    if len(rope) and rope.notna().all():
        estimates["rope.lowest_early_r2"] = models[str(rope.idxmin())]
    if len(unrotated) and unrotated.notna().all():
        estimates["unrotated.highest_early_r2"] = models[str(unrotated.idxmax())]
    estimates["rope_over_unrotated"] = rope.min(skipna=False) - unrotated.max(skipna=False)

    trained = early[early.index.get_level_values("model").map(encodings) != "stopped"]
    estimates |= _largest_gaps(trained, design)
    table = cells.reset_index()
    table.insert(1, "encoding", table.model.map(encodings))
    table["noise_floor"] = table.length.map(noise_floor)
    floors = table.groupby("model").noise_floor.mean()
    trivial = (
        Trivial(
            measure="early-layer R²",
            strategy="independent noise",
            score=floors[str(model)],
            model=str(model),
            model_score=score,
        )
        for model, score in scores.dropna().items()
    )
    return Findings(estimates, {"cells": table}, trivial=tuple(trivial))


def _cell_means(heads: pd.DataFrame) -> pd.DataFrame:
    """A head whose logits overflowed leaves its cell with no value, not with fewer heads."""
    fits = heads.columns.difference(
        [*HEAD, "positional", "content", "product", "cross_term"], False
    )
    return heads.groupby(CELL, sort=False)[list(fits)].mean(skipna=False)


def _largest_gaps(early: pd.DataFrame, design: Design) -> dict[str, float]:
    """Each is the worst over the cells."""
    gaps = {"spread": early.std_r2, "gap.pooled": early.mean_r2 - early.r2_raw}
    if "r2_gram" in early:
        gaps["gap.gram"] = early.mean_r2 - early.r2_gram
    by_corpus = early.mean_r2.unstack("corpus")
    if design.corpora and {RANDOM, design.corpora[0].name} <= set(by_corpus):
        gaps["gap.random"] = by_corpus[RANDOM] - by_corpus[design.corpora[0].name]
    return {name: values.abs().max(skipna=False) for name, values in gaps.items()}
