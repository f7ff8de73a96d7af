"""Reading registrations: what the hash ignores, `extends`, and what is refused."""

from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import claimlock

from claimlock.errors import InputError
from claimlock.records import digest
from claimlock.registration.freeze import Version, changes_since
from claimlock.registration.loading import Registration, load_registration
from claimlock.registration.safe_yaml import read_mapping

PLAN = Path("config/prereg/coin.yaml")
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30))

words = st.text("abc", min_size=1, max_size=2)
scalars = st.none() | st.booleans() | st.integers(-2, 2) | st.floats(-1, 1) | words
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2)
)
mappings = st.dictionaries(words, values, max_size=3)


def read(text):
    Path("file.yaml").write_text(text)
    return read_mapping(Path("file.yaml"))


def refusal(name="coin"):
    outcome = claimlock("freeze", name)
    assert outcome.code == 2, outcome.text
    assert not list(PLAN.parent.glob("*.freeze"))
    return outcome.err


@given(mappings, st.booleans(), st.booleans(), st.sampled_from(["\n", "\r\n"]))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_layout_does_not_change_the_hash(project, content, sort_keys, flow, line_end):
    text = yaml.safe_dump(content, sort_keys=sort_keys, default_flow_style=flow)
    assert digest(read(f"# A comment.\n{text}".replace("\n", line_end))) == digest(content)


@given(mappings, mappings)
@settings(max_examples=100)
def test_every_edit_that_moves_the_hash_is_listed(before, after):
    for old, new in ((before, after), (before, before), (before, before | {"z": None})):
        version = Version.model_construct(plan={"x": [old]}, sources={})
        edited = Registration("plan", (), {"x": [new]}, None)
        assert bool(changes_since(version, edited, {})) == (digest(old) != digest(new))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1e-3", 0.001),
        ("-.5", -0.5),
        ("010", 10),
        ("08", 8),
        ("1_000", 1000),
        ("0x10", 16),
        ("1:30", "1:30"),
        ("2027-01-04", "2027-01-04"),
        ("{1: a, no: b}", {"1": "a", "no": "b"}),
    ],
)
def test_values_are_read_as_people_mean_them(project, written, value):
    assert repr(read(f"x: {written}")["x"]) == repr(value)


def test_a_merged_key_may_be_overridden(project):
    text = "a: &a {n: 1}\ndeep: [[&b {<<: *a, n: 2}]]\nc: {<<: *b, m: 3}"
    assert read(text) == {"a": {"n": 1}, "deep": [[{"n": 2}]], "c": {"n": 2, "m": 3}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(BOMB, "over 100,000 values", id="alias bomb"),
        pytest.param("x: " + "[" * 33 + "]" * 33, "more than 32 levels", id="depth"),
        pytest.param("- " * 400_000, "more than 32 levels", id="great depth"),
        pytest.param("x: " + "y" * 1_000_000, "over 1,000,000 bytes", id="size"),
        ("a: &a [*a]", "contains itself"),
        ("study: coin\nstudy: rope", "line 2: the key 'study' appears twice"),
        ("x: {<<: {a: 1, a: 2}}", "the key 'a' appears twice"),
        ("design:\n\tseeds: [1]", "line 2: YAML takes no tab here"),
        ("x: !!python/object/apply:os.getcwd []", "tags are not read"),
        ("x: .nan", "not a finite number"),
        ("x: 1\n\ty: 2", "line 2"),
        ("x: 1\n---\nx: 2", "expected a single document"),
        ("- a list", "must hold keys and values"),
        ("", "must hold keys and values"),
        ("extends: coin", "loop (coin -> coin)"),
        ("extends: ../../secrets", "cannot name a registration"),
        ("extends: /etc/hosts", "cannot name a registration"),
        ("extends: [a, b]", "cannot name a registration"),
        ("extends: con", "Did you mean 'coin'?"),
    ],
)
def test_unsafe_or_unreadable_files_are_refused(coin, text, message):
    PLAN.write_text(text)
    assert str(PLAN) in refusal()
    assert message in refusal()


def test_a_file_that_is_not_utf8_is_refused(coin):
    PLAN.write_text("question: Café?", encoding="latin-1")
    assert "Save it as UTF-8" in refusal()


@pytest.mark.parametrize("name", ["../coin", "/tmp/coin", "a/b", "..", "store", "x" * 300])
def test_a_name_stays_inside_the_project(coin, name):
    assert "cannot name a registration" in refusal(name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("flips: 200", "flps: 200", "design.flps: unknown key. Did you mean 'flips'?"),
        ("flips: 200", "flips: many", "design.flips: Input should be a valid integer"),
        ("question: Do these coins favour heads?", "", "question: this key is missing"),
        ("study: coin", "study: coins", "Did you mean 'coin'?"),
        ("at_least: 100", "at_least: high", "claims.enough.checks.0.at_least: Input should be"),
        ("design.min_bias", "design.bias", "'design.bias' does not name a number"),
        ("- screen", "- scren", "no gate is called 'scren'"),
        ("blocks:\n    - main", "blocks: [mian]", "no measuring step is called 'mian'"),
        ("      at_least: 100\n", "", "'estimate' goes together with one of"),
        ("- a.txt", "- c.txt", "There is no data file 'c.txt'"),
        ("- a.txt", "- resource:../README.md", "leaves the folder of resources"),
    ],
)
def test_a_faulty_plan_gets_the_file_the_field_and_the_fix(coin, old, new, message):
    coin.edit(PLAN, old, new)
    assert f"{PLAN}: " in refusal()
    assert message in refusal()


def test_extends_merges_mappings_replaces_lists_and_removes_nulls(coin):
    changes = {"design": {"seeds": [7]}, "claims": {"enough": None}}
    coin.register("child", {"extends": "coin"} | changes)
    expected = yaml.safe_load(PLAN.read_text())
    expected["design"]["seeds"] = [7]
    del expected["claims"]["enough"]
    assert load_registration("child").sha256 == digest(expected)


def test_a_longer_loop_is_named(coin):
    coin.register("a", {"extends": "b"})
    coin.register("b", {"extends": "a"})
    with pytest.raises(InputError, match="a -> b -> a"):
        load_registration("a")


def test_a_design_with_too_many_cells_is_refused(coin, monkeypatch):
    monkeypatch.setattr("claimlock.evidence.request.MAX_CELLS", 5)
    assert "over 5 cells in one step" in refusal()
