"""Freezing, amending, and the history of verdicts."""

import hashlib
import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from support import claimlock

from claimlock.cli.common import open_experiment
from claimlock.errors import IntegrityError
from claimlock.pipeline import steps
from claimlock.pipeline.history import read_history
from claimlock.registration.freeze import read_versions

PLAN = "config/prereg/coin.yaml"
FREEZE = Path("config/prereg/coin.freeze")
MEASURE = "studies/coin/measure.py"
FRESH_SEEDS = "- 1\n  - 2\n  - 3", "- 4\n  - 5\n  - 6"


def statuses(board):
    return {claim.id: claim.status for claim in board.claims if claim.tier == "confirmatory"}


def amend(project, old, new):
    project.edit(PLAN, old, new)
    return project.claimlock("amend", "coin", "--why", "A reviewer asked.", "--json").json


def test_a_freeze_records_the_hash_time_commit_and_sources(coin):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "--no-gpg-sign", "-m", "t"], check=True)
    record = coin.claimlock("freeze", "coin", "--json").json

    plan = yaml.safe_load(Path(PLAN).read_text())
    canonical = json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()
    assert record["registration_sha256"] == hashlib.sha256(canonical).hexdigest()
    assert record["git_commit"] == subprocess.getoutput("git rev-parse HEAD")
    assert abs((datetime.now(UTC) - datetime.fromisoformat(record["time"])).total_seconds()) < 600
    assert record["sources"].keys() == {"a.txt", "b.txt"}
    assert record["seen_steps"] == []
    assert statuses(coin.run("coin")) == {"biased": "adjudicated", "enough": "adjudicated"}


def test_a_plan_is_frozen_once(frozen):
    before = FREEZE.read_bytes()
    outcome = claimlock("freeze", "coin")
    assert (outcome.code, FREEZE.read_bytes()) == (2, before)
    assert "claimlock amend coin" in outcome.err


def test_a_frozen_plan_may_be_reformatted(frozen):
    text = yaml.safe_dump(yaml.safe_load(Path(PLAN).read_text()), sort_keys=True, indent=4)
    Path(PLAN).write_bytes(f"\ufeff# Tidied.\n{text}".replace("\n", "\r\n").encode())
    assert frozen.status("coin")["state"] == "up to date"


@pytest.mark.parametrize(
    "disguise",
    [
        lambda project: None,
        lambda project: project.edit(MEASURE, "< chance", "< chance + 0"),
        lambda project: project.edit(PLAN, "study: coin", "study: coin\nevidence_epoch: 1"),
        lambda project: shutil.rmtree("results/coin"),
    ],
    ids=["as it is", "new code", "new epoch", "results deleted"],
)
def test_what_a_draft_has_seen_is_not_confirmatory(coin, disguise):
    coin.run("coin")
    disguise(coin)
    assert "Evidence already exists for: main, pilot" in coin.claimlock("freeze", "coin").out
    claim = coin.run("coin").claim("biased")
    assert (claim.status, claim.outcome) == ("non_confirmatory", "pass")
    assert "before the plan was frozen" in claim.reason


def test_evidence_seen_under_another_name_counts(coin):
    coin.run("coin")
    coin.register("second", {"extends": "coin"})
    coin.claimlock("freeze", "second")
    assert coin.run("second").claim("biased").status == "non_confirmatory"


@pytest.mark.parametrize("new_code", [False, True])
def test_fresh_seeds_after_a_pilot_are_confirmatory(coin, new_code):
    coin.run("coin")
    coin.edit(PLAN, *FRESH_SEEDS)
    if new_code:
        coin.edit(MEASURE, "< chance", "< chance + 0")
    assert coin.claimlock("freeze", "coin", "--json").json["seen_steps"] == ["pilot"]
    assert coin.run("coin").claim("biased").status == "adjudicated"


def test_a_claim_cannot_disown_the_evidence_that_it_checks(coin):
    coin.run("coin")
    coin.edit(PLAN, *FRESH_SEEDS)
    coin.edit(PLAN, "estimate: flips\n      at_least: 100", "estimate: pilot.heads\n      above: 0")
    coin.claimlock("freeze", "coin")
    assert statuses(coin.run("coin")) == {"biased": "adjudicated", "enough": "non_confirmatory"}


def test_an_edit_stops_the_run_and_shows_the_fields(frozen):
    frozen.edit(PLAN, "min_bias: 0.1", "min_bias: 0.05")
    frozen.edit(PLAN, "at_least: 100", "at_least: 10")
    with pytest.raises(IntegrityError) as refusal:
        frozen.run("coin")
    assert "design.min_bias: 0.1 -> 0.05" in str(refusal.value)
    assert "claims.enough.checks.0.at_least: 100 -> 10" in str(refusal.value)
    assert "claimlock amend coin" in str(refusal.value)


def test_a_null_in_a_list_is_an_edit_too(frozen):
    frozen.edit(PLAN, "at_least: 100", "at_least: 100\n      name: null")
    with pytest.raises(IntegrityError, match=r"claims\.enough\.checks\.0"):
        frozen.run("coin")


def test_a_freeze_pins_the_data(frozen):
    frozen.edit("a.txt", "0.7", "0.9")
    with pytest.raises(IntegrityError, match=r"sources\.a\.txt"):
        frozen.run("coin")


def test_an_edit_to_the_parent_of_a_frozen_plan_stops_it(coin):
    coin.register("child", {"extends": "coin"})
    coin.claimlock("freeze", "child")
    coin.edit(PLAN, "flips: 200", "flips: 100")
    with pytest.raises(IntegrityError, match=r"design\.flips: 200 -> 100"):
        coin.run("child")


