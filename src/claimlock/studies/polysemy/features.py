"""From stored evidence to labels, and from labels to a row for each feature."""

from collections.abc import Iterable

import pandas as pd

from claimlock.evidence.cell import rng_for
from claimlock.evidence.findings import Estimates
from claimlock.study import Inputs

from . import luck
from .cells import layers_in
from .design import Design
from .labels import OBSERVED, Scan


def outputs_of(inputs: Inputs[Design], *steps: str) -> pd.DataFrame:
    """Every scanned neuron's output tokens. Empty unless all these steps ran to the end."""
    if not all(step in inputs.evidence and inputs.evidence[step].complete for step in steps):
        return pd.DataFrame()
    if inputs.table(steps[-1], "pairs").empty:
        return pd.DataFrame()
    outputs = pd.concat([inputs.table(step, "outputs") for step in steps])
    outputs = outputs.astype({"feature": int, "layer": int, "neuron": int, "depth": int})
    return outputs.drop_duplicates("feature").sort_values("feature", ignore_index=True)


def label_pilots(
    inputs: Inputs[Design],
    step: str,
    pilots: Iterable[str],
    outputs: pd.DataFrame,
    words: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """The tables of `Labelled` for a step's pilots, in their order."""
    design, pairs, subjects = inputs.design, *(inputs.table(step, t) for t in ("pairs", "subjects"))
    depth, width = int(outputs.depth.iloc[0]), int(outputs.neuron.max()) + 1
    found = {}
    for name in pilots:
        own = words[(words.feature // width).isin(layers_in(design.zone_of(name), depth))]
        scan = Scan(pairs[pairs.pilot == name], subjects[subjects.pilot == name], own, width)
        rng = rng_for("nulls", design.seed, name)
        found[name] = scan.label(design.labelling, permutations=design.luck.permutations, rng=rng)
    return {
        table: pd.concat(
            [getattr(labelled, table).assign(pilot=name) for name, labelled in found.items()],
            ignore_index=True,
        )
        for table in ("labels", "hits", "saturation")
    }


def weigh(
    labels: pd.DataFrame, hits: pd.DataFrame, outputs: pd.DataFrame, design: Design
) -> tuple[dict[str, pd.DataFrame], Estimates]:
    """Some pilots' labelled features, with their q-values, and their numbers against luck's."""
    best, draws = luck.best_labels(labels), design.luck.permutations
    features = _describe(best[best.null == OBSERVED], hits, outputs)
    tables = {"features": features.assign(q=luck.q_values(best, draws))}
    admitted = luck.by_rule(best)
    estimates: Estimates = {"stable.by_ngrams": (features.stable & features.by_ngrams).sum()}
    for rule, own in luck.by_rule(tables["features"]).items():
        estimates |= {f"{rule}.{k}": v for k, v in luck.summary(admitted[rule], draws).items()}
        estimates[f"{rule}.discoveries"] = (own.q <= design.luck.fdr).sum()
        estimates[f"{rule}.several_targets"] = sum(len(targets) > 1 for targets in own.targets)
    for by in ("layer", "relation"):
        parts = {rule: luck.against_luck(rows, [by], draws) for rule, rows in admitted.items()}
        tables[f"by_{by}"] = pd.concat(parts, names=["rule"]).reset_index()
    return tables, estimates


def _describe(labels: pd.DataFrame, hits: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
    """Each feature's label with its name, its output tokens, and the words of all its hits."""
    features = labels.drop(columns=["null", "draw"]).merge(outputs[["feature", "neuron", "tokens"]])
    entities: dict[int, set[str]] = {feature: set() for feature in hits.feature}
    targets: dict[int, set[str]] = {feature: set() for feature in hits.feature}
    for feature, subject, target in zip(hits.feature, hits.subject, hits.target, strict=True):
        entities[feature].add(subject)
        targets[feature].add(target)
    return features.assign(
        name="L" + features.layer.astype("str") + "_F" + features.neuron.astype("str"),
        entities=features.feature.map(lambda feature: sorted(entities[feature])),
        targets=features.feature.map(lambda feature: sorted(targets[feature])),
    )
