"""Checks, gates and statuses."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from claimlock.evidence.findings import Estimate
from claimlock.gates.adjudicate import Case
from claimlock.gates.board import StepEvidence
from claimlock.gates.checks import judge
from claimlock.registration.freeze import Version
from claimlock.registration.schema import Check, Plan

LINEAGE = {"pilot": ["pilot"], "main": ["pilot", "main"]}
POSITIVE = {"estimate": "x", "above": 0}
BANDS = [
    {"name": "strong", "checks": [{"estimate": "x", "at_least": 2}], "supports": True},
    {"name": "weak", "checks": [{"estimate": "x", "at_least": 1}]},
    {"name": "none"},
]


def plan_with(gate=None, **claim):
    rule = {} if "bands" in claim else {"checks": [POSITIVE]}
    screen = {"statement": "s", "checks": [{"estimate": "g", "above": 0}]}
    return Plan(
        question="q",
        study="coin",
        design={},
        claims={"H": {"statement": "s", "tier": "confirmatory"} | rule | claim},
        gates={} if gate is None else {"screen": screen | gate},
    )


def verdict(plan, *, frozen=True, missing=0, foreign=False, **estimates):
    version = Version(registration_sha256="", plan={}, sources={}, git_commit=None, seen_steps=())
    evidence = [
        StepEvidence(step="pilot", cells=2),
        StepEvidence(step="main", cells=2, missing=missing),
    ]
    estimates = {name: Estimate.of(value) for name, value in estimates.items()}
    return Case(plan, estimates, evidence, LINEAGE, [version] * frozen, foreign).claims()[0]


def judged(check, **estimates):
    return judge(Check(**check), {k: Estimate.of(v) for k, v in estimates.items()}, plan_with())


@pytest.mark.parametrize(
    ("comparison", "truth"),
    [
        ("above", [False, False, True]),
        ("at_least", [False, True, True]),
        ("below", [True, False, False]),
        ("at_most", [True, True, False]),
        ("equals", [False, True, False]),
    ],
)
def test_comparisons_at_the_boundary(comparison, truth):
    check = {"estimate": "x", comparison: 0.05}
    assert [judged(check, x=x).holds for x in (0.0499999, 0.35 - 0.30, 0.0500001)] == truth


def test_a_near_miss_is_not_rounded_to_look_like_a_pass():
    text = judged({"estimate": "x", "at_least": 0.05}, x=0.04999).text
    assert text == "x is 0.04999, but must be at least 0.05"


def test_bounds_are_read_from_the_interval():
    x = Estimate(value=1, ci=(-1, 3))
    assert judged(POSITIVE | {"bound": "lower"}, x=x).holds is False
    assert judged(POSITIVE | {"bound": "upper"}, x=x).holds is True
    assert judged(POSITIVE | {"bound": "lower"}, x=1).holds is None
    assert (
        judged(POSITIVE | {"bound": "upper"}, x=Estimate(value=1, ci=(0, math.nan))).holds is None
    )


def test_numpy_values_keep_their_type():
    given = (np.int64(5), np.bool_(True), np.float32(0.5))
    assert [repr(Estimate(value=value).value) for value in given] == ["5", "True", "0.5"]


trees = st.recursive(
    st.sampled_from(["yes", "no", "unknown"]).map(lambda name: {"estimate": name, "above": 0}),
    lambda inner: st.tuples(st.sampled_from(["all", "any"]), st.lists(inner, min_size=1)).map(
        lambda pair: dict([pair])
    ),
    max_leaves=6,
)


@given(trees)
@settings(max_examples=100)
def test_a_check_is_decided_only_if_the_missing_value_could_not_matter(tree):
    def truth(node, unknown):
        if "estimate" in node:
            return {"yes": True, "no": False, "unknown": unknown}[node["estimate"]]
        ((kind, parts),) = node.items()
        return {"all": all, "any": any}[kind](truth(part, unknown) for part in parts)

    possible = {truth(tree, False), truth(tree, True)}
    expected = possible.pop() if len(possible) == 1 else None
    assert judged(tree, yes=1, no=-1, unknown=math.nan).holds is expected


@given(
    x=st.sampled_from([None, math.nan, math.inf, -1, 1]),
    g=st.sampled_from([None, math.nan, -1, 1]),
    gate=st.sampled_from([{}, {"blocks": ["main"]}, {"blocks": ["pilot"]}]),
    otherwise=st.sampled_from(["skip", "exploratory"]),
    tier=st.sampled_from(["confirmatory", "exploratory"]),
    frozen=st.booleans(),
    missing=st.sampled_from([0, 0, 1]),
)
@settings(max_examples=300)
def test_statuses_follow_their_definitions(x, g, gate, otherwise, tier, frozen, missing):
    requires = [] if gate else ["screen"]
    plan = plan_with(gate | {"otherwise": otherwise}, tier=tier, requires=requires)
    claim = verdict(plan, frozen=frozen, missing=missing, x=x, g=g)

    has_outcome = not missing and x in (-1, 1) and (g == 1 or otherwise == "exploratory")
    stands = has_outcome and frozen and g == 1 and tier == "confirmatory"
    assert claim.outcome == ({1: "pass", -1: "fail"}[x] if has_outcome else None)
    assert claim.supported == (claim.outcome == "pass")
    assert (claim.status == "adjudicated") == stands
    assert (claim.status == "non_confirmatory") == (has_outcome and not stands)
    assert (claim.status == "pending") == bool(missing)
    assert len(claim.reason) > 10


def test_a_later_gate_or_gap_leaves_an_earlier_claim_alone():
    plan = plan_with({"blocks": ["main"]}, evidence=["pilot"])
    assert verdict(plan, missing=1, x=1, g=-1).status == "adjudicated"


@pytest.mark.parametrize(
    ("x", "outcome"), [(2, "strong"), (1.5, "weak"), (0, "none"), (math.nan, None)]
)
def test_the_first_band_that_holds_is_the_outcome(x, outcome):
    claim = verdict(plan_with(bands=BANDS), x=x)
    assert (claim.outcome, claim.supported) == (outcome, outcome == "strong")


@pytest.mark.parametrize(
    ("value", "low", "outcome"), [(1, 0.5, "pass"), (1, -1, "imprecise_pass"), (-1, -2, "fail")]
)
def test_precision(value, low, outcome):
    plan = plan_with(precise_if=[POSITIVE | {"bound": "lower"}])
    claim = verdict(plan, x=Estimate(value=value, ci=(low, 2)))
    assert (claim.outcome, claim.supported) == (outcome, outcome == "pass")


@pytest.mark.parametrize("headroom", [0, None])
def test_uninformative_data_neither_pass_nor_fail(headroom):
    claim = verdict(plan_with(informative_if=[{"estimate": "h", "above": 0}]), x=1, h=headroom)
    assert (claim.status, claim.outcome) == ("not_evaluable", None)


def test_evidence_made_elsewhere_has_no_standing():
    plan = plan_with({"blocks": ["main"]})
    assert verdict(plan, foreign=True, x=1).status == "non_confirmatory"
    assert verdict(plan, foreign=True, x=1, g=-1).status == "not_evaluable"


@pytest.mark.parametrize(
    "claim",
    [
        {"bands": BANDS[:2]},
        {"bands": BANDS, "checks": [POSITIVE]},
        {"bands": BANDS, "precise_if": [POSITIVE]},
        {"checks": []},
        {"checks": [{"all": [POSITIVE], "bound": "lower"}]},
        {"checks": [POSITIVE | {"any": [POSITIVE]}]},
    ],
)
def test_a_rule_that_would_be_ignored_or_leave_a_gap_is_refused(claim):
    with pytest.raises(ValidationError):
        plan_with(**claim)


def test_a_failed_cell_leaves_its_claims_pending_until_a_retry(coin, monkeypatch):
    coin.claimlock("freeze", "coin")
    monkeypatch.setenv("COIN_FAILING_SEED", "2")
    claim = coin.run("coin").claim("biased")
    assert (claim.status, claim.outcome, claim.estimate) == ("pending", None, None)
    assert coin.status("coin")["state"] == "unfinished"
    coin.measured()

    monkeypatch.delenv("COIN_FAILING_SEED")
    claim = coin.run("coin").claim("biased")
    assert (claim.status, claim.earlier) == ("adjudicated", ())
    assert coin.measured() == ["a.txt main 2", "b.txt main 2"]


def test_an_unmeasurable_gate_skips_the_work_behind_it(coin):
    coin.edit("config/prereg/coin.yaml", "pilot.heads", "pilot.tails")
    board = coin.run("coin")
    assert coin.measured() == ["a.txt pilot 0", "b.txt pilot 0"]
    assert board.gate("screen").open is None
    assert "could not be measured" in board.claim("biased").reason


def test_a_seed_listed_twice_counts_once(coin):
    coin.edit("config/prereg/coin.yaml", "- 3", "- 3\n  - 3")
    assert coin.run("coin").estimates["flips"] == 2 * 3 * 200
