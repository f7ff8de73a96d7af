"""The one style of every figure. The report applies `STYLE` while a study draws."""

from collections.abc import Iterable
from typing import Any

from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#6B7280"
HEATMAP = "viridis"
_MOST_COLUMNS = 4

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "image.cmap": HEATMAP,
    "legend.frameon": False,
    # Publishers refuse the Type 3 fonts that are matplotlib's default.
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.hashsalt": "claimlock",
    # Labels come from plans and models, so a dollar sign is only a dollar sign.
    "text.parse_math": False,
}


def panels(
    columns: int = 1,
    rows: int = 1,
    *,
    height: float = 2.8,
    sharex: bool = False,
    sharey: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as a page, and its axes row by row."""
    figure = Figure(figsize=(7.0, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False)
    return figure, list(axes.flat)


def facets(
    titles: Iterable[object], *, height: float = 2.8, sharey: bool = True
) -> tuple[Figure, dict[str, Axes]]:
    """A titled panel for each distinct title, in rows of up to four."""
    names = list(dict.fromkeys(map(str, titles)))
    rows = -(-len(names) // _MOST_COLUMNS)
    figure, axes = panels(-(-len(names) // rows), rows, height=height, sharey=sharey)
    for ax in axes[len(names) :]:
        ax.remove()
    for name, ax in zip(names, axes, strict=False):
        ax.set_title(name, size="medium" if len(names) < _MOST_COLUMNS else "x-small")
    return figure, dict(zip(names, axes, strict=False))


def finish(figure: Figure, x: str = "", y: str = "") -> None:
    """Labels that all panels share, and one legend above them for all that any of them draws."""
    for label, text in ((figure.supxlabel, x), (figure.supylabel, y)):
        if text:
            label(text, size="medium")
    keys: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        keys |= dict(zip(names, handles, strict=True))
    if keys:
        figure.legend(
            list(keys.values()), list(keys), loc="outside upper center", ncols=_MOST_COLUMNS
        )


def draw_threshold(axes: Axes, value: float, label: str, *, vertical: bool = False) -> None:
    """A registered threshold, as a dashed line that the legend names."""
    draw = axes.axvline if vertical else axes.axhline
    draw(value, color=GREY, linestyle="--", linewidth=1, label=label, zorder=1)


def plain_log_labels(figure: Figure) -> None:
    """matplotlib labels a log axis in mathtext, which `STYLE` would leave as dollars and braces."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
