"""What `claimlock bridge` prints: points and trends, with no verdict."""

import math
from dataclasses import dataclass

import pandas as pd

from claimlock.evidence.findings import Estimate
from claimlock.gates.checks import show
from claimlock.records import Scalar
from claimlock.report.terminal import console, print_table

from .analyze import Described, describe_scopes
from .design import Design
from .points import Exclusion, Point, measure_points
from .trends import Interval

#: With fewer items than this to a class, most of a plug-in I is bias.
_FEWEST_A_CLASS = 5


@dataclass(frozen=True)
class Trend:
    n: Scalar
    models: Scalar
    spearman: Scalar
    slope: Scalar
    #: Intervals draw all of a model's points together.
    spearman_ci: Interval | None
    slope_ci: Interval | None
    #: The slopes of 95% of simulated ladders of noisy channels, with the same accuracies.
    channel_band: Interval | None


@dataclass(frozen=True)
class Summary:
    points: list[Point]
    excluded: list[Exclusion]
    shapes: dict[str, Trend]
    pooled: Trend
    notes: list[str]


def summarize(predictions: pd.DataFrame, design: Design) -> Summary:
    ladder = measure_points(predictions, design)
    scopes = describe_scopes(ladder, design)
    sizes = predictions.groupby("shape")[["item", "gold"]].nunique()
    sparse = sizes.gold[sizes["item"] < _FEWEST_A_CLASS * sizes.gold]
    notes = [
        f"'{shape}' has under {_FEWEST_A_CLASS} items for each of its {classes} classes, so its I "
        "is mostly bias: compare null I. Integer answers can be reduced with --modulus 4."
        for shape, classes in sparse.items()
    ]
    shapes = {shape: _trend(scopes[shape]) for shape in sorted({p.shape for p in ladder.points})}
    return Summary(ladder.points, ladder.excluded, shapes, _trend(scopes["pooled"]), notes)


def print_summary(summary: Summary) -> None:
    def figures(*values: float) -> list[str]:
        return ["" if math.isnan(value) else f"{value:.3f}" for value in values]

    def with_interval(value: Scalar, interval: Interval | None) -> str:
        shown = f"{value:.3f}" if isinstance(value, float) else show(value)
        return f"{shown} {_interval(interval)}"

    print_table(
        ("shape", "model", "n", "?", "accuracy", "exact", "I", "null I", "ΔG"),
        (
            (
                *(p.shape, p.model, str(p.n), str(p.unparsed)),
                *figures(p.accuracy, p.exact_accuracy),
                *figures(p.mutual_information, p.null_information, p.holdout_gain),
            )
            for p in summary.points
        ),
    )
    console().print()
    print_table(
        ("shape", "n", "ρ(I, accuracy)", "slope of ΔG on I", "noisy channels"),
        (
            (
                *(name, str(trend.n)),
                with_interval(trend.spearman, trend.spearman_ci),
                with_interval(trend.slope, trend.slope_ci),
                _interval(trend.channel_band),
            )
            for name, trend in [*summary.shapes.items(), ("pooled", summary.pooled)]
        ),
    )
    excluded = (f"Excluded {run.model} on {run.shape}: {run.reason}." for run in summary.excluded)
    for line in (*excluded, *summary.notes):
        console().print(line)


def _trend(estimates: Described) -> Trend:
    def get(name: str) -> Estimate:
        return estimates.get(f"{name}_by_models", estimates.get(name, Estimate(value=None)))

    n, models, rho, slope = map(get, ("n", "models", "spearman", "slope"))
    band = get("channel_slope").ci
    return Trend(n.value, models.value, rho.value, slope.value, rho.ci, slope.ci, band)


def _interval(interval: Interval | None) -> str:
    return f"[{interval[0]:.2f}, {interval[1]:.2f}]" if interval else ""
