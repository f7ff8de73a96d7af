"""A small made-up model's evidence. Effect 1 plants what the original study predicted.

At effect 0 every subject selects neurons at random, and no prompt differs from another.
"""

import string
from collections import defaultdict

import numpy as np
import pandas as pd

from claimlock.study import Tables

from .cells import layers_in
from .design import COVERAGE, Design
from .selectivity import CONDITIONS

_DEPTH, _WIDTH, _OUTPUTS = 20, 40, 6
_RANDOM_PAIRS, _HELD_OUT = 150, 2
#: At effect 1: neurons for the audited pilots, for the last pilot, and for verbs further in.
_AUDITED, _NEW, _VERBS = 155, 35, 12
#: The shares of planted neurons whose outputs come from one stem, from two, and from six.
_STEMS = {1: 0.8, 2: 0.03, _OUTPUTS: 0.17}
#: What each zone adds at effect 1 to the bare, matching, other and irrelevant scores, in turn.
_RESPONSES = ((1.5, 0, 0, 0), (0, 4, 0, 0), (0, 2, 0, 0))
#: The raw score that the original's thresholds treat as one unit.
_RAW_UNIT = 200


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    stems = np.full(_DEPTH * _WIDTH, _OUTPUTS)
    planted = _plant(design, effect, rng)
    stems[list(planted)] = rng.choice(list(_STEMS), len(planted), p=list(_STEMS.values()))
    roots = np.reshape(_words(stems.size * _OUTPUTS, rng), (-1, _OUTPUTS))
    tokens = [
        [roots[feature, i % count] + "aeiouy"[i] for i in range(_OUTPUTS)]
        for feature, count in enumerate(stems)
    ]
    layer, neuron = np.divmod(np.arange(stems.size), _WIDTH)
    outputs = pd.DataFrame({"layer": layer, "neuron": neuron, "tokens": tokens, "depth": _DEPTH})

    # Each row is a pilot, a relation, the feature whose output is the target, and whether it fires.
    rows = []
    for feature, (pilot, relation) in planted.items():
        rows += [(pilot, relation, feature, True)] * (3 if stems[feature] == _OUTPUTS else 6)
    for pilot, sample in design.all_pilots.items():
        # Few neurons share the random pairs, so that some are labelled by luck.
        features = rng.choice(rng.choice(_features_in(design.zone), 6), _RANDOM_PAIRS)
        rows += [(pilot, next(iter(sample.sizes)), feature, False) for feature in features]
    pairs = pd.DataFrame(rows, columns=["pilot", "relation", "feature", "fires"])
    spare = pairs.groupby(["pilot", "relation", "feature"]).head(_HELD_OUT)
    pairs, spare = (_with_words(table, tokens, rng) for table in (pairs, spare))

    tables: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    scanned = _scan(pairs, rng)
    for name, table in (("pairs", pairs), ("subjects", scanned), ("spare", spare)):
        own = table.drop(columns=["feature", "fires"], errors="ignore")
        tables["pilots"][name] = own[own.pilot != COVERAGE]
        tables["coverage"][name] = own[own.pilot == COVERAGE]
    tables["pilots"]["outputs"] = outputs.rename_axis("feature").reset_index()
    tables["coverage"]["outputs"] = tables["pilots"]["outputs"].iloc[:0]
    tables["pilots"]["links"] = pairs[["subject", "target"]]
    held_out = _scan(spare, rng)
    tables["followup"] = {
        "subjects": pd.concat([held_out.assign(scan=scan) for scan in ("early", "rest")]),
        "rows": _prompted(design, effect, rng),
    }
    return tables


def _plant(design: Design, effect: float, rng: np.random.Generator) -> dict[int, tuple[str, str]]:
    """The pilot and relation of each planted feature."""
    first, sample = next(iter(design.audited.items()))
    roles = [(first, next(iter(sample.sizes)))] * rng.poisson(_AUDITED * effect)
    roles += [(COVERAGE, next(iter(design.coverage.sizes)))] * rng.poisson(_NEW * effect)
    verbs = [(COVERAGE, name) for name in design.verbs.relations[:1]] * rng.poisson(_VERBS * effect)
    early, middle = (rng.permutation(_features_in(z)) for z in (design.zone, design.verbs.zone))
    return dict(zip(early, roles, strict=False)) | dict(zip(middle, verbs, strict=False))


def _features_in(zone: tuple[float, float]) -> range:
    layers = layers_in(zone, _DEPTH)
    return range(layers.start * _WIDTH, layers.stop * _WIDTH)


def _words(count: int, rng: np.random.Generator) -> list[str]:
    letters = rng.choice(list(string.ascii_lowercase), (count, 6))
    return list(letters.view("U6").ravel().tolist())


def _with_words(
    pairs: pd.DataFrame, tokens: list[list[str]], rng: np.random.Generator
) -> pd.DataFrame:
    subjects, picks = _words(len(pairs), rng), rng.integers(_OUTPUTS, size=len(pairs))
    targets = [tokens[feature][pick] for feature, pick in zip(pairs.feature, picks, strict=True)]
    position = rng.random(len(pairs))
    return pairs.assign(
        subject=subjects, synset=subjects, target=targets, table=0, position=position
    )


def _scan(pairs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each subject selects two neurons a layer: at random, but for its own if that fires."""
    first = rng.integers(_WIDTH, size=(len(pairs), _DEPTH))
    fires = pairs.fires.to_numpy()
    layer, neuron = np.divmod(pairs.feature.to_numpy()[fires], _WIDTH)
    first[fires, layer] = neuron
    second = (first + rng.integers(1, _WIDTH, size=first.shape)) % _WIDTH
    features = np.hstack([picks + np.arange(_DEPTH) * _WIDTH for picks in (first, second)])
    bars = pd.Series(list(np.ones(first.shape)), pairs.index)
    return pairs[["pilot", "subject"]].assign(tokens=1, features=list(features), bars=bars)


def _prompted(design: Design, effect: float, rng: np.random.Generator) -> pd.DataFrame:
    """Ten features of the first probe in each zone: at its first layer, or its last, in turn."""
    unit = _RAW_UNIT if design.selectivity.unit == "raw" else 1
    rows = []
    for probe in list(design.selectivity.probes)[:1]:
        for i, zone in enumerate(design.selectivity.zones.values()):
            layer, response = layers_in(zone, _DEPTH)[-(i % 2)], _RESPONSES[i % len(_RESPONSES)]
            rows += [
                (probe, layer, 10 * i + neuron, condition, 0.3 + effect * added)
                for neuron in range(10)
                for condition, added in zip(CONDITIONS, response, strict=True)
            ]
    table = pd.DataFrame(rows, columns=["probe", "layer", "neuron", "condition", "score"])
    noise, ranks = rng.normal(0, 0.2, len(table)), rng.integers(1, 1000, len(table))
    return table.assign(score=(table.score + noise) * unit, lens_rank=ranks)
