"""The RoPE study's figures."""

import re
from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, facets, finish, panels
from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from .analyze.contrasts import UNIT, mean_estimate
from .conditions import HYPOTHESES
from .design import Design
from .tables import added_tables, main_tables


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    """A registration that drops H1 and H2 shares its main matrix with one that shows it."""
    if any(claim.id in ("H1", "H2") for claim in board.claims):
        yield from _offsets(inputs)
        yield from _forest(inputs)
        yield from _doses(inputs)
        yield from main_tables(inputs, board)
    yield from _panel_curves(inputs)
    yield from _transfer(inputs)
    yield from added_tables(inputs)


def _offsets(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    sweep, lock = inputs.table("lock", "feasibility"), inputs.document("long_offset_lock")
    if sweep.empty:
        return
    figure, axes = facets(sorted(sweep.task))
    for task, ax in axes.items():
        for model, line in sweep[sweep.task == task].groupby("model"):
            spread = [line.accuracy - line.lowest, line.highest - line.accuracy]
            ax.errorbar(line.span, line.accuracy, np.abs(spread), marker="o", ms=3, label=model)
        for index, offset in enumerate(lock["selected_long_offsets"]):
            ax.axvline(offset, color=GREY, alpha=0.18, lw=7, label=None if index else "locked")
        draw_threshold(ax, inputs.design.floor.threshold, "floor")
        ax.axhline(CHANCE, color=GREY, linestyle=":", linewidth=1, label="chance")
        ax.set(ylim=(0, None))
    finish(figure, "Offset (tokens)", "Baseline accuracy")
    caption = "The feasibility sweep, with no ablation. Bars span the seeds."
    yield FigureExhibit("offsets", "Accuracy against offset", caption, figure)


def _forest(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    design, units = inputs.design, inputs.table("reanalysis", "units")
    if units.empty:
        return
    figure, axes = panels(2, sharex=True, height=2.4)
    for ax, hypothesis in zip(axes, HYPOTHESES, strict=True):
        own = units[units.hypothesis == hypothesis.name.upper()]
        samples = {str(model): rows.loss for model, rows in own.groupby("model")}
        for row, sample in enumerate([*samples.values(), own.loss] if samples else ()):
            pooled = row == len(samples)
            colour = "black" if pooled else COLOURS[row % len(COLOURS)]
            if interval := mean_estimate(sample, design).ci:
                ax.hlines(row, *interval, color=colour)
            ax.plot(sample.mean(), row, "D" if pooled else "o", color=colour, ms=5)
            if not pooled:
                ax.plot(sample, [row + 0.22] * len(sample), "|", color=colour, alpha=0.5, ms=5)
        ax.axvline(0, color="black", linewidth=0.5)
        draw_threshold(ax, design.min_effect, "registered minimum", vertical=True)
        ax.set_yticks(range(len(samples) + 1), [*samples, "pooled"])
        ax.set_ylim(len(samples) + 0.5, -0.5)
        ax.set(
            title=f"{hypothesis.name.upper()}: {hypothesis.band} band",
            xlabel=f"Drop on {hypothesis.hurts} less drop on {hypothesis.spares} tasks",
        )
    finish(figure)
    caption = "Means over seeds with 95% BCa intervals. Each tick is one seed."
    yield FigureExhibit("forest", "The contrasts by model", caption, figure)


def _doses(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    design, drops = inputs.design, inputs.table("reanalysis", "drops")
    if not drops.empty:
        figure, axes = facets(drops.model)
        for model, ax in axes.items():
            rows = drops[drops.model == model]
            for colour, (band, cells) in zip(COLOURS, rows.groupby("band"), strict=False):
                for role, own in cells.groupby("role"):
                    steps = own.assign(step=own.severity.map({"medium": 1, "strong": 2}))
                    style = "-" if role == "short" else "--"
                    _curve(ax, steps, "step", design, f"{band}, {role}", colour, style)
            ax.set_xticks([1, 2], ["medium", "strong"])
            ax.set(xlim=(0.7, 2.3))
        finish(figure, "Severity", "Drop in accuracy")
        caption = "The drop by band and class of task, with 95% intervals over seeds."
        yield FigureExhibit("dose", "Dose curve", caption, figure)

    curves = inputs.table("doses", "curves")
    if design.titration and not curves.empty:
        chosen = pd.DataFrame(inputs.document("doses")["doses"])
        figure, both = panels(2, sharey=True)
        for ax, hypothesis in zip(both, HYPOTHESES, strict=True):
            for name, line in curves[curves.condition == hypothesis.condition].groupby("model"):
                ax.plot(line.gain, line.kept, marker=".", label=name)
            picked = chosen[chosen.band == hypothesis.band]
            ax.plot(picked.gain, picked.kept, "ko", fillstyle="none", ms=9, label="chosen")
            draw_threshold(ax, design.titration.keep, "registered minimum")
            ax.set(title=f"{hypothesis.band} band")
        finish(figure, "Gain (0 removes the pairs)", "Share of headroom kept")
        caption = "The short tasks at strong severity, on sequences that no contrast uses."
        yield FigureExhibit("titration", "Choosing each model's gain", caption, figure)


def _panel_curves(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    drops = inputs.table("panels", "drops")
    for panel, cells in () if drops.empty else drops.groupby("panel"):
        for x, series, label in (
            ("pair", "task", "Pair removed (0 is the fastest)"),
            ("span", "condition", "Span (tokens)"),
        ):
            if (rows := cells[cells[x] >= 0])[x].nunique() < 2:
                continue
            figure, axes = facets(rows.model)
            colours = dict(zip(sorted(rows[series].unique()), cycle(COLOURS), strict=False))
            for model, ax in axes.items():
                for name, line in rows[rows.model == model].groupby(series):
                    _curve(ax, line, x, inputs.design, str(name), colours[name], "-")
            finish(figure, label, "Drop in accuracy")
            title = f"{str(panel).replace('_', ' ').capitalize()}: the drop against {x}"
            caption = "Means with 95% intervals over seeds. Floor-limited baselines are left out."
            yield FigureExhibit(f"panel_{_slug(panel)}_{x}", title, caption, figure)


def _transfer(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    deltas, rule = inputs.table("transfer", "deltas"), inputs.design.transfer
    if deltas.empty or not rule:
        return
    figure, axes = facets(deltas.model, sharey=False)
    for model, ax in axes.items():
        rows = deltas[deltas.model == model]
        names = sorted(rows.condition.unique())
        for colour, (corpus, own) in zip(cycle(COLOURS), rows.groupby("corpus"), strict=False):
            places = own.condition.map(names.index)
            ax.plot(places, own.delta, "o", color=colour, alpha=0.6, ms=4, label=corpus)
        draw_threshold(ax, rule.min_effect, "registered minimum")
        ax.axhline(-rule.min_effect, color=GREY, linestyle="--", linewidth=1)
        ax.set_xticks(range(len(names)), [name.split("_")[-2] for name in names])
        ax.set(xlim=(-0.5, len(names) - 0.5))
    finish(figure, "Band", "Rise in perplexity, local less distal")
    caption = "A point a cell. H5 expects the high band above the lines, and the low band below."
    yield FigureExhibit("transfer", "Perplexity by locality", caption, figure)


def _curve(
    ax: Axes, cells: pd.DataFrame, x: str, design: Design, label: str, colour: str, style: str
) -> None:
    units = cells.groupby([x, *UNIT]).loss.mean()
    means = units.groupby(x).mean()
    ax.plot(means.index, means, style, color=colour, marker="o", ms=3, label=label)
    for place, sample in units.groupby(x):
        if interval := mean_estimate(sample, design).ci:
            ax.vlines(np.asarray(place), *interval, color=colour, linewidth=1)


def _slug(name: object) -> str:
    return re.sub(r"\W", "_", str(name).lower())
