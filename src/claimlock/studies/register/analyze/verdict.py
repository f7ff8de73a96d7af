"""From probes and interventions to a verdict: a family, one direction, or inconclusive."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from claimlock.estimates import mean_of
from claimlock.evidence.findings import Estimate, Estimates, Findings, Trivial
from claimlock.study import Inputs

from ..design import Decision, Design
from ..flips import RUN, flips
from ..language import DIMENSIONS

FAMILY, ONE_DIRECTION, INCONCLUSIVE = "family", "one direction", "inconclusive"
FULL_RANK = len(DIMENSIONS)
MODEL = ["arm", "seed"]


def verdict(inputs: Inputs[Design]) -> Findings:
    design, rows = inputs.design, inputs.table("mechanism")
    if rows.empty:
        return Findings()
    probes, directions, sites = (
        inputs.table("mechanism", name) for name in ("probes", "directions", "sites")
    )
    # Each content counts equally, though a request has more labels than an assertion.
    by_content = probes.groupby(["source", "rank", *MODEL, "content"]).correct.mean()
    accuracy = by_content.groupby([*MODEL, "source", "rank"]).mean().reset_index()
    gaps = by_content["model"][FULL_RANK] - by_content["model"][1]
    flipped = flips(rows, rows[rows.operation == "none"], by=MODEL)
    rates = flipped.drop(columns="content").groupby([*MODEL, *RUN], sort=False).mean().reset_index()
    swings = _dial_swings(rows)
    chosen = sites[sites.chosen].groupby(MODEL).site.first()
    vectors = directions.set_index([*MODEL, "dimension"]).vector.to_dict()

    estimates: Estimates = {}
    summaries = []
    model: Any
    for model, own in rates.groupby(MODEL, sort=False):
        name = "{}.seed{}".format(*model)
        gap = _over_contents(gaps[model], design.decision)
        found = {
            "rank_gap": gaps[model].mean(),
            "dial_weakest_swing": swings[model],
            **_geometry([vectors[*model, dimension] for dimension in DIMENSIONS]),
            **_interventions(own),
        }
        summary = {
            "verdict": decide(found, gap.ci, design.decision),
            "site": chosen[model],
            **found,
        }
        estimates |= {f"{name}.{k}": v for k, v in (summary | {"rank_gap": gap}).items()}
        summaries.append(dict(zip(MODEL, model, strict=True)) | summary)

    seeds = pd.DataFrame(summaries)
    swaps = flipped[flipped.operation == "interchange"]
    hits = swaps.groupby(["arm", "dimension", "content"])[list(DIMENSIONS)].mean()
    trivial: list[Trivial] = []
    for arm in seeds.arm.unique():
        own = seeds[seeds.arm == arm]
        pooled = {f"flip.{d}": hits[d][arm, d] for d in DIMENSIONS}
        pooled["rank_gap"] = gaps[arm].groupby("content").mean()
        estimates |= {f"{arm}.{k}": _over_contents(v, design.decision) for k, v in pooled.items()}
        for name in ("weakest_flip", "worst_spill", "largest_cosine", "first_singular_share"):
            estimates[f"{arm}.{name}"] = own[name].mean()
        if len(own) == len(design.seeds):
            estimates[f"{arm}.seeds_family"] = (own.verdict == FAMILY).sum()
            estimates[f"{arm}.seeds_one_direction"] = (own.verdict == ONE_DIRECTION).sum()
        trivial += _trivial(arm, own, accuracy[accuracy.arm == arm])
    estimates |= _against_first_arm(seeds, design)
    tables = {"seeds": seeds, "flips": rates, "accuracy": accuracy}
    return Findings(estimates, tables=tables, trivial=tuple(trivial))


def decide(
    found: Mapping[str, float], gap_interval: tuple[float, float] | None, rule: Decision
) -> str:
    """One seed's verdict. Rounding lets 0.8 - 0.7 reach a threshold of 0.1."""
    value = {name: round(number, 12) for name, number in found.items()}
    if (
        value["rank_gap"] >= rule.family_gap
        and gap_interval is not None
        and gap_interval[0] > 0
        and value["weakest_flip"] >= rule.min_flip
        and value["worst_spill"] <= rule.max_spill
        and value["content_kept"] >= rule.min_content
        and value["margin_over_random"] > 0
    ):
        return FAMILY
    if (
        value["rank_gap"] <= rule.dial_gap
        and value["dial_weakest_swing"] >= rule.min_flip
        and value["dial_content_kept"] >= rule.min_content
    ):
        return ONE_DIRECTION
    return INCONCLUSIVE


