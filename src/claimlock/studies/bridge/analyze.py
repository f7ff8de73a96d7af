"""From points to the estimates that checks L2-a to L2-e and the verdict are written over.

An estimate's scope is a shape, `new` (every shape but classification), `pooled` (all of them) or
`weakest` (the lowest figure among informative new shapes, so one check covers any number).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from claimlock.estimates import lowest
from claimlock.evidence.findings import Estimate, Estimates, Findings, Trivial
from claimlock.study import Inputs

from . import trends
from .design import Design
from .information import Floats
from .points import Exclusion, Ladder, Point, measure_points
from .predictions import predictions, shortcut_accuracy

Described = dict[str, Estimate]


def analyze(inputs: Inputs[Design]) -> Findings:
    design = inputs.design
    ladder = measure_points(predictions(inputs), design)
    scopes = describe_scopes(ladder, design)
    estimates: Estimates = {
        f"{scope}.{name}": value for scope, found in scopes.items() for name, value in found.items()
    }
    new = [name for name, shape in design.shapes.items() if shape.kind != "classification"]
    informative = [scopes[name] for name in new if scopes[name]["informative"].value]
    estimates["new.informative_shapes"] = len(informative)
    estimates["excluded_runs"] = len(ladder.excluded)
    if informative:
        for name in ("spearman", "slope"):
            estimates[f"weakest.{name}"] = lowest([found[name] for found in informative])
    excluded = pd.DataFrame(map(vars, ladder.excluded), columns=list(Exclusion.__annotations__))
    return Findings(
        estimates,
        tables={"points": ladder.table, "excluded": excluded},
        trivial=tuple(_trivial(inputs, ladder, scopes["pooled"])),
    )


def describe_scopes(ladder: Ladder, design: Design) -> dict[str, Described]:
    """The estimates of each shape, of the new shapes together, and of all."""
    shapes = np.array([point.shape for point in ladder.points], dtype=str)
    new = [name for name, shape in design.shapes.items() if shape.kind != "classification"]
    members = {name: shapes == name for name in dict.fromkeys([*design.shapes, *shapes.tolist()])}
    pools = {"new": np.isin(shapes, new), "pooled": np.ones(len(shapes), dtype=bool)}
    channels = trends.channel_points(ladder.points, ladder.golds, design.estimator)
    thresholds = dict.fromkeys(pools, design.thresholds.pooled_spearman)
    scopes = {}
    for name, chosen in (members | pools).items():
        points = [ladder.points[i] for i in np.flatnonzero(chosen)]
        simulated = (channels[0][:, chosen], channels[1][:, chosen]) if channels else None
        threshold = thresholds.get(name, design.thresholds.shape_spearman)
        scopes[name] = _Scope(points, design, threshold).estimates(simulated)
    for name, chosen in pools.items():
        informative = any(scopes[shape]["informative"].value for shape in set(shapes[chosen]))
        scopes[name]["informative"] = Estimate(value=informative)
    return scopes


@dataclass(frozen=True)
class _Scope:
    points: list[Point]
    design: Design
    #: What its Spearman's ρ must exceed.
    threshold: float

    def column(self, name: str) -> Floats:
        return np.array([getattr(point, name) for point in self.points], dtype=float)

    def estimates(self, channels: tuple[Floats, Floats] | None) -> Described:
        guards, models = self.design.guards, len({point.model for point in self.points})
        span = round(float(np.ptp(self.column("accuracy"))), 12) if self.points else None
        informative = models >= guards.min_models and (span or 0) >= guards.min_accuracy_span
        found = {"n": len(self.points), "models": models, "accuracy_span": span}
        estimates = {k: Estimate.of(v) for k, v in (found | {"informative": informative}).items()}
        if len(self.points) < 2:
            return estimates

        null = self.design.thresholds.null_ratio * self.column("null_information")
        estimates["above_null"] = Estimate.of((self.column("mutual_information") > null).mean())
        estimates |= self.trends(models)
        estimates |= self.models_needed(estimates, models)
        if channels:
            slopes = trends.slope(*channels, np.ones(len(self.points)))
            if band := trends.middle_95(slopes):
                estimates["channel_slope"] = Estimate(value=float(np.nanmedian(slopes)), ci=band)
                if isinstance(seen := estimates["slope"].value, float):
                    estimates["within_band"] = Estimate(value=band[0] <= seen <= band[1])
        return estimates

    def trends(self, models: int) -> Described:
        """Within a shape each point is a model, so the two ways to resample are one."""
        estimator, x = self.design.estimator, self.column("mutual_information")
        weights = {"models": trends.resampled([point.model for point in self.points], estimator)}
        if models < len(x):
            weights["points"] = trends.resampled(range(len(x)), estimator)
        estimates = {}
        for name, statistic, y in (
            ("spearman", trends.spearman, self.column("accuracy")),
            ("slope", trends.slope, self.column("holdout_gain")),
        ):
            value = float(statistic(x, y, np.ones(len(x))))
            note = "" if np.isfinite(value) else "the points do not vary"
            by = {
                unit: Estimate.of(
                    Estimate(value=value, ci=trends.middle_95(statistic(x, y, drawn)), note=note)
                )
                for unit, drawn in weights.items()
                if unit == "points" or models > 1
            }
            estimates[name] = by.get(estimator.resample, by.get("models", Estimate.of(value)))
            if len(weights) > 1:
                estimates |= {f"{name}_by_{unit}": estimate for unit, estimate in by.items()}
        return estimates

    def models_needed(self, estimates: Described, models: int) -> Described:
        """For each check whose interval holds its threshold, were the estimate the truth."""
        limits, threshold, needed = self.design.thresholds, self.threshold, {}
        points_a_model = len(self.points) / models
        rho, slope = estimates["spearman"], estimates["slope"]
        if isinstance(rho.value, float) and rho.ci and rho.value <= threshold < rho.ci[1]:
            points = trends.models_for_spearman(rho.value, threshold, limits.power)
            needed["spearman"] = max(np.ceil(points / points_a_model), models + 1)
        if isinstance(slope.value, float) and slope.ci and slope.ci[0] <= 0 < slope.ci[1]:
            needed["slope"] = trends.models_for_slope(slope.value, slope.ci, models, limits.power)
        return {
            f"{name}_models_needed": Estimate(value=int(count))
            for name, count in needed.items()
            if np.isfinite(count)
        }


def _trivial(inputs: Inputs[Design], ladder: Ladder, pooled: Described) -> Iterator[Trivial]:
    runs = sorted(zip(ladder.points, ladder.golds, strict=True), key=lambda run: run[0].accuracy)
    shortcuts = shortcut_accuracy(inputs)
    for shape, (best, golds) in sorted({run[0].shape: run for run in runs}.items()):
        scores = {"always the commonest class": golds.sum(0).max() / golds.sum()}
        if shape in shortcuts:
            scores["the prompt's last number"] = shortcuts[shape]
        for strategy, score in scores.items():
            yield Trivial(
                measure=f"{shape} accuracy",
                strategy=strategy,
                score=score,
                model=best.model,
                model_score=best.accuracy,
            )
    if "within_band" in pooled:
        yield Trivial.model_validate(
            {
                "measure": "pooled slope of ΔG on I",
                "strategy": "channels that copy the gold or else guess",
                "score": pooled["channel_slope"].value,
                "model": "the ladder",
                "model_score": pooled["slope"].value,
            }
        )