@pytest.mark.parametrize("amended", [False, True])
def test_an_edit_during_a_run_reaches_no_verdict(frozen, amended):
    frozen.edit(PLAN, "min_bias: 0.1", "min_bias: 0.4")
    if amended:
        frozen.claimlock("amend", "coin", "--why", "Stricter.")
    entries = read_history("coin")
    with pytest.raises(IntegrityError):
        steps.adjudicate(open_experiment("coin"))
    assert read_history("coin") == entries


def test_an_amendment_is_chained_with_what_had_been_seen(frozen):
    (first,) = read_versions("coin")
    record = amend(frozen, "at_least: 100", "at_least: 5000")
    assert read_versions("coin")[0] == first
    assert record["previous"] == first.sha256
    assert record["why"] == "A reviewer asked."
    assert record["seen_steps"] == ["main", "pilot"]
    assert record["seen_outcomes"] == {"biased": "pass", "enough": "pass"}


def test_an_amended_claim_loses_its_standing_and_keeps_its_first_verdict(frozen):
    amend(frozen, "at_least: 100", "at_least: 5000")
    board = frozen.run("coin")
    assert statuses(board) == {"biased": "adjudicated", "enough": "non_confirmatory"}
    assert board.claim("enough").outcome == "fail"
    (earlier,) = board.claim("enough").earlier
    assert (earlier.status, earlier.outcome) == ("adjudicated", "pass")
    assert board.claim("biased").earlier == ()
    assert frozen.measured() == []
    shown = frozen.claimlock("status", "coin").out
    assert "adjudicated: pass" in shown.split("Earlier")[1]
    assert "A reviewer asked." in shown


def test_amending_back_does_not_restore_standing(frozen):
    amend(frozen, "at_least: 100", "at_least: 5000")
    amend(frozen, "at_least: 5000", "at_least: 100")
    assert frozen.run("coin").claim("enough").status == "non_confirmatory"


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("favour heads?", "prefer heads?", "adjudicated"),
        ("only these coins", "just these coins", "adjudicated"),
        (*FRESH_SEEDS, "non_confirmatory"),
        ("at_least: 0.2", "at_least: 0.3", "non_confirmatory"),
    ],
    ids=["question", "out of scope", "design", "gate"],
)
def test_what_a_claim_depends_on(frozen, old, new, status):
    amend(frozen, old, new)
    assert frozen.run("coin").claim("biased").status == status


def test_an_amendment_before_any_result_costs_nothing(coin):
    coin.claimlock("freeze", "coin")
    amend(coin, "min_bias: 0.1", "min_bias: 0.15")
    assert set(statuses(coin.run("coin")).values()) == {"adjudicated"}


@pytest.mark.parametrize("relax", [("0.99", "0.2"), ("blocks:\n    - main", "blocks: []")])
def test_a_gate_relaxed_after_it_failed_gives_no_standing(coin, relax):
    coin.edit(PLAN, "at_least: 0.2", "at_least: 0.99")
    coin.edit(PLAN, "    requires:\n    - screen\n", "")
    coin.claimlock("freeze", "coin")
    assert coin.run("coin").claim("biased").status == "not_evaluable"
    amend(coin, *relax)
    claim = coin.run("coin").claim("biased")
    assert (claim.status, claim.earlier[0].status) == ("non_confirmatory", "not_evaluable")


def test_a_withdrawn_claim_stays_on_the_board(frozen):
    plan = yaml.safe_load(Path(PLAN).read_text())
    del plan["claims"]["enough"]
    frozen.register("coin", plan)
    frozen.claimlock("amend", "coin", "--why", "Dull.")
    claim = frozen.run("coin").claim("enough")
    assert (claim.status, claim.earlier[0].outcome) == ("not_evaluable", "pass")


def test_amend_needs_a_frozen_plan_a_change_and_a_reason(coin):
    assert "is a draft" in claimlock("amend", "coin", "--why", "x").err
    coin.claimlock("freeze", "coin")
    assert "has not changed" in claimlock("amend", "coin", "--why", "x").err
    coin.edit(PLAN, "flips: 200", "flips: 100")
    assert "--why is empty" in claimlock("amend", "coin", "--why", " ").err
    assert len(read_versions("coin")) == 1


def test_the_history_only_grows(frozen):
    first = read_history("coin")
    frozen.run("coin")
    assert read_history("coin") == first
    frozen.edit("studies/coin/analyze.py", "heads - 0.5", "0.5 - heads")
    frozen.run("coin")
    *kept, last = read_history("coin")
    assert kept == first
    assert (last.previous, last.verdicts[0].outcome) == (first[-1].sha256, "fail")


def test_the_history_outlives_the_results(frozen):
    shutil.rmtree("results/coin")
    frozen.edit("studies/coin/analyze.py", "heads - 0.5", "0.5 - heads")
    assert frozen.run("coin").claim("biased").earlier[0].outcome == "pass"


def test_a_freeze_with_results_cannot_be_redone(frozen):
    FREEZE.unlink()
    shutil.rmtree("results/coin")
    outcome = claimlock("freeze", "coin")
    assert (outcome.code, FREEZE.exists()) == (1, False)
    assert f"{FREEZE} is missing" in outcome.err


def test_an_amendment_with_results_cannot_be_taken_off_the_record(frozen):
    plan, record = Path(PLAN).read_text(), FREEZE.read_text()
    amend(frozen, "at_least: 100", "at_least: 5000")
    frozen.run("coin")
    Path(PLAN).write_text(plan)
    FREEZE.write_text(record)
    with pytest.raises(IntegrityError, match="lacks the entry"):
        frozen.run("coin")
