"""The study's part of the report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, finish, panels
from claimlock.study import Inputs

from .actions import at_root, is_hidden, op_of, site_of
from .analyze import by_seed
from .design import Design
from .outcomes import Outcomes

_LEARNED, _CONTROL = (COLOURS[0], "o"), (COLOURS[1], "s")
_KINDS = {"root": COLOURS[1], "hidden site": COLOURS[2], "other site": COLOURS[0]}


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    design, rows = inputs.design, inputs.table("analysis", "attempts")
    if rows.empty:
        return
    outcomes = Outcomes.of(rows)
    yield FigureExhibit(
        "solve_rate_by_distance",
        "Solve rate by shortest distance to the goal",
        "The main model beside searches that learned nothing. Bars are 95% intervals over seeds "
        "and trajectories.",
        _by_distance(outcomes, design),
    )
    yield FigureExhibit(
        "rescue_by_seed",
        "The rescue in every seed",
        "What the root penalty adds to the solve rate, for each head and checkpoint. "
        "A dot is one training seed.",
        _by_seed(outcomes, design),
    )
    if not (nodes := inputs.table("search", "nodes")).empty:
        yield _trees(nodes, rows, design)
    yield TableExhibit(
        "conditions",
        "Every condition",
        "Means over the test attempts. Early access is a hidden site among the first "
        f"{design.search.window} actions of the solution, or else of the best last node.",
        rows.groupby(["policy", "checkpoint", "condition"], sort=False, as_index=False).agg(
            attempts=("solved", "size"),
            root_penalty=("root_penalty", "first"),
            solve_rate=("solved", "mean"),
            expansions=("expansions", "mean"),
            early_access=("early_access", "mean"),
            first_site_changed=("site_changed", "mean"),
            first_op_changed=("op_changed", "mean"),
        ),
        searchable=True,
    )
    yield TableExhibit(
        "contrasts",
        "Every contrast",
        "Paired differences for the main model, with 95% intervals. A seed replicates a contrast "
        f"if its solve rate gains at least {design.min_gain:g}.",
        pd.DataFrame(_contrasts(inputs)),
    )
    rescued = rows[(rows.model == "") & (rows.condition == design.contrasts[design.rescue][0])]
    yield TableExhibit(
        "first_actions",
        "First actions with and without the penalty",
        "The main model's likeliest applicable action at the start, and how those attempts ended.",
        rescued.assign(
            without_penalty=rescued.default_top3.str.split().str[0],
            with_penalty=rescued.penalized_top3.str.split().str[0],
        )
        .groupby(["without_penalty", "with_penalty"], as_index=False)
        .agg(attempts=("solved", "size"), solve_rate=("solved", "mean"))
        .sort_values("attempts", ascending=False),
    )
    if not (penalties := inputs.table("choose", "penalties")).empty:
        yield TableExhibit(
            "penalties",
            "Choosing the penalty",
            "The main model on the tuning problems, which the test does not use.",
            penalties.rename(columns={"solved": "solve_rate"}),
        )


def _contrasts(inputs: Inputs[Design]) -> Iterator[dict[str, object]]:
    estimates = inputs.estimates
    for name, (treated, control) in inputs.design.contrasts.items():
        if gain := estimates.get(f"{name}.gain"):
            low, high = gain.ci or (np.nan, np.nan)
            yield {
                "condition": treated,
                "against": control,
                "gain": gain.value,
                "low": low,
                "high": high,
                "seeds_replicating": estimates[f"{name}.replicated"].value,
                "expansions_saved": estimates[f"{name}.expansions_saved"].value,
            }


def _by_distance(outcomes: Outcomes, design: Design) -> Figure:
    grid, names = outcomes.grid, [name for name in design.arms if ("", name) in outcomes.arms]
    figure, columns = panels(len(outcomes.distances), height=1.2 + 0.19 * len(names), sharey=True)
    for code, (axes, distance) in enumerate(zip(columns, outcomes.distances, strict=True)):
        for place, name in enumerate(names):
            solved = np.where(grid.distances == code, outcomes.arms["", name]["solved"], np.nan)
            rate = grid.mean(solved, (0, 1))
            colour, marker = _LEARNED if name in design.conditions else _CONTROL
            axes.hlines(place, *(rate.ci or (np.nan, np.nan)), color=colour, linewidth=1)
            axes.plot(np.nanmean(solved), place, marker, color=colour, markersize=4)
        title = "Distance unknown" if np.isnan(distance) else f"Distance {distance:g}"
        axes.set(title=title, xlabel="Solve rate", xlim=(-0.08, 1.08), xticks=(0, 0.5, 1))
        axes.grid(axis="y", color=GREY, alpha=0.15)
    columns[0].set_yticks(range(len(names)), names)
    columns[0].set_ylim(len(names) - 0.5, -0.5)
    keys = [
        Line2D([], [], color=colour, marker=marker, markersize=4, linewidth=1, label=label)
        for label, (colour, marker) in ((design.heads[0], _LEARNED), ("control", _CONTROL))
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    return figure


def _by_seed(outcomes: Outcomes, design: Design) -> Figure:
    figure, (axes,) = panels()
    treated, control = design.contrasts[design.rescue]
    arms = outcomes.arms
    labels: list[str] = []
    for model in [m for m, name in arms if name == treated and (m, control) in arms]:
        gain = arms[model, treated]["solved"] - arms[model, control]["solved"]
        seeds, place = by_seed(gain), len(labels)
        axes.plot(place + np.linspace(-0.3, 0.1, len(seeds)), seeds, "o", color=COLOURS[0], ms=3)
        mean = outcomes.grid.mean(gain)
        axes.vlines(place + 0.25, *(mean.ci or (np.nan, np.nan)), color=COLOURS[-1])
        label = "_" if labels else "mean and 95% interval"
        axes.plot(place + 0.25, np.nanmean(gain), "D", color=COLOURS[-1], ms=4, label=label)
        labels.append((model or f"{design.heads[0]}.{design.checkpoints[0]}").replace(".", "\n"))
    draw_threshold(axes, design.min_gain, "registered gain")
    axes.set_xticks(range(len(labels)), labels)
    axes.set(xlabel="Head and epoch", ylabel="Gain in solve rate")
    finish(figure)
    return figure


def _trees(nodes: pd.DataFrame, rows: pd.DataFrame, design: Design) -> FigureExhibit:
    """The farthest problem that the penalty rescues in the first seed, or else the farthest."""
    treated, control = design.contrasts[design.rescue]
    rows = rows[(rows.model == "") & (rows.seed == design.seeds[0])]
    place = ["trajectory", "start"]
    pairs = rows[rows.condition == treated].merge(rows[rows.condition == control], on=place)
    pairs = pairs.assign(rescued=pairs.solved_x & ~pairs.solved_y)
    chosen = pairs.sort_values(["rescued", "distance_x"], ascending=False).iloc[0]
    nodes = nodes[(nodes.trajectory == chosen.trajectory) & (nodes.start == chosen.start)]

    figure, both = panels(1, 2, height=2.3, sharex=True)
    for axes, name, side in zip(both, (control, treated), "yx", strict=True):
        _draw_tree(axes, nodes[nodes.condition == name])
        ending = "solved" if chosen[f"solved_{side}"] else "not solved"
        axes.set_title(f"{name}: {ending} after {chosen[f'expansions_{side}']} expansions")
    both[1].set_xlabel("Actions taken")
    keys = [Line2D([], [], color=colour, label=kind) for kind, colour in _KINDS.items()]
    goal = Line2D([], [], color=COLOURS[-1], marker="*", ms=9, linestyle="", label="goal")
    figure.legend(handles=[*keys, goal], loc="outside lower center", ncols=4)
    return FigureExhibit(
        "search_trees",
        "One search with and without the penalty",
        f"The nodes that the beam kept, best at the top, from state {chosen.start + 1} of "
        f"{chosen.trajectory} with seed {design.seeds[0]}. It is the farthest problem that the "
        "penalty rescues in that seed, if it rescues any.",
        figure,
    )


def _draw_tree(axes: Axes, nodes: pd.DataFrame) -> None:
    ranks = dict(zip((tuple(path.split()) for path in nodes.path), nodes["rank"], strict=True))
    for (path, rank), is_goal in zip(ranks.items(), nodes.is_goal, strict=True):
        marker, size = ("*", 11) if is_goal else ("o", 3)
        axes.plot(len(path), rank, marker, color=COLOURS[-1], markersize=size, zorder=3)
        if path:
            action = path[-1]
            kind = (
                "root" if at_root(action) else "hidden site" if is_hidden(action) else "other site"
            )
            axes.plot([len(path) - 1, len(path)], [ranks[path[:-1]], rank], color=_KINDS[kind])
            axes.annotate(
                f"{site_of(action)} {op_of(action)}",
                (len(path), rank),
                xytext=(0, 5),
                textcoords="offset points",
                ha="center",
                fontsize=5.5,
                bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5},
            )
    width = max(ranks.values()) + 1
    axes.set_yticks(range(width), [str(rank + 1) for rank in range(width)])
    axes.set(ylabel="Rank in the beam", ylim=(width - 0.6, -0.6), xmargin=0.1)
    axes.locator_params(axis="x", integer=True)
