from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PUBLISHED

from claimlock.cli.common import open_experiment
from claimlock.studies.polysemy import audit
from claimlock.studies.polysemy.meaning import meaning
from claimlock.studies.polysemy.spelling import bimodality, coherence, similarities

RULES = open_experiment("polysemy-gemma").design.audit


def published_anchors(n=2, b=0.0):
    """L9_F7535 and L0_F5560, from chrishayuk/larql, which gives neither n nor b."""
    given = {"r": [0.40, 0.22], "d": [0.021, 0], "e": [0, 0.102], "n": n, "b": b, "b_e": b}
    return pd.DataFrame(given).assign(expected=["promiscuous", "monosemantic"])


@pytest.mark.parametrize(("n", "b"), [(2, 0.0), (5, 0.5)])
def test_the_published_anchors_defeat_v1_but_not_v2(n, b):
    anchors = published_anchors(n, b)
    first, second = (audit.search(anchors, anchors, version, RULES) for version in ("v1", "v2"))
    assert first.insufficient == "no cutoffs class every anchor rightly"
    assert not second.insufficient
    assert list(audit.classes_of(anchors, second, "v2")) == list(anchors.expected)


def test_the_search_is_that_of_nested_loops():
    rng, grid = np.random.default_rng(0), RULES.v2
    features = pd.DataFrame(rng.random((9, 5)) * [1, 0.2, 0.3, 0.5, 0.5])
    features = features.set_axis(["r", "d", "e", "b", "b_e"], axis=1).assign(n=[2, 4, 6] * 3)
    anchors, rows = list(published_anchors().itertuples()), list(features.itertuples())

    def kind(f, e0, d0, n, e1, r1, d1, b):
        if f.e < e0 and f.d < d0 and f.n <= n:
            return "promiscuous"
        if f.b > b or f.b_e > b:
            return "polysemantic"
        return "monosemantic" if f.e >= e1 or f.r >= r1 or f.d >= d1 else "borderline"

    feasible = [
        point
        for point in product(grid.E0, grid.D, grid.N, grid.E1, grid.R1, grid.D, grid.B)
        if point[3] >= point[0] and point[5] >= point[1]
        if all(kind(anchor, *point) == anchor.expected for anchor in anchors)
    ]
    best = min(feasible, key=lambda point: [kind(f, *point) for f in rows].count("borderline"))
    found = audit.search(features, published_anchors(), "v2", RULES)
    assert len(found.feasible) == len(feasible)
    assert tuple(found.chosen.iloc[0, :7]) == best
    assert list(audit.classes_of(features, found, "v2")) == [kind(f, *best) for f in rows]


def test_metrics_of_a_worked_example():
    outputs, entities = [["Night", "nacht", "alpha", "href", "of", "x2y"]], [["abc", "abd"]]
    first, second = (audit.metrics(outputs, entities, v, RULES).iloc[0] for v in ("v1", "v2"))
    # night and nacht share one of seven bigrams; abc and abd, one of three.
    assert (first.r, first.d) == pytest.approx((2 / 6, 1 / 7))
    assert (second.r, second.d) == pytest.approx((3 / 6, 1 / 21))
    assert (second.mean_token_length, second.n, second.e) == pytest.approx((4, 2, 1 / 3))


@given(st.lists(st.text("abc", min_size=3, max_size=5), min_size=4, max_size=7))
def test_bimodality_is_the_best_silhouette(words):
    distance, everyone = 1 - similarities(words), set(range(len(words)))

    def silhouette(i, side):
        own = side if i in side else everyone - side
        if len(own) == 1:
            return 0
        a, b = (distance[i, list(group)].mean() for group in (own - {i}, everyone - own))
        return (b - a) / max(a, b) if max(a, b) else 0

    sides = (set(side) for k in range(1, len(words)) for side in combinations(everyone, k))
    best = max(np.mean([silhouette(i, side) for i in everyone]) for side in sides)
    assert bimodality(similarities(words)) == pytest.approx(max(best, 0), abs=1e-9)
    assert bimodality(similarities(words[:3])) == 0


def test_meaning_sees_what_spelling_does_not():
    links = [("big", "large"), ("huge", "large"), ("cart", "wagon"), ("card", "paper")]
    links += [("carp", "fish"), *((f"a{i}", f"b{i}") for i in range(40))]
    outputs = [["big", "large", "huge", "zzz"], ["cart", "card", "carp"], ["fish", "zzz"]]
    outputs += [[f"a{i}"] for i in range(40)]
    words = pd.DataFrame({"target": outputs}).explode("target").reset_index(names="feature")
    links = pd.DataFrame(links, columns=["subject", "target"])
    found = meaning([0, 1, 2], words, links, np.random.default_rng(0))
    assert found.meaning.tolist() == pytest.approx([1, 0, np.nan], nan_ok=True)
    assert found.meaning_p[0] < 0.01 < found.meaning_p[1]
    assert coherence(similarities(outputs[0])) < 0.1 < coherence(similarities(outputs[1]))


@pytest.mark.skipif(not (PUBLISHED / "polysemy").is_dir(), reason="needs the published labels")
def test_published_entities_cohere_by_spelling():
    table = pd.read_csv(PUBLISHED / "polysemy" / "labels_unsigned_64.csv").dropna(subset="entities")
    e = audit.metrics([[]] * len(table), list(table.entities.str.split("|")), "v2", RULES).e
    means = e.groupby(table.label.to_numpy()).mean()
    assert means[["wn:derivation", "wn:synonym"]].tolist() == pytest.approx([0.48, 0.04], abs=0.006)
