"""The study's part of the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, finish, panels
from claimlock.study import Inputs

from .audit import CLASSES
from .design import Design
from .selectivity import CONDITIONS

_RULES = {"comparability": "Comparability labels", "stable": "Stable labels"}


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    def latest(name: str) -> pd.DataFrame:
        """The audit's table stands in where the stop rule kept the last pilot from running."""
        table = inputs.table("count", name)
        return inputs.table("audit", name) if table.empty else table

    if latest("counts").empty:
        return
    for by in ("layer", "relation"):
        if not (table := latest(f"by_{by}")).empty:
            yield _against_luck(table, by)
    yield TableExhibit(
        "pilot_counts",
        "Labels by pilot",
        "Features labelled in the audited layers: by each pilot, for the first time, and so far. "
        "Beside each count stands the number that the larger null expects.",
        latest("counts").set_index(["rule", "pilot"]).reset_index(),
    )
    yield _saturation(latest("saturation"))
    if not (agreement := inputs.table("audit", "agreement")).empty:
        yield TableExhibit(
            "pilot_agreement",
            "Agreement between pilots",
            "Of the features that both pilots labelled: corroborated on other entities with a "
            "shared output token (M1), suspect for lack of one, or labelled differently (M2).",
            agreement,
        )
    if not (cutoffs := inputs.table("audit", f"cutoffs_{inputs.design.audit.judged_by}")).empty:
        yield _shares(cutoffs, board)
    if not (zones := inputs.table("analysis", "selectivity")).empty:
        yield _selectivity(zones, inputs.design)
        yield TableExhibit(
            "selectivity_contrasts",
            "Selectivity by zone",
            "Topic is matching minus irrelevant, and relation is matching minus other. Lens gain "
            "is how many times the matching prompt halves the target's rank under the logit lens.",
            zones[~zones.quantity.isin(CONDITIONS)],
        )
    if not (features := latest("features")).empty:
        yield _features(features, inputs)


def _against_luck(table: pd.DataFrame, by: str) -> FigureExhibit:
    figure, axes = panels(2, sharey=by == "relation")
    for ax, (rule, title) in zip(axes, _RULES.items(), strict=True):
        rows = table[table.rule == rule]
        if by == "layer":
            ax.bar(rows.layer, rows.observed, color=COLOURS[0], label="observed")
            ax.plot(rows.layer, rows.luck, "_", color=COLOURS[-1], label="expected by luck")
            ax.set(xlabel="Layer", ylabel="Features", title=title)
        else:
            ax.barh(rows.relation, rows.observed, color=COLOURS[0], label="observed")
            ax.plot(rows.luck, rows.relation, "|", color=COLOURS[-1], label="expected by luck")
            ax.set(xlabel="Features", title=title)
    finish(figure)
    caption = "Labelled features over all pilots, and the mean of the larger permutation null."
    if by == "layer":
        caption += " Only the last pilot scans every layer."
    return FigureExhibit(f"labels_by_{by}", f"Labels by {by}, against luck", caption, figure)


def _saturation(table: pd.DataFrame) -> FigureExhibit:
    figure, axes = panels(2)
    for ax, (rule, title) in zip(axes, _RULES.items(), strict=True):
        for pilot, rows in table.groupby("pilot", sort=False):
            ax.plot(rows.fraction, rows[rule], marker=".", label=pilot)
        ax.set(xlabel="Share of the sample", ylabel="Features", title=title)
    finish(figure)
    caption = "Labels from the first part of each sample. A curve that still climbs is a floor."
    return FigureExhibit("saturation", "Labels as the sample grows", caption, figure)


def _shares(cutoffs: pd.DataFrame, board: Board) -> FigureExhibit:
    figure, axes = panels(len(CLASSES), height=2.2, sharey=True)
    shares = cutoffs[list(CLASSES)] / cutoffs[list(CLASSES)].iloc[0].sum()
    limits = {
        (part.name, limit)
        for claim in board.claims
        for band in claim.checks
        for part in band.parts
        for limit in part.limits.values()
    }
    for ax, name in zip(axes, CLASSES, strict=True):
        ax.hist(shares[name], bins=list(np.linspace(0, 1, 26)), color=COLOURS[0])
        chosen = shares[name].iloc[int(cutoffs.borderline.argmin())]
        ax.axvline(chosen, color=COLOURS[1], label="chosen cutoffs")
        for limit in sorted(float(v) for check, v in limits if name in check):
            draw_threshold(ax, limit, "predicted range", vertical=True)
        ax.set(xlabel="Share of features", title=name.capitalize())
    axes[0].set(ylabel="Feasible cutoffs")
    finish(figure)
    caption = f"Each class's share under all {len(cutoffs):,} cutoffs that fit the anchors."
    return FigureExhibit("class_shares", "How the classes depend on the cutoffs", caption, figure)


def _selectivity(zones: pd.DataFrame, design: Design) -> FigureExhibit:
    probes = zones.groupby("probe")
    figure, axes = panels(len(probes), sharey=True)
    for ax, (probe, own) in zip(axes, probes, strict=True):
        names = [f"{zone} ({n})" for zone, n in own[["zone", "features"]].drop_duplicates().values]
        for i, condition in enumerate(CONDITIONS):
            rows, x = own[own.quantity == condition], np.arange(len(names)) + 0.15 * (i - 1.5)
            ax.vlines(x, rows.low, rows.high, color=COLOURS[i])
            ax.plot(x, rows.value, "o", color=COLOURS[i], label=condition)
        ax.axhline(0, color=GREY, linewidth=0.5)
        ax.set(xticks=range(len(names)), xticklabels=names, xlabel="Zone (features)", title=probe)
    axes[0].set(ylabel=f"Mean score ({design.selectivity.unit.replace('_', ' ')} units)")
    finish(figure)
    caption = "Stable features' scores on their own entities, with 95% intervals over features."
    return FigureExhibit("selectivity", "Scores by prompt", caption, figure)


def _features(features: pd.DataFrame, inputs: Inputs[Design]) -> TableExhibit:
    parts = (
        inputs.table("audit", f"metrics_{inputs.design.audit.judged_by}"),
        inputs.table("audit", "meaning"),
        inputs.table("analysis", "confirmation"),
    )
    for part in parts:
        features = features if part.empty else features.merge(part, on="feature", how="left")
    features = features.sort_values(["q", "surprise"], ascending=[True, False])
    basis = np.where(features.by_ngrams, "by n-grams", "yes")
    shown = features.assign(
        stable=np.where(features.stable, basis, "no"),
        kind=features.get("kind", pd.Series("", features.index)).fillna("not audited"),
        **{name: features[name].map(", ".join) for name in ("entities", "targets", "tokens")},
    )
    names = {"name": "feature", "layer": "layer", "relation": "label", "kind": "class"}
    names |= {"stable": "stable", "hits": "hits", "q": "q-value", "held_out_q": "held-out q"}
    names |= {"entities": "entities", "targets": "targets", "tokens": "output tokens"}
    names |= {"d": "spelling", "meaning": "meaning"}
    return TableExhibit(
        "features",
        "Labelled features",
        "A label's q-value is the least false discovery rate at which it beats both nulls. "
        "Spelling is the output words' bigram similarity, and meaning the share of their pairs "
        "that are close in WordNet.",
        shown.reindex(columns=list(names)).rename(columns=names),
        searchable=True,
    )
