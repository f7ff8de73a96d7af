"""ΔG against I by shape, and the tables behind it."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from claimlock.evidence.findings import Estimate
from claimlock.gates.board import Board
from claimlock.report.exhibits import Exhibit, FigureExhibit, TableExhibit
from claimlock.report.style import COLOURS, GREY, draw_threshold, panels
from claimlock.study import Inputs

from .design import Design

_MARKERS = "os^DvP<>X"


def figures(inputs: Inputs[Design], board: Board) -> Iterator[Exhibit]:
    points, excluded = (inputs.table("analysis", name) for name in ("points", "excluded"))
    if not points.empty:
        scopes = [*points["shape"].unique(), "new", "pooled"]
        yield FigureExhibit(
            "gain_against_information",
            "ΔG against I, by shape",
            "Left: one point for each model on each shape. Right: each slope with its 95% "
            "interval, over the range of slopes that noisy channels of the same accuracies give. "
            "A slope inside its band says nothing about the models beyond their accuracy.",
            _bridge(points, scopes, inputs.estimates),
        )
        yield TableExhibit(
            "trends",
            "Trends by shape",
            "'new' pools every shape but classification. Intervals are 95% bootstraps; those by "
            "model draw all of a model's points together. 'Models needed' is for a miss whose "
            "interval holds its threshold, if the estimate were the truth.",
            pd.DataFrame([_trend(scope, inputs.estimates) for scope in scopes]),
        )
        yield TableExhibit(
            "points",
            "Points",
            "Accuracy compares classes, such as residues; exact accuracy compares the answers "
            "themselves. 'Unparsed' counts every '?', with the model's errors and the executor's "
            "limits among them. Unsupported programs are no answers, and are left out of n.",
            points,
            searchable=True,
        )
    if not excluded.empty:
        yield TableExhibit("excluded", "Excluded runs", "These enter no check.", excluded)


def _bridge(points: pd.DataFrame, scopes: list[str], estimates: Mapping[str, Estimate]) -> Figure:
    figure, (scatter, slopes) = panels(2, height=3.2)
    scatter.axline((0, 0), slope=1, color=GREY, linestyle="--", linewidth=1, label="ΔG = I")
    for row, scope in enumerate(scopes):
        own = points[points["shape"] == scope]
        colour = COLOURS[row % len(COLOURS)] if len(own) else "black"
        marker = _MARKERS[row % len(_MARKERS)] if len(own) else "o"
        if len(own):
            x, y = own.mutual_information, own.holdout_gain
            scatter.scatter(x, y, s=20, color=colour, marker=marker, label=scope)
        band, slope = (estimates.get(f"{scope}.{name}") for name in ("channel_slope", "slope"))
        if band and band.ci:
            label = "noisy channels" if scope == "pooled" else ""
            slopes.hlines(row, *band.ci, color=GREY, alpha=0.3, linewidth=12, label=label)
        if slope and isinstance(slope.value, float):
            slopes.hlines(row, *(slope.ci or (slope.value, slope.value)), color=colour)
            slopes.plot(slope.value, row, marker, color=colour, markersize=5)
    scatter.set(xlabel="I(X;Y), nats", ylabel="ΔG on the holdout half, nats")
    scatter.legend()
    draw_threshold(slopes, 0, "must exceed", vertical=True)
    slopes.set_yticks(range(len(scopes)), scopes)
    slopes.set(xlabel="slope of ΔG on I", ylim=(len(scopes) - 0.5, -1.3))
    slopes.legend(loc="upper center", ncols=2)
    return figure


def _trend(scope: str, estimates: Mapping[str, Estimate]) -> dict[str, object]:
    def get(name: str) -> Estimate:
        return estimates.get(f"{scope}.{name}", Estimate(value=None))

    def interval(name: str) -> str:
        return f"{ci[0]:.2f} to {ci[1]:.2f}" if (ci := get(name).ci) else ""

    needed = (get(f"{name}_models_needed").value for name in ("spearman", "slope"))
    return {
        "shape": scope,
        "models": get("models").value,
        "informative": get("informative").value,
        "ρ": get("spearman").value,
        "ρ_interval": interval("spearman"),
        "slope": get("slope").value,
        "by_point": interval("slope_by_points") or interval("slope"),
        "by_model": interval("slope_by_models") or interval("slope"),
        "noisy_channels": interval("channel_slope"),
        "models_needed": max((str(n) for n in needed if n), key=int, default=""),
    }