def _over_contents(values: pd.Series[float], rule: Decision) -> Estimate:
    return mean_of(values, resamples=rule.resamples, rng=0)


def _geometry(directions: ArrayLike) -> dict[str, float]:
    vectors = np.array(directions, dtype=float)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = vectors / np.where(lengths > 0, lengths, 1)
    named = combinations(zip(DIMENSIONS, units, strict=True), 2)
    cosines = {f"cosine.{a}{b}": float(u @ v) for (a, u), (b, v) in named}
    singular = np.linalg.svd(units, compute_uv=False)
    return {
        **cosines,
        **{f"singular_value.{number}": value for number, value in enumerate(singular, start=1)},
        "largest_cosine": max(map(abs, cosines.values())),
        "first_singular_share": singular[0] ** 2 / len(units),
    }


def _interventions(rates: pd.DataFrame) -> dict[str, float]:
    """The flip matrix of one model in brief, beside its controls."""
    operation, aimed_at = rates.operation.to_numpy(), rates.dimension.to_numpy()
    changes, kept = rates[list(DIMENSIONS)].to_numpy(), rates.content_kept.to_numpy()
    aimed = aimed_at[:, None] == np.array(list(DIMENSIONS))
    swap = operation == "interchange"
    hits, best_random = (
        changes.max(axis=0, where=aimed & runs[:, None], initial=0)
        for runs in (swap, operation == "random")
    )
    return {
        **{f"flip.{dimension}": hit for dimension, hit in zip(DIMENSIONS, hits, strict=True)},
        "mean_flip": hits.mean(),
        "weakest_flip": hits.min(),
        "worst_spill": changes[swap][~aimed[swap]].max(),
        "content_kept": kept[swap].min(),
        "best_random_flip": best_random.mean(),
        "margin_over_random": (hits - best_random).min(),
        "no_op_flip": changes[operation == "no-op"].max(),
        "dial_content_kept": kept[np.isin(operation, ["dial low", "dial high"])].min(),
    }


def _dial_swings(rows: pd.DataFrame) -> pd.Series[float]:
    """How often the least moved dimension differs between the two ends of the dial."""
    low, high = (rows[rows.operation == f"dial {end}"] for end in ("low", "high"))
    return flips(high, low, by=MODEL).groupby(MODEL)[list(DIMENSIONS)].mean().min(axis=1)


def _against_first_arm(summary: pd.DataFrame, design: Design) -> Estimates:
    """Seed by seed, how much more of the four directions a single one accounts for."""
    shares = summary.pivot(index="seed", columns="arm", values="first_singular_share")
    shares = shares.reindex(index=design.seeds, columns=list(design.arms))
    first, *others = design.arms
    estimates: Estimates = {}
    for arm in others:
        if (rise := shares[arm] - shares[first]).notna().all():
            estimates[f"{arm}.singular_share_rise"] = rise.mean()
            estimates[f"{arm}.seeds_less_separable"] = (rise > 0).sum()
    return estimates


def _trivial(arm: str, seeds: pd.DataFrame, accuracy: pd.DataFrame) -> Iterator[Trivial]:
    full = accuracy[accuracy["rank"] == FULL_RANK].groupby("source").correct.mean()
    for source, score in full.drop("model").items():
        yield Trivial(
            measure="probe accuracy",
            strategy=source,
            score=score,
            model=arm,
            model_score=full["model"],
        )
    yield Trivial(
        measure="flip rate",
        strategy="the best random direction",
        score=seeds.best_random_flip.mean(),
        model=arm,
        model_score=seeds.mean_flip.mean(),
    )
