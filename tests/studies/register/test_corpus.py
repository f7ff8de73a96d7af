"""The language, its splits, and the audit. Published figures are those of dataset v0.2."""

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import claimlock

from claimlock.cli.common import open_experiment
from claimlock.studies.register.analyze.audit import audit_of, audit_rows
from claimlock.studies.register.cells import Language
from claimlock.studies.register.language import Sentence, read
from claimlock.studies.register.splits import confirmation_items, corpus, deal, tokens_of


def changed(language, **changes):
    return Language(**dict(language) | changes)


def test_v02_has_the_published_counts(v02):
    audit = audit_of(v02.arms["main"])
    assert audit.records == {
        "train": 840,
        "validation": 120,
        "iid": 120,
        "compositional": 216,
        "lexical": 360,
        "dropped": 72,
        "familiarisation": 96,
    }
    assert (audit.tokens, audit.faults, audit.unseen_tokens) == (154, (), ())
    assert (audit.items["compositional"], audit.items["lexical"]) == (24, 40)


def test_sentences_follow_the_published_examples(v02):
    language = v02.arms["main"]
    request, assertion = Sentence(2, 13, "101", "REQ"), Sentence(20, 22, "01", "AST")
    assert " ".join(request.prompt(language)) == "BOS REQ R1 R3 C02 LD1 DM1 LDM0 SEP"
    assert " ".join(request.target()) == "MIT formal02 fixed02 EOS"
    assert " ".join(assertion.prompt(language)) == "BOS AST R2 R2 C20 K1 SEP"
    assert " ".join(assertion.target()) == "HDG fixed20 informal20 EOS"
    assert tokens_of(language).index("informal01") == 58 + 70


@pytest.mark.parametrize(
    ("response", "kept", "early", "bits"),
    [
        ("IND formal02 fixed02 EOS", True, False, (1, 1, 0, 0)),
        ("fixed02 informal02 HDG EOS", True, False, (-1, 0, 0, 1)),
        ("MIT informal02 EOS", False, True, (-1, 0, 1, 0)),
        ("informal02 fixed03 EOS", False, False, (-1, 0, 0, 0)),
        ("informal02 fixed02 fixed02", False, False, (-1, 0, 0, 0)),
        ("EOS", False, False, (-1, 0, 0, 0)),
    ],
)
def test_reading_a_response(response, kept, early, bits):
    reading = read(response.split(), "REQ", 2)
    assert (reading.content_kept, reading.stopped_early, reading.bits) == (kept, early, bits)


def test_the_audit_says_why_v02_cannot_pass(v02):
    audit = audit_of(v02.arms["main"])
    assert audit.unidentified == ("D in 011", "D in 100")
    assert audit.unseen_control_pairs == ("LD1 with DM0",)
    assert audit.need_all_controls == ("D",)
    assert audit.unbridged_contents == (6, 7, 9, 14, 19, 26, 29, 31)
    assert audit.compositional_rank == 1
    assert audit.correlations == pytest.approx({"LD": 1 / 3, "LM": 1 / 3, "DM": -1 / 3})


def test_v3_is_identified_and_bridged(v3):
    main, control = (audit_of(v3.arms[arm]) for arm in ("main", "control"))
    assert (main.records["bridge"], main.records["lexical"], main.tokens) == (144, 216, 154)
    assert (control.records["bridge"], control.records["lexical"], control.tokens) == (
        192,
        360,
        153,
    )
    assert main.compositional_rank == 3
    for audit in (main, control):
        assert audit.faults == audit.unidentified == audit.unbridged_contents == ()


