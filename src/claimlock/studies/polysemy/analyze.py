"""The three analyses: the audit, the count after the last pilot, and the follow-up."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from claimlock.estimates import mean_of
from claimlock.evidence.cell import rng_for
from claimlock.evidence.findings import Estimate, Estimates, Findings, Trivial
from claimlock.study import Inputs

from . import counting, heldout, luck, selectivity
from .audit import INSUFFICIENT, Search, anchored_search, classes_of, metrics
from .cells import layers_in
from .design import COVERAGE, Design, Version
from .estimates import audited, coverage, from_figures
from .features import label_pilots, outputs_of, weigh
from .labels import OBSERVED, output_words
from .meaning import meaning


def audit(inputs: Inputs[Design]) -> Findings:
    """Label the first pilots, and class their features."""
    design, outputs = inputs.design, outputs_of(inputs, "pilots")
    if not (given := inputs.table("pilots", "figures")).empty:
        return Findings(from_figures(given, design))
    if outputs.empty:
        return Findings()
    words = output_words(outputs)
    tables = label_pilots(inputs, "pilots", design.audited, outputs, words)
    labels, hits = tables["labels"], tables["hits"]
    weighed, against_luck = weigh(labels, hits, outputs, design)
    tables |= weighed
    features = tables["features"]
    tables["agreement"] = counting.agreement(labels, hits, list(design.audited))
    estimates = counting.agreement_estimates(tables["agreement"])
    tables["counts"] = counting.pilot_counts(labels, list(design.audited), design)
    estimates |= counting.count_estimates(tables["counts"], design)
    estimates |= {f"audit.luck.{name}": value for name, value in against_luck.items()}
    estimates["audit.features"] = len(features)
    if features.empty:
        return Findings(estimates, tables)

    judged, searches = design.audit.judged_by, {}
    for version in get_args(Version):
        measured = metrics(list(features.tokens), list(features.entities), version, design.audit)
        searches[version] = found = anchored_search(
            measured.set_axis(features.name), version, design.audit
        )
        estimates[f"audit.{version}.status"] = INSUFFICIENT if found.insufficient else "CLASSIFIED"
        estimates[f"audit.{version}.feasible"] = len(found.feasible)
        tables[f"cutoffs_{version}"] = found.feasible
        tables[f"metrics_{version}"] = measured.assign(
            feature=features.feature.to_numpy(), kind=classes_of(measured, found, version)
        )

    rng = rng_for("audit", design.seed)
    sense = meaning(list(features.feature), words, inputs.table("pilots", "links"), rng)
    tables["meaning"] = sense.rename_axis("feature").reset_index()
    estimates["audit.meaning"] = _mean(sense.meaning, design)
    estimates["audit.meaning_by_chance"] = sense.meaning_by_chance.mean()
    kinds = tables[f"metrics_{judged}"].kind
    estimates |= audited(searches[judged], kinds, features.stable)

    baselines = []
    if not searches[judged].insufficient:
        scrambled = _scrambled_share(features, searches[judged], inputs, rng)
        estimates["audit.monosemantic.share_if_scrambled"] = scrambled
        share = (kinds == "monosemantic").mean()
        baselines.append(("monosemantic share", "random tokens and entities", scrambled, share))
    if sense.meaning.notna().any():
        scores = sense.meaning_by_chance.mean(), sense.meaning.mean()
        baselines.append(("share of output words close in meaning", "random words", *scores))
    return Findings(estimates, tables, trivial=_trivial(baselines, design))


def count(inputs: Inputs[Design]) -> Findings:
    """Add the last pilot, weigh every label against luck, and say what the follow-up measures."""
    design, outputs = inputs.design, outputs_of(inputs, "pilots", "coverage")
    if outputs.empty:
        return Findings()
    words, depth = output_words(outputs), int(outputs.depth.iloc[0])
    tables = {
        name: pd.concat([inputs.table("audit", name), rows], ignore_index=True)
        for name, rows in label_pilots(inputs, "coverage", [COVERAGE], outputs, words).items()
    }
    labels, hits = tables.pop("labels"), tables.pop("hits")
    early = labels[labels.layer.isin(layers_in(design.zone, depth))]
    tables["counts"] = counting.pilot_counts(early, list(design.all_pilots), design)
    estimates = counting.count_estimates(tables["counts"], design)
    kinds = inputs.table("audit", f"metrics_{design.audit.judged_by}")
    estimates |= coverage(labels[labels.null == OBSERVED], kinds, design, depth)

    weighed, against_luck = weigh(labels, hits, outputs, design)
    estimates |= {f"luck.{name}": value for name, value in against_luck.items()}
    features = weighed["features"]

    steps = ("pilots", "coverage")
    scanned = pd.concat([inputs.table(step, "pairs").subject for step in steps])
    spare = pd.concat([inputs.table(step, "spare") for step in steps]).drop(columns="pilot")
    spare, rng = spare[~spare.subject.isin(scanned)], rng_for("held out", design.seed)
    chosen = heldout.choose(features, words, spare, most=design.luck.held_out, rng=rng)
    chosen["scan"] = np.where(chosen.layer.isin(layers_in(design.zone, depth)), "early", "rest")
    followup = {
        "depth": depth,
        "subjects": {scan: sorted(set(rows.subject)) for scan, rows in chosen.groupby("scan")},
        "items": {
            name: selectivity.items(features, hits, probe.relation, design, depth)
            for name, probe in design.selectivity.probes.items()
        },
    }
    expected = Estimate.of(estimates["luck.comparability.expected"]).value
    baseline = ("labelled features", "permuted targets or neurons", expected, len(features))
    tables |= weighed | {"held_out": chosen}
    return Findings(estimates, tables, {"followup": followup}, _trivial([baseline], design))


def follow_up(inputs: Inputs[Design]) -> Findings:
    """Confirm the labels on held-out subjects, and measure selectivity."""
    design, wanted = inputs.design, inputs.document("followup")
    if wanted is None or "followup" not in inputs.evidence:
        return Findings()
    if not inputs.evidence["followup"].complete:
        return Findings()
    estimates: Estimates = {}
    tables, baselines = {}, []
    if wanted["subjects"]:
        subjects = inputs.table("followup", "subjects")
        scans = inputs.table("count", "held_out").groupby("scan")
        tested = heldout.confirm([(rows, subjects[subjects.scan == scan]) for scan, rows in scans])
        tables["confirmation"] = tested.reset_index()
        rate = tested.held_out_hits / tested.held_out
        features = inputs.table("count", "features").set_index("feature").loc[tested.index]
        for rule, own in luck.by_rule(features).items():
            confirmed = tested.held_out_q[own.index] <= design.luck.fdr
            estimates |= {
                f"held_out.{rule}.tested": len(own),
                f"held_out.{rule}.confirmed": confirmed.sum(),
                f"held_out.{rule}.rate": _mean(rate[own.index], design),
                f"held_out.{rule}.excess": _mean((rate - tested.control_rate)[own.index], design),
            }
        if len(tested):
            scores = tested.control_rate.mean(), rate.mean()
            baselines.append(("held-out selection rate", "other labels' subjects", *scores))

    if not (rows := inputs.table("followup")).empty:
        bars = pd.Series(np.median(np.stack(list(inputs.table("coverage", "subjects").bars)), 0))
        tables["selectivity"] = zones = selectivity.by_zone(rows, bars, design, wanted["depth"])
        for row in zones.to_dict("records"):
            name, interval = f"{row['probe']}.{row['zone']}", (row["low"], row["high"])
            estimates[f"{name}.features"] = row["features"]
            estimates[f"{name}.{row['quantity']}"] = Estimate(value=row["value"], ci=interval)
            if row["quantity"] == "context_ratio":
                estimates[f"{name}.context"] = selectivity.context(row["value"], design)
    for probe in design.selectivity.probes:
        for zone in design.selectivity.zones:
            estimates.setdefault(f"{probe}.{zone}.features", 0)
    return Findings(estimates, tables, trivial=_trivial(baselines, design))


def _trivial(baselines: list[tuple[str, str, Any, Any]], design: Design) -> tuple[Trivial, ...]:
    name = design.model.name
    return tuple(
        Trivial(measure=measure, strategy=strategy, score=score, model=name, model_score=own)
        for measure, strategy, score, own in baselines
    )


def _mean(values: pd.Series, design: Design) -> Estimate:
    rng = rng_for("interval", design.seed)
    return mean_of(values, resamples=design.resamples, rng=rng, method="percentile")


def _scrambled_share(
    features: pd.DataFrame, found: Search, inputs: Inputs[Design], rng: np.random.Generator
) -> float:
    """The monosemantic share if each feature had as many tokens and entities, but random ones."""
    design, version = inputs.design, inputs.design.audit.judged_by
    pools = {
        "tokens": np.concatenate(features.tokens.to_numpy()),
        "entities": inputs.table("pilots", "pairs").subject.to_numpy(),
    }
    tokens, entities = (
        [list(rng.choice(pool, len(own))) for own in features[column]]
        for column, pool in pools.items()
    )
    kinds = classes_of(metrics(tokens, entities, version, design.audit), found, version)
    return float((kinds == "monosemantic").mean())
