"""The study's part of the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, facets, finish, panels
from claimlock.study import Inputs
from claimlock.tasks.tokens import CHANCE

from .analyze import TAXONOMY
from .design import Design
from .spectrum import transform
from .summaries import CELL, HEAD

_COLUMNS = {
    "early_r2": "A early",
    "mean_r2": "A",
    "r2_raw": "B raw",
    "r2_gram": "averaged Gram",
    "boundary": "boundary",
    "interior": "interior",
    "noise_floor": "noise floor",
}


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    heads, cells = inputs.table("fits", "heads"), inputs.table("fits", "cells")
    if heads.empty:
        return
    controls = ", ".join(cells.model[cells.encoding == "stopped"].unique())
    note = f" Rotation is switched off in {controls}, which was not trained so." if controls else ""
    yield TableExhibit(
        "fits",
        "R² by model, corpus and length",
        "Means over heads. Track A fits each sequence; Track B fits them all at once. The noise "
        f"floor is Track A's under the plain estimator.{note}",
        cells.filter([*CELL, "encoding", *_COLUMNS]).rename(columns=_COLUMNS),
    )
    yield FigureExhibit(
        "r2_by_head",
        "R² by layer and head",
        f"Track A, averaged over corpora and lengths.{note}",
        _head_maps(heads, ["mean_r2"], "R²"),
    )
    yield FigureExhibit(
        "r2_by_depth",
        "R² against depth",
        "Track A: the mean over heads, in a band from the first to the third quartile.",
        _depth(heads, cells, inputs.design),
    )
    yield FigureExhibit(
        "kernels",
        "Kernels and their spectra",
        "The raw kernel of each model's most and median shift-invariant heads, on its first "
        "corpus. The longest lags hold little but the first token, which heads treat apart. Grey "
        "lines mark the checkpoint's rotary frequencies.",
        _kernels(heads, inputs.table("survey", "kernels_raw"), inputs.table("survey", "rotary")),
    )
    yield from _centring(inputs)
    yield from _spectra(inputs)
    yield from _taxonomy(inputs)


def _centring(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    if (recovery := inputs.table("fits", "recovery")).empty:
        return
    wide = recovery.pivot_table("recovery", "model", "variant", sort=False).reset_index()
    caption = "Mean centred R² over mean raw R², on text. The branch (C4) rests on these."
    yield TableExhibit("recovery", "Recovery by centring variant", caption, wide)
    caption = "Absolute differences by head. A check that holds by construction is no evidence."
    yield TableExhibit("checks", "Consistency checks", caption, inputs.table("fits", "checks"))


def _spectra(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    if (spectra := inputs.table("fits", "spectra")).empty:
        return
    fast, slow = inputs.design.spectrum.band_edges
    yield FigureExhibit(
        "band_energy",
        "Band energy by layer and head",
        f"Fast periods are under {fast} tokens, and slow ones {slow} or more.",
        _head_maps(spectra, ["fast", "middle", "slow"], "Share of the kernel's energy"),
    )
    figure, axes = facets(spectra.model)
    for model, ax in axes.items():
        for column, label in (("peak_period", "peak"), ("mean_period", "mean, weighted by energy")):
            _band(ax, spectra[spectra.model == model], column, centre="median", label=label)
        ax.set_yscale("log", base=2)
        ax.yaxis.set_major_formatter("{x:g}")
    finish(figure, "Layer", "Period (tokens)")
    caption = "The median over heads, between quartiles. Periods near the length are plain trends."
    yield FigureExhibit("peak_drift", "The spectral peak against depth", caption, figure)
    shown = ["early_r2", "alignment", "null_alignment", "non_negative", "matched_count"]
    table = spectra.groupby([*CELL, "gate_open"], sort=False)[shown].mean().reset_index()
    caption = "Means over heads. Rows whose gate is shut are exploratory."
    yield TableExhibit("alignment", "Alignment with rotary frequencies", caption, table)


def _taxonomy(inputs: Inputs[Design]) -> Iterator[Exhibit]:
    if inputs.table("fits", "taxonomy").empty:
        return
    heads = inputs.table("fits", "heads").dropna(subset="product")
    figure, axes = facets(heads.model)
    for model, ax in axes.items():
        for fit in TAXONOMY:
            _band(ax, heads[heads.model == model], fit, label=fit.replace("_", "-"))
    finish(figure, "Layer", "Share of the logits' variance")
    caption = "Fits by g(Δ), by the unrotated logit C and by g(Δ) + h(Δ)·C, and what that leaves."
    yield FigureExhibit("taxonomy", "Head taxonomy by depth", caption, figure)

    if (accuracy := inputs.table("contrast", "accuracy")).empty:
        return
    figure, axes = facets(accuracy.model)
    for model, ax in axes.items():
        for i, (group, own) in enumerate(accuracy[accuracy.model == model].groupby("group")):
            own = own.sort_values(["task", "distance"], ascending=False)
            places = np.arange(len(own))
            ax.errorbar(places + (i - 1.5) / 8, own.accuracy, own["sem"], fmt="o", label=str(group))
            ax.set_xticks(places, own.task + "\n" + own.distance)
        draw_threshold(ax, CHANCE, "chance")
    finish(figure, "Task", "Accuracy")
    caption = "Each group has as many heads in each layer. Bars are standard errors over sequences."
    yield FigureExhibit("ablation", "Ablating heads by their cross-terms", caption, figure)


def _head_maps(heads: pd.DataFrame, columns: list[str], label: str) -> Figure:
    models = heads.model.unique()
    figure, axes = panels(len(models), len(columns), height=3.0 if len(columns) == 1 else 2.1)
    for ax, (column, model) in zip(axes, ((c, m) for c in columns for m in models), strict=True):
        grid = heads[heads.model == model].groupby(["layer", "head"])[column].mean().unstack()
        image = ax.imshow(grid, vmin=0, vmax=1, aspect="auto", origin="lower")
        ax.set_title(model if len(columns) == 1 else f"{model}\n{column}", size="x-small")
        ax.locator_params(integer=True, nbins=5)
    figure.colorbar(image, ax=axes, label=label, aspect=30)
    finish(figure, "Head", "Layer")
    return figure


def _depth(heads: pd.DataFrame, cells: pd.DataFrame, design: Design) -> Figure:
    figure, axes = facets(heads.model)
    for model, ax in axes.items():
        for corpus, own in heads[heads.model == model].groupby("corpus", sort=False):
            _band(ax, own, "mean_r2", label=str(corpus))
        draw_threshold(ax, design.spectrum.gate, "spectral gate (early layers)")
        ax.axhline(cells.noise_floor.mean(), color=GREY, linestyle=":", label="noise floor")
        ax.set_ylim(0, 1)
    finish(figure, "Layer", "R²")
    return figure


def _kernels(heads: pd.DataFrame, kernels: pd.DataFrame, rotary: pd.DataFrame) -> Figure:
    firsts = heads[CELL].drop_duplicates("model")
    figure, axes = panels(2, len(firsts), height=1.7)
    for row, model in enumerate(firsts.model):
        cell, (left, right) = firsts.iloc[[row]], axes[2 * row : 2 * row + 2]
        ranked = heads.merge(cell).sort_values("mean_r2", ascending=False)
        chosen = ranked.iloc[[0, len(ranked) // 2]][[*HEAD, "mean_r2"]].merge(kernels)
        for colour, head in zip(COLOURS, chosen.to_dict("records"), strict=False):
            kernel = np.asarray(head["kernel"], dtype=float)
            kernel = kernel / (kernel.std() or 1)
            label = f"layer {head['layer']}, head {head['head']}: R² {head['mean_r2']:.2f}"
            left.plot(np.arange(len(kernel)) + 1, kernel, color=colour, lw=1, label=label)
            frequencies, spectrum = transform(kernel[None])
            decibels = 20 * np.log10(np.abs(spectrum[0]).clip(min=0.1))
            right.semilogx(1 / frequencies, decibels, color=colour, lw=1, base=2)
        for speed in () if rotary.empty else rotary.merge(cell).speed.unique():
            right.axvline(2 * np.pi / speed, color=GREY, lw=0.5, zorder=0)
        left.set(title=model, ylabel="g(Δ), standardised")
        left.legend(fontsize="x-small")
        right.set(ylabel="Power (dB)", xlim=(2, cell.length.item()))
        right.xaxis.set_major_formatter("{x:g}")
    axes[-2].set_xlabel("Lag Δ (tokens)")
    axes[-1].set_xlabel("Period (tokens)")
    return figure


def _band(
    ax: Axes, heads: pd.DataFrame, column: str, *, centre: str = "mean", label: str | None = None
) -> None:
    by_layer = heads.groupby("layer")[column]
    middle = by_layer.agg(centre)
    (line,) = ax.plot(middle.index, middle, label=label)
    quartiles = by_layer.quantile(0.25), by_layer.quantile(0.75)
    ax.fill_between(middle.index, *quartiles, color=line.get_color(), alpha=0.15, lw=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