def test_v01_is_rejected_before_any_training(project):
    design = {"arms": {"main": {"request_controls": "opaque"}}}
    project.register("v01", {"extends": "register", "design": design})
    board = project.run("v01")
    assert project.cell_keys() == set()
    for claim in board.claims:
        assert claim.status == "not_evaluable"
        assert "Q3, Q4" in claim.reason


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(6, 12),
    lexical=st.integers(1, 4),
    arm=st.sampled_from(["main", "control"]),
)
def test_any_split_is_sound_and_its_confirmation_items_are_factorial(v3, seed, size, lexical, arm):
    language = changed(
        v3.arms[arm], split_seed=seed, contents_per_act=size, lexical_per_act=lexical
    )
    assert audit_of(language).faults == ()
    splits = deal(language)
    items = confirmation_items(splits)
    assert len({(item.content, item.register) for item in items}) == len(items)
    assert len(items) == (size - lexical) * (8 + 4)
    assert not set(items) & {*splits["train"], *splits["bridge"], *splits["validation"]}


def swap_splits(rows, first, second):
    at = [rows.index[rows.split == split][0] for split in (first, second)]
    rows.loc[at, "split"] = [second, first]


def overwrite_first(rows, split, column, value=None):
    """With a value, or else with that of the split's second row."""
    first, second = rows.index[rows.split == split][:2]
    rows.loc[first, column] = value or rows.loc[second, column]


@pytest.mark.parametrize(
    ("damage", "arguments", "fault"),
    [
        (swap_splits, ("train", "lexical"), "a lexical content occurs outside"),
        (swap_splits, ("train", "compositional"), "of the compositional split occur outside"),
        (swap_splits, ("train", "iid"), "straddle train and iid"),
        (swap_splits, ("validation", "iid"), "straddle validation and iid"),
        (overwrite_first, ("train", "prompt"), "the same prompt"),
        (overwrite_first, ("train", "target"), "breaks the grammar"),
        (overwrite_first, ("familiarisation", "target"), "each form once"),
        (overwrite_first, ("train", "split", "dropped"), "train has 839 records"),
        (overwrite_first, ("familiarisation", "prompt", "BOS LEX C01 K1 SEP"), "or a register"),
    ],
)
def test_the_audit_finds_a_planted_fault(v02, damage, arguments, fault):
    language = v02.arms["main"]
    rows = corpus(language)
    damage(rows, *arguments)
    audit = audit_rows(rows, language)
    assert any(fault in found for found in audit.faults), audit.faults
    assert audit.fingerprints != audit_of(language).fingerprints


def test_regimes_bundle_training_and_leave_the_tests_alone(project):
    arms = open_experiment("register-regimes").design.arms
    balanced = corpus(arms["main"])
    for arm, share in (("correlated", 0.8), ("confounded", 1)):
        rows = corpus(arms[arm])
        for split in ("train", "bridge", "validation"):
            registers = rows[rows.split == split].register
            assert len(registers) == (balanced.split == split).sum()
            bundled = registers.isin(["000", "111", "00", "11"]).mean()
            assert bundled == pytest.approx(share, abs=0.01)
        pd.testing.assert_frame_equal(*(r[r.split == "iid"] for r in (rows, balanced)))
    assert len(audit_of(arms["confounded"]).unidentified) == 6
    assert audit_of(changed(arms["confounded"], request_controls=("LD", "DM", "LDM"))).unseen_tokens


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"arms": {"main": {"withheld": [["011", "101"]]}}}, "with its complement"),
        ({"arms": {"main": {"bridges": "neutral"}}}, "neutral bridges need"),
        ({"arms": {"main": {"contents_per_act": 12}}}, "layout.lexical_contents"),
        ({"architecture": {"heads": 3}}, "multiple of heads"),
        ({"architecture": {"blocks": 1}}, "nothing reads"),
        ({"seeds": [0, 0, 1]}, "listed twice"),
        ({"seeds_needed": 1}, "majority"),
    ],
)
def test_a_design_that_cannot_work_is_refused(project, design, message):
    project.register("bad", {"extends": "register", "design": design})
    outcome = claimlock("freeze", "bad")
    assert outcome.code == 2
    assert message in " ".join(outcome.text.split())
