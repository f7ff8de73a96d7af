"""The register study's part of the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, facets, finish, panels
from claimlock.study import Inputs

from .design import Design
from .language import DIMENSIONS

_OPERATIONS = ("interchange", "random", "no-op", "donor")


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    if audits := inputs.document("audit"):
        yield _audit(audits)
    if not (curves := inputs.table("train")).empty:
        yield _curves(curves)
    if not (scores := inputs.table("behaviour", "scores")).empty:
        yield _gate(scores)
        yield _diagnostics(scores)
    if not (flips := inputs.table("verdict", "flips")).empty:
        yield _probes(inputs.table("verdict", "accuracy"))
        yield _flip_matrices(flips, inputs.design)
        yield from _mechanism_tables(inputs)


def _audit(audits: dict[str, dict[str, object]]) -> TableExhibit:
    def text(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {round(number, 2)}" for name, number in value.items())
        return (", ".join(map(str, value)) or "none") if isinstance(value, list) else str(value)

    rows = pd.DataFrame(audits).drop(index="fingerprints").map(text)
    return TableExhibit(
        "audit",
        "The corpus, audited before training",
        "A dimension of a withheld register is unidentified if the simplest rules that fit "
        "training do not settle it. Items are distinct targets: roles never change one.",
        rows.rename(index=lambda name: name.replace("_", " ")).reset_index(names="finding"),
    )


def _curves(curves: pd.DataFrame) -> FigureExhibit:
    arms = curves.groupby("arm", sort=False)
    figure, axes = panels(2, arms.ngroups, height=2.3, sharey=True)
    for (arm, rows), first, second in zip(arms, axes[::2], axes[1::2], strict=True):
        for number, (seed, run) in enumerate(rows.groupby("seed")):
            colour = COLOURS[number % len(COLOURS)]
            a, b, kept = run[run.stage == "A"], run[run.stage == "B"], run[run.kept]
            first.plot(a.epoch, a.loss, color=colour, label=f"seed {seed}")
            second.plot(b.epoch, b.loss, color=colour)
            second.plot(b.epoch, b.validation_loss, color=colour, linestyle=":")
            second.plot(kept.epoch, kept.validation_loss, "o", color=colour)
        first.set(title=f"{arm}: stage A, forms", xlabel="epoch", ylabel="loss", yscale="log")
        second.set(title=f"{arm}: stage B, sentences", xlabel="epoch")
        first.legend()
    caption = (
        "Cross-entropy a token: training solid, validation dotted. A dot marks the epoch kept."
    )
    return FigureExhibit("training", "Training curves", caption, figure)


def _gate(scores: pd.DataFrame) -> FigureExhibit:
    arms = scores[scores.threshold.notna()].groupby("arm", sort=False)
    figure, axes = panels(1, arms.ngroups, height=2.3)
    for (arm, rows), panel in zip(arms, axes, strict=True):
        limits = rows.groupby("measure", sort=False).threshold.first()
        places = pd.Series(range(len(limits)), limits.index)
        seeds = rows.groupby("seed")
        for shift, (seed, run) in zip(
            np.linspace(-0.3, 0.3, len(seeds) + 2)[1:-1], seeds, strict=True
        ):
            label = f"seed {seed}: {'passes' if run.passed.all() else 'fails'}"
            panel.plot(run.measure.map(places) + shift, run.rate, "o", label=label)
        panel.hlines(limits, places - 0.4, places + 0.4, GREY, "--", label="threshold", linewidth=1)
        panel.set_xticks(
            places, [name.replace("_", "\n").replace("iid", "IID") for name in limits.index]
        )
        panel.set(title=str(arm), ylabel="share correct", ylim=(-0.05, 1.05))
        panel.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    caption = (
        "A seed must reach all five thresholds. Each rate counts a whole split, so it has no "
        "sampling interval. Register is scored where the content is right; with no such row it has "
        "no dot, and the seed fails."
    )
    return FigureExhibit("gate", "The behavioural gate", caption, figure)


def _diagnostics(scores: pd.DataFrame) -> TableExhibit:
    counts = scores.correct.astype(str) + "/" + scores.scored.astype(str)
    cells = scores.assign(text=(counts + np.where(scores.small, "*", "")).where(scores.scored > 0))
    rows = cells.pivot_table("text", ["arm", "split", "seed"], "score", "first", sort=False)
    return TableExhibit(
        "diagnostics",
        "Scores by split and dimension",
        "Register and the dimensions count responses with the right content. Of the others, those "
        "that stopped early hold one form, of the right content. A star marks a small denominator.",
        rows.fillna("").rename(columns=lambda name: name.replace("_", " ")).reset_index(),
    )


def _probes(accuracy: pd.DataFrame) -> FigureExhibit:
    figure, axes = facets(accuracy.arm)
    for arm, panel in axes.items():
        rows = accuracy[accuracy.arm == arm]
        for source, runs in rows.groupby("source"):
            spread = runs.groupby("rank").correct.agg(["mean", "min", "max"])
            panel.plot(spread.index, spread["mean"], "o-", label=str(source))
            panel.fill_between(spread.index, spread["min"], spread["max"], alpha=0.2)
        draw_threshold(panel, 0.5, "chance")
        panel.set(xticks=sorted(set(rows["rank"])))
    finish(figure, "Rank of the probe", "Accuracy on held-out items")
    caption = "The mean and range over seeds. What a probe can read, the model need not use."
    return FigureExhibit("probes", "Probes of limited rank", caption, figure)


def _flip_matrices(flips: pd.DataFrame, design: Design) -> FigureExhibit:
    names, arms = list(DIMENSIONS), flips.groupby("arm", sort=False)
    figure, axes = panels(len(_OPERATIONS), arms.ngroups, height=2.1)
    remaining = iter(axes)
    for arm, rows in arms:
        for operation, panel in zip(_OPERATIONS, remaining, strict=False):
            matrix = rows[rows.operation == operation].groupby("dimension")[names].mean().loc[names]
            panel.imshow(matrix, vmin=0, vmax=1)
            for (row, column), rate in np.ndenumerate(matrix):
                colour = "black" if rate > 0.6 else "white"
                panel.text(column, row, f"{100 * rate:.0f}", ha="center", va="center", color=colour)
            panel.set_xticks(range(len(names)), names)
            panel.set_yticks(range(len(names)), names)
            panel.set(title=f"{arm}: {operation}", xlabel="changed")
    for panel in axes[:: len(_OPERATIONS)]:
        panel.set_ylabel("aimed at")
    caption = (
        "How often each dimension changed, in per cent, as a mean over seeds. A family needs "
        f"interchange to reach {design.decision.min_flip:.0%} on the diagonal and at most "
        f"{design.decision.max_spill:.0%} off it. Random edits move as far in another direction; a "
        "donor lends the residual of its whole prompt."
    )
    return FigureExhibit("flip_matrix", "The flip matrix", caption, figure)


def _mechanism_tables(inputs: Inputs[Design]) -> Iterator[TableExhibit]:
    seeds = inputs.table("verdict", "seeds")
    shown = (
        "arm seed verdict site rank_gap weakest_flip worst_spill content_kept dial_weakest_swing"
    )
    yield TableExhibit(
        "verdicts",
        "Each seed's verdict",
        "The rank gap is full-rank less rank-one probe accuracy. Spill is change in a dimension "
        "that was not aimed at. The dial is the one direction nearest to all four.",
        seeds[shown.split()].round(3),
    )
    yield TableExhibit(
        "directions",
        "Angles between the directions",
        "Cosines between the mean differences, and the singular values of their unit vectors.",
        seeds.filter(regex="^(arm|seed|cosine.*|singular_value.*)$").round(2),
    )
    yield TableExhibit(
        "sites",
        "Interchange at every candidate site",
        "Flip rates on validation data, which chose the site. A clean flip changes nothing else.",
        inputs.table("mechanism", "sites").round(2),
        searchable=True,
    )
    yield TableExhibit(
        "interventions",
        "Every intervention",
        "How often each dimension changed, and how often the content survived.",
        inputs.table("verdict", "flips").round(3),
        searchable=True,
    )
