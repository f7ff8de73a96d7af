"""What a reviewer uses: status, verify and export."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import Project, claimlock

from claimlock.errors import IntegrityError

PLAN = "config/prereg/coin.yaml"
ARCHIVE = "claimlock-export.zip"
CLAIMS = "results/coin/claims.json"


def remaining(project):
    return {step["step"]: step["remaining"] for step in project.status("coin")["steps"]}


def unpacked(project, folder, monkeypatch):
    """The export alone, as the working directory."""
    project.claimlock("export")
    shutil.unpack_archive(ARCHIVE, folder)
    project.forget_studies()
    monkeypatch.setattr(sys, "path", [path for path in sys.path if str(project.root) not in path])
    monkeypatch.chdir(folder)
    return Project(folder)


def test_status_counts_cells_and_says_why_results_are_stale(coin):
    assert (coin.status("coin")["state"], remaining(coin)) == (
        "unfinished",
        {"pilot": 2, "main": 6},
    )
    assert not Path("results").exists()
    coin.run("coin")
    assert (coin.status("coin")["state"], remaining(coin)) == (
        "up to date",
        {"pilot": 0, "main": 0},
    )
    coin.edit("a.txt", "0.7", "0.6")
    assert (coin.status("coin")["state"], remaining(coin)) == ("stale", {"pilot": 1, "main": 3})
    assert "The content of 'a.txt' has changed." in coin.claimlock("status").out


def test_status_breaks_cells_down_by_phase_and_panel(coin):
    assert coin.status("coin")["phases"] == []
    plan = "studies/coin/plan.py"
    coin.edit(plan, '"seed": seed}', '"seed": seed, "phase": "AB"[seed > 1], "panel": coin.path}')
    coin.run("coin")
    coin.edit("b.txt", "0.8", "0.6")

    first, second = coin.status("coin")["phases"]
    assert (first["phase"], first["cells"], first["remaining"]) == ("A", 2, 1)
    assert (second["phase"], second["cells"], second["remaining"]) == ("B", 4, 2)
    assert second["panels"] == [
        {"panel": "a.txt", "cells": 2, "remaining": 0},
        {"panel": "b.txt", "cells": 2, "remaining": 2},
    ]
    rows = [line.split() for line in coin.claimlock("status", "coin").out.splitlines()]
    assert ["B", "b.txt", "2", "2"] in rows
    assert ["B", "total", "4", "2", "at", "most"] in rows


def test_status_repeats_no_analysis_whose_inputs_are_unchanged(coin):
    coin.run("coin")
    coin.edit(PLAN, "at_least: 0.2", "at_least: 0.99")
    code = "from claimlock.cli import app; app(['status'], standalone_mode=False); import sys;"
    shown = subprocess.check_output(
        [sys.executable, "-c", f"{code} assert 'pandas' not in sys.modules"], text=True
    )
    assert "skipped, as gate 'screen' failed" in shown


def test_text_from_a_plan_cannot_repaint_the_terminal(frozen):
    frozen.edit(PLAN, "flips: 200", "flips: 100")
    frozen.claimlock("amend", "coin", "--why", "[green]Fewer\x1b[2J")
    frozen.run("coin")
    assert "[green]Fewer\ufffd[2J" in frozen.claimlock("status").out


def test_verify_names_every_broken_link(frozen):
    assert "every link from plan to claim holds" in frozen.claimlock("verify").out
    tampered = [*sorted(Path("results/store").glob("cells/*/*/rows.parquet"))[:3], Path(CLAIMS)]
    tampered += [Path("config/prereg/coin.freeze"), *Path("results/store/code").iterdir()]
    for path in tampered:
        path.write_bytes(path.read_bytes()[:-9])
    outcome = claimlock("verify", "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["sound"]) == (1, False)
    named = {problem["message"].split()[0] for problem in report["problems"]["coin"]}
    assert named == set(map(str, tampered))
    assert claimlock("status").code == claimlock("export").code == 1


def test_verify_misses_no_file(frozen):
    files = [path for path in Path("results").rglob("*") if path.is_file()]
    assert len(files) > 30
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        outcome = claimlock("verify")
        assert (outcome.code, str(path) in outcome.text) == (1, True), path
        path.write_bytes(whole)


def test_verify_reports_results_whose_plan_is_gone(frozen):
    Path(PLAN).unlink()
    outcome = claimlock("verify")
    assert outcome.code == 1
    assert f"there is no {PLAN}" in outcome.out


def test_a_lost_history_is_refused(frozen):
    Path("results/store/history/coin.json").unlink()
    Path("results/coin/history.json").unlink()
    with pytest.raises(IntegrityError, match="lacks an entry that these results rest on"):
        frozen.run("coin")


def test_a_newer_format_is_not_called_tampering(frozen):
    frozen.edit("config/prereg/coin.freeze", '"format": 1', '"format": 2')
    assert "newer format. Upgrade claimlock" in claimlock("verify").out


def test_evidence_edited_while_no_plan_used_it_is_refused_later(coin):
    coin.run("coin")
    key = json.loads(Path("results/coin/main/request.json").read_text())["cells"][0]["key"]
    coin.edit(PLAN, "- 1\n", "- 7\n")
    coin.run("coin")
    Path("results/store/cells", key[:2], key, "rows.parquet").write_bytes(b"")
    coin.edit(PLAN, "- 7\n", "- 1\n")
    with pytest.raises(IntegrityError, match=f"{key}/rows.parquet was edited"):
        coin.run("coin")


def test_an_export_verifies_and_reanalyses_without_its_sources(
    frozen, tmp_path_factory, monkeypatch
):
    frozen.edit("studies/coin/measure.py", "< chance", "< chance + 0")
    frozen.claimlock("keep", "coin", "--why", "Adds zero.")
    frozen.run("coin")
    claims = Path(CLAIMS).read_bytes()

    there = unpacked(frozen, tmp_path_factory.mktemp("reviewer"), monkeypatch)
    assert not Path("a.txt").exists()
    assert "every link from plan to claim holds" in there.claimlock("verify").out
    assert "numpy" in json.loads(Path("environment.json").read_text())["packages"]
    shutil.rmtree("results/coin")
    there.run("coin")
    assert (there.measured(), Path(CLAIMS).read_bytes()) == ([], claims)


def test_an_export_carries_the_parents_code_and_data_that_its_analysis_needs(
    coin, tmp_path_factory, monkeypatch
):
    Path("studies/common.py").write_text("HALF = 0.5")
    analyze = "studies/coin/analyze.py"
    coin.edit(analyze, "def screen", "from common import HALF\n\n\ndef screen")
    coin.edit(analyze, "- 0.5,", "- HALF * float(inputs.design.coins[0].fetch().read_text()),")
    coin.register("child", {"extends": "coin"})
    Path("config/config.yaml").write_text("registrations: [child]")
    board = coin.run("child")

    there = unpacked(coin, tmp_path_factory.mktemp("reviewer"), monkeypatch)
    assert (Path("a.txt").exists(), Path("b.txt").exists()) == (True, False)
    assert there.run("child") == board


def test_an_export_holds_nothing_stray(frozen):
    for folder in (Path(), Path("results/coin"), *Path("results/store").glob("cells/*/*")):
        (folder / "notes.txt").write_text("Private.")
    frozen.claimlock("export")
    with zipfile.ZipFile(ARCHIVE) as archive:
        assert not [name for name in archive.namelist() if "notes" in name]


def test_only_current_results_are_exported_and_nothing_is_overwritten(coin):
    assert "First run: claimlock run coin" in claimlock("export").err
    coin.run("coin")
    coin.claimlock("export")
    assert "exists" in claimlock("export").err
    coin.edit("studies/coin/measure.py", "< chance", "< chance / 2")
    assert "not up to date" in claimlock("export", "-o", "second.zip").err
    assert not Path("second.zip").exists()
