"""Labelling, its nulls and its counts, against brute force and closed forms."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from claimlock.cli.common import open_experiment
from claimlock.studies.polysemy import counting, heldout, luck, selectivity
from claimlock.studies.polysemy.labels import Scan, output_words

DESIGN = open_experiment("polysemy").design


def labelled(pairs, selected, tokens, *, width, permutations=1):
    """`pairs` are (relation, subject, target, synset); `selected` and `tokens` are dicts."""
    pairs = pd.DataFrame(pairs, columns=["relation", "subject", "target", "synset"])
    pairs = pairs.assign(table=0, position=np.arange(1, len(pairs) + 1) / len(pairs))
    features = [np.array(sorted(own), dtype=np.int32) for own in selected.values()]
    subjects = pd.DataFrame({"subject": list(selected), "tokens": 1, "features": features})
    words = output_words(pd.DataFrame({"feature": list(tokens), "tokens": list(tokens.values())}))
    scan = Scan(pairs, subjects, words, width)
    return scan.label(DESIGN.labelling, permutations=permutations, rng=np.random.default_rng(0))


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_labels_are_those_of_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    targets = ["aa", "bb", "cc", "dd", "e"]
    drawn = {(f"s{rng.integers(14)}", str(rng.choice(targets))) for _ in range(25)}
    pairs = [(str(rng.choice(["r", "q"])), s, t, f"y{int(s[1:]) % 3}") for s, t in sorted(drawn)]
    selected = {subject: set(rng.choice(20, 7)) for _, subject, _, _ in pairs}
    tokens = {f: [t.upper() if f % 2 else t for t in rng.choice(targets, 2)] for f in range(20)}

    expected = {}
    for feature, own in tokens.items():
        hits = defaultdict(dict)
        for relation, subject, target, synset in pairs:
            if feature in selected[subject] and target in [t.lower() for t in own if len(t) > 1]:
                hits[relation][subject] = synset
        for relation, found in hits.items():
            if len(found) >= 2 and 2 * len(found) > sum(map(len, hits.values())):
                stable = len(found) >= 3 and len(set(found.values())) >= 2
                expected[feature] = (relation, len(found), stable)

    ours = labelled(pairs, selected, tokens, width=10)
    rows = ours.labels.query("draw == 0").itertuples()
    assert {row.feature: (row.relation, row.hits, row.stable) for row in rows} == expected
    assert ours.saturation.comparability.iloc[-1] == len(expected)


@pytest.mark.parametrize(
    ("subjects", "synsets", "stable", "by_ngrams"),
    [
        (["dire", "awful", "grim"], ["a", "a", "a"], False, False),
        (["dire", "awful", "grim"], ["a", "a", "b"], True, False),
        (["dire", "awful"], ["a", "b"], False, False),
        (["dire", "awful", "grim"], ["", "", ""], True, True),
        (["colourful", "colorful", "colourfull"], ["", "", ""], False, True),
    ],
)
def test_stability_needs_two_synsets_or_two_spellings(subjects, synsets, stable, by_ngrams):
    pairs = [("r", s, "bad", synset) for s, synset in zip(subjects, synsets, strict=True)]
    found = labelled(pairs, {s: {0} for s in subjects}, {0: ["bad"]}, width=4).labels.iloc[0]
    assert (found.null, found.stable, found.by_ngrams) == ("observed", stable, by_ngrams)


def test_each_null_has_its_closed_form():
    """Of 12 subjects, the 4 with the target are the 4 that select one neuron of a layer of 5."""
    pairs = [("r", f"s{i}", "hit" if i < 4 else "miss", f"y{i}") for i in range(12)]
    selected = {f"s{i}": {7} if i < 4 else set() for i in range(12)}
    found = labelled(pairs, selected, {7: ["hit"]}, width=5, permutations=3000)
    summary = luck.summary(found.labels, 3000)
    assert summary["expected.targets"] == pytest.approx(stats.hypergeom.sf(1, 12, 4, 4), abs=0.03)
    assert summary["expected.pairing"] == pytest.approx(1 / 5, abs=0.03)
    assert summary["expected"].value == summary["expected.targets"]
    assert list(found.saturation.comparability) == [0] + [1] * 9


def test_q_values_take_the_larger_null_and_never_rise_with_surprise():
    surprises = {"observed": [9, 1, 5, 3], "targets": [4, 4, 4, 0], "pairing": [6, *[2] * 11]}
    rows = [(null, value) for null, values in surprises.items() for value in values]
    q = luck.q_values(pd.DataFrame(rows, columns=["null", "surprise"]), 10)
    # At 9, 5, 3 and 1 the nulls reach 0, 1, 3 and 12 in ten draws, and 1, 2, 3 and 4 are observed.
    assert q == pytest.approx([0.1, 1.3 / 4, 0.1, 0.4 / 3])


def test_new_and_cumulative_counts_follow_the_pilots_order():
    rows = [("a", 1, False), ("a", 2, True), ("b", 1, True), ("b", 2, True), ("b", 3, False)]
    labels = pd.DataFrame(rows, columns=["pilot", "feature", "stable"])
    counts = counting.pilot_counts(labels.assign(null="observed", draw=0), ["a", "b", "c"], DESIGN)
    assert counts[["labels", "new", "cumulative"]].to_numpy().tolist() == [
        *([2, 2, 2], [3, 1, 3], [0, 0, 3]),
        *([1, 1, 1], [2, 1, 2], [0, 0, 2]),
    ]
    estimates = counting.count_estimates(counts.assign(new=[50, 49, 10, 9, 0, 0]), DESIGN)
    assert [v for name, v in estimates.items() if name.endswith("branch")] == list("ABBCCC")


def test_corroboration_and_drift():
    first = [("en", feature, "synonym", "big", "large") for feature in range(5)]
    second = [
        ("it", 0, "synonym", "grande", "large"),  # corroborated
        ("it", 1, "synonym", "grande", "vasto"),  # no output in common
        ("it", 2, "synonym", "big", "large"),  # the same entity again
        ("it", 3, "antonym", "piccolo", "large"),  # drifted
    ]
    hits = pd.DataFrame(
        first + second, columns=["pilot", "feature", "relation", "subject", "target"]
    )
    table = counting.agreement(hits.assign(null="observed", stable=False), hits, ["en", "it"])
    estimates = counting.agreement_estimates(table)
    assert estimates["m1.comparability.corroborated"] == estimates["m1.comparability.suspect"] == 1
    assert (estimates["m2.comparability.drift"], estimates["m2.stable.drift"]) == (0.25, None)


def test_held_out_subjects_are_weighed_against_the_other_labels_subjects():
    own = pd.DataFrame({"feature": np.repeat([0, 1], [4, 8]), "relation": "r"})
    own["subject"] = [f"s{i}" for i in range(12)]
    # Feature 0 fires for three of its four subjects and one other; feature 1 fires for all.
    features = [np.array([0, 1] if i in (0, 1, 2, 11) else [1]) for i in range(12)]
    found = heldout.confirm([(own, pd.DataFrame({"subject": own.subject, "features": features}))])
    assert found.held_out_hits.tolist() == [3, 8]
    assert found.control_rate.tolist() == [1 / 8, 1]
    fisher = stats.fisher_exact([[3, 1], [1, 7]], alternative="greater").pvalue
    assert found.held_out_q.tolist() == pytest.approx([2 * fisher, 1])


def test_selectivity_is_in_units_of_the_bar_and_weighs_features_alike():
    scores = {"bare": 8, "matching": 6, "other": 3, "irrelevant": 2}
    rows = [
        ("pertainym", 9, neuron, condition, score * neuron, 1 if condition == "matching" else 8)
        for condition, score in scores.items()
        for neuron in (1, 1, 1, 3)
    ]
    rows = pd.DataFrame(
        rows, columns=["probe", "layer", "neuron", "condition", "score", "lens_rank"]
    )
    table = selectivity.by_zone(rows, pd.Series({9: 2.0}), DESIGN, depth=10).set_index("quantity")
    assert Counter(table.zone) == {"last": 10}
    expected = {"topic": 4, "relation": 3, "other_ratio": 0.5, "context_ratio": 3, "lens_gain": 3}
    assert table.value[list(expected)].to_dict() == pytest.approx(expected)
    assert (table.low["bare"], table.high["bare"]) == (4, 12)
    words = [selectivity.context(ratio, DESIGN) for ratio in (2.1, 2, 1.3, np.nan)]
    assert words == ["context-dependent", "weak", "independent", None]
