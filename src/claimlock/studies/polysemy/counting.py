"""Counting labels over the pilots, and comparing the pilots' labels (M1 and M2)."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from claimlock.evidence.findings import Estimates

from .design import Design
from .labels import OBSERVED
from .luck import against_luck, by_rule

COUNTS = ("labels", "new", "cumulative")


def pilot_counts(labels: pd.DataFrame, pilots: list[str], design: Design) -> pd.DataFrame:
    """For each counting rule and pilot: its labels, the new ones and all so far, each with luck's.

    `labels` come in the order of the pilots.
    """
    rows = []
    for rule, admitted in by_rule(labels).items():
        own, new = (
            against_luck(part, ["pilot"], design.luck.permutations).reindex(pilots, fill_value=0)
            for part in (admitted, admitted.drop_duplicates(["draw", "feature"]))
        )
        columns: dict[str, pd.Series] = {}
        for name, count in zip(COUNTS, (own, new, new.cumsum()), strict=True):
            columns |= {name: count.observed, f"{name}_by_luck": count.luck}
        rows.append(pd.DataFrame(columns).reset_index().assign(rule=rule))
    return pd.concat(rows, ignore_index=True)


def count_estimates(counts: pd.DataFrame, design: Design) -> Estimates:
    estimates: Estimates = {}
    for row in counts.to_dict("records"):
        name = f"{row['pilot']}.{row['rule']}"
        estimates |= {f"{name}.{count}": row[count] for count in COUNTS}
        reached = {
            k: least for k, least in design.labelling.branches.items() if row["new"] >= least
        }
        estimates[f"{name}.branch"] = max(reached, key=reached.__getitem__, default=None)
    return estimates


def agreement(labels: pd.DataFrame, hits: pd.DataFrame, pilots: Sequence[str]) -> pd.DataFrame:
    """For each rule and two pilots, what became of the features that both labelled.

    Under one label with no entity in common, a shared output token is corroboration, and the lack
    of one marks a suspected artefact. Another label is drift.
    """
    sets: dict[object, tuple[str, set[str], set[str]]] = {}
    for pilot, feature, relation, subject, target in zip(
        hits.pilot, hits.feature, hits.relation, hits.subject, hits.target, strict=True
    ):
        _, entities, targets = sets.setdefault((pilot, feature), (relation, set(), set()))
        entities.add(subject)
        targets.add(target)

    rows = []
    for rule, admitted in by_rule(labels[labels.null == OBSERVED]).items():
        features = {pilot: set(admitted.feature[admitted.pilot == pilot]) for pilot in pilots}
        for first, second in combinations(pilots, 2):
            both = [(sets[first, f], sets[second, f]) for f in features[first] & features[second]]
            drifted = sum(a[0] != b[0] for a, b in both)
            shared = [bool(a[2] & b[2]) for a, b in both if a[0] == b[0] and not a[1] & b[1]]
            rows.append((rule, first, second, len(both), sum(shared), shared.count(False), drifted))
    columns = ["rule", "first", "second", "both", "corroborated", "suspect", "drifted"]
    return pd.DataFrame(rows, columns=columns)


def agreement_estimates(table: pd.DataFrame) -> Estimates:
    estimates: Estimates = {}
    for rule, rows in table.groupby("rule"):
        both = rows.both.sum()
        estimates[f"m1.{rule}.corroborated"] = rows.corroborated.sum()
        estimates[f"m1.{rule}.suspect"] = rows.suspect.sum()
        estimates[f"m2.{rule}.drift"] = rows.drifted.sum() / both if both else None
    return estimates
