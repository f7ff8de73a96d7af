"""The named estimates behind P1 to P4, whether from evidence or from a table of figures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from claimlock.errors import suggest
from claimlock.estimates import share_of
from claimlock.evidence.findings import Estimate, Estimates
from claimlock.evidence.tables import read_table, refuse_rows
from claimlock.study import Tables

from .audit import CLASSES, INSUFFICIENT, Search, counts_of
from .cells import layers_in
from .counting import COUNTS
from .design import COVERAGE, Design
from .luck import by_rule
from .selectivity import CONDITIONS, CONTRASTS, contrasts


def class_shares(counts: Mapping[str, int]) -> Estimates:
    """Each class's count, and its share with Wilson's interval."""
    estimates: Estimates = {}
    if total := sum(counts.values()):
        for name, count in counts.items():
            estimates[f"audit.{name}"] = count
            estimates[f"audit.{name}.share"] = share_of(count, total)
    return estimates


def audited(found: Search, kinds: pd.Series, stable: pd.Series) -> Estimates:
    """The classes under the chosen cutoffs, and their shares over all feasible ones."""
    if found.insufficient:
        missing = Estimate(value=None, note=f"{INSUFFICIENT}: {found.insufficient}")
        return {f"audit.{name}.share": missing for name in CLASSES}
    estimates = class_shares(counts_of(found))
    for name in CLASSES:
        shares = found.feasible[name] / len(kinds)
        estimates |= {
            f"audit.{name}.stable": ((kinds == name) & stable).sum(),
            f"audit.{name}.share.lowest": shares.min(),
            f"audit.{name}.share.median": shares.median(),
            f"audit.{name}.share.highest": shares.max(),
        }
    return estimates


def coverage(labels: pd.DataFrame, kinds: pd.DataFrame, design: Design, depth: int) -> Estimates:
    """What the last pilot adds by relation and against the audited baseline, and its verbs' hits.

    `labels` are all pilots' observed ones, and `kinds` gives the audited features' classes.
    """
    estimates: Estimates = {}
    early = labels.layer.isin(layers_in(design.zone, depth))
    for rule, admitted in by_rule(labels[early]).items():
        last, baseline = (admitted[(admitted.pilot == COVERAGE) == k] for k in (True, False))
        new = last[~last.feature.isin(baseline.feature)]
        for relation in design.coverage.sizes:
            estimates[f"{COVERAGE}.{rule}.new.{relation}"] = (new.relation == relation).sum()
        if len(kinds) and (kinds.kind != "").all():
            kept = set(baseline.feature) - set(kinds.feature[kinds.kind == "promiscuous"])
            estimates[f"{COVERAGE}.{rule}.new_after_audit"] = (~last.feature.isin(kept)).sum()
    of_verbs = (labels.pilot == COVERAGE) & labels.relation.isin(design.verbs.relations)
    middle = labels.layer.isin(layers_in(design.verbs.zone, depth))
    return estimates | verbs(
        labels.hits[of_verbs & early].sum(), labels.hits[of_verbs & middle].sum()
    )


def verbs(early: float, middle: float) -> Estimates:
    return {
        "verbs.early": early,
        "verbs.middle": middle,
        "verbs.total": early + middle,
        "verbs.middle_ratio": middle / max(early, 1),
        "verbs.early_ratio": early / max(middle, 1),
    }


def read_figures(path: Path, design: Design) -> Tables:
    """A table of `estimate` and `value`: another run's counts and means, as published."""
    counts = [f"audit.{name}" for name in CLASSES] + ["verbs.early", "verbs.middle"]
    counts += [
        f"{pilot}.{rule}.{count}"
        for pilot in design.all_pilots
        for rule in ("comparability", "stable")
        for count in COUNTS
    ]
    known = counts + [f"{z}.{name}" for z in _zones(design) for name in (*CONDITIONS, *CONTRASTS)]
    table = read_table(path, labels=["estimate"], numbers=["value"])
    table["estimate"] = table.estimate.str.lower()
    if (unknown := ~table.estimate.isin(known)).any():
        name = table.estimate[unknown].iloc[0]
        refuse_rows(path, unknown, f"'{name}' is not a figure to give. {suggest(name, known)}")
    refuse_rows(path, table.estimate.duplicated(), "this estimate was given before. Keep one.")
    refuse_rows(path, table.value.isna(), "the value is missing. Fill it in, or drop the row.")
    not_whole = (table.value < 0) | (table.value % 1 != 0)
    refuse_rows(path, table.estimate.isin(counts) & not_whole, "a count is a whole number.")
    return {"pilots": {"figures": table}}


def from_figures(figures: pd.DataFrame, design: Design) -> Estimates:
    """The figures, with what follows from them. Shares need all classes but `borderline`."""
    given = dict(zip(figures.estimate, figures.value, strict=True))
    estimates: Estimates = {}
    if all(f"audit.{name}" in given for name in CLASSES if name != "borderline"):
        estimates |= class_shares({name: int(given.get(f"audit.{name}", 0)) for name in CLASSES})
    if {"verbs.early", "verbs.middle"} <= given.keys():
        estimates |= verbs(given["verbs.early"], given["verbs.middle"])
    for zone in _zones(design):
        means = contrasts(*(given.get(f"{zone}.{name}", np.nan) for name in CONDITIONS))
        estimates |= {f"{zone}.{name}": float(value) for name, value in means.items()}
    return estimates | given


def _zones(design: Design) -> list[str]:
    selectivity = design.selectivity
    return [f"{probe}.{zone}" for probe in selectivity.probes for zone in selectivity.zones]
