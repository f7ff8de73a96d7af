"""What is measured again after each kind of change, and what never is.

Each event is tested twice: on the rules called in order, which is quick, and on the real workflow.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import Project

from claimlock.errors import IntegrityError

PLAN = "config/prereg/coin.yaml"
MEASURE = "studies/coin/measure.py"
ANALYZE = "studies/coin/analyze.py"
CLAIMS = Path("results/coin/claims.json")
ONE_CORE = ("--", "--cores", 1)

#: One file of each kind that a rule makes.
MADE_BY_RULES = [
    "coin/sources.json",
    "coin/pilot/request.json",
    "coin/pilot/*.manifest.json",
    "coin/screen.json",
    "coin/screen/findings.json",
    "coin/analysis/by_seed.parquet",
    "coin/claims.json",
    "coin/history.json",
    "coin/receipts/main.json",
    "store/history/coin.json",
    "store/code/*.json",
    "store/sources/*.json",
    "store/cells/*/*/cell.json",
    "store/cells/*/*/rows.parquet",
]


class Workflow:
    """A finished project, and a way to run it again."""

    def __init__(self, project, *, real):
        self.project, self.real = project, real

    def run(self):
        """The cells that were measured."""
        if self.real:
            self.project.snakemake("coin", *ONE_CORE)
        elif self.project.status("coin")["state"] != "up to date":
            self.project.run("coin")
        self.project.claimlock("verify")
        assert self.project.status("coin")["state"] == "up to date"
        return self.project.measured()

    def refusal(self):
        if self.real:
            outcome = self.project.snakemake("coin", *ONE_CORE, check=False)
            assert outcome.code == 1
            assert "Traceback" not in outcome.text
            return outcome.err
        with pytest.raises(IntegrityError) as refusal:
            self.project.run("coin")
        return str(refusal.value)

    def freeze(self):
        """On fresh seeds, so that the claims are confirmatory."""
        self.project.edit(PLAN, "- 1\n  - 2\n  - 3", "- 4")
        self.project.claimlock("freeze", "coin")
        self.run()


@pytest.fixture(params=["rules", pytest.param("snakemake", marks=pytest.mark.slow)])
def workflow(request):
    if request.param == "snakemake":
        return Workflow(request.getfixturevalue("finished"), real=True)
    project = request.getfixturevalue("coin")
    project.run("coin")
    project.measured()
    return Workflow(project, real=False)


def contents(folder="results"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "incomplete" not in path.parts}


def first(pattern):
    return min(Path("results").glob(pattern))


def test_touching_every_file_runs_nothing(finished):
    before = contents()
    for path in sorted(Path().rglob("*"), reverse=True):
        os.utime(path)
    assert "Nothing to be done" in finished.snakemake("coin", *ONE_CORE).text
    assert (finished.measured(), contents()) == ([], before)


@pytest.mark.slow
@pytest.mark.parametrize("left_behind", [(), (".snakemake",)])
def test_a_copy_measures_nothing(finished, tmp_path_factory, left_behind):
    copy = tmp_path_factory.mktemp("copy")
    ignore = shutil.ignore_patterns(*left_behind)
    shutil.copytree(".", copy, ignore=ignore, copy_function=shutil.copy, dirs_exist_ok=True)
    Project(copy).snakemake("coin", *ONE_CORE)
    assert Project(copy).measured() == []
    assert (copy / CLAIMS).read_bytes() == CLAIMS.read_bytes()


def test_the_real_workflow_reanalyses_after_an_edit_that_looks_old(finished):
    finished.edit(ANALYZE, "heads - 0.5", "0.5 - heads")
    finished.snakemake("coin", *ONE_CORE)
    assert finished.board("coin").claim("biased").outcome == "fail"
    assert finished.measured() == []


def test_the_real_workflow_refuses_edited_evidence(finished):
    first("store/cells/*/*/rows.parquet").write_bytes(b"")
    assert "rows.parquet was edited" in Workflow(finished, real=True).refusal()


@pytest.mark.parametrize(
    "edit",
    [(PLAN, "min_bias: 0.1", "min_bias: 0.4"), (ANALYZE, "heads - 0.5", "0.5 - heads")],
    ids=["threshold", "analysis"],
)
def test_a_threshold_or_the_analysis_redoes_only_the_analysis(workflow, edit):
    assert workflow.project.board("coin").claim("biased").outcome == "pass"
    workflow.project.edit(*edit)
    assert workflow.run() == []
    assert workflow.project.board("coin").claim("biased").outcome == "fail"


def test_a_comment_in_measuring_code_changes_nothing(workflow):
    before = contents()
    workflow.project.edit(
        MEASURE, "    for cell in cells:", "    # Each in turn.\n    for cell in (cells):"
    )
    workflow.project.edit(MEASURE, "Logs each measurement", "Notes each measurement")
    assert workflow.run() == []
    assert contents() == before


def test_new_measuring_code_measures_again_and_a_revert_does_not(workflow):
    claims = CLAIMS.read_bytes()
    workflow.project.edit(MEASURE, "< chance", "< chance / 2")
    assert len(workflow.run()) == 8
    assert workflow.project.board("coin").claim("biased").outcome == "fail"
    workflow.project.edit(MEASURE, "< chance / 2", "< chance")
    assert workflow.run() == []
    assert CLAIMS.read_bytes() == claims


@pytest.mark.slow
def test_the_code_that_runs_is_the_code_that_is_hashed(finished):
    """Python takes a file of the same size and time for unchanged, and runs its old bytecode."""
    compiling = {"PYTHONDONTWRITEBYTECODE": ""}
    finished.edit(MEASURE, "< chance", "<= chance")
    finished.snakemake("coin", *ONE_CORE, env=compiling)
    assert list(Path("studies/coin/__pycache__").glob("measure.*"))
    Path(MEASURE).write_text(Path(MEASURE).read_text().replace("<= chance", ">= chance"))
    os.utime(MEASURE, (1e9, 1e9))
    finished.snakemake("coin", *ONE_CORE, env=compiling)
    assert finished.board("coin").estimates["bias"] < 0


def test_a_changed_corpus_measures_its_own_cells_and_a_revert_none(workflow):
    claims = CLAIMS.read_bytes()
    workflow.project.edit("a.txt", "0.7", "0.6")
    assert workflow.run() == ["a.txt main 1", "a.txt main 2", "a.txt main 3", "a.txt pilot 0"]
    workflow.project.edit("a.txt", "0.6", "0.7")
    assert workflow.run() == []
    assert CLAIMS.read_bytes() == claims


def test_an_added_seed_costs_one_seed(workflow):
    workflow.project.edit(PLAN, "- 3", "- 3\n  - 9")
    assert workflow.run() == ["a.txt main 9", "b.txt main 9"]
    assert workflow.project.board("coin").estimates["flips"] == 2 * 4 * 200


def test_a_shut_gate_skips_the_work_behind_it(workflow):
    workflow.project.edit(PLAN, "- 3", "- 9")
    workflow.project.edit(PLAN, "at_least: 0.2", "at_least: 0.99")
    assert workflow.run() == []
    claim = workflow.project.board("coin").claim("biased")
    assert (claim.status, claim.outcome) == ("not_evaluable", None)

    workflow.project.edit(PLAN, "at_least: 0.99", "at_least: 0.99\n    otherwise: exploratory")
    assert workflow.run() == ["a.txt main 9", "b.txt main 9"]
    assert workflow.project.board("coin").claim("biased").outcome == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["coin_pilot", "coin_screen"])
def test_forcing_a_rule_measures_nothing(finished, rule):
    before, written = contents(), Path("results/coin/screen.json").stat().st_mtime_ns
    finished.snakemake("coin", *ONE_CORE, "-R", rule)
    assert Path("results/coin/screen.json").stat().st_mtime_ns > written
    assert (finished.measured(), contents()) == ([], before)


def test_every_file_is_rebuilt(coin):
    coin.edit(PLAN, "- 1\n  - 2\n  - 3", "- 1")
    coin.claimlock("freeze", "coin")
    coin.run("coin")
    coin.measured()
    before = contents()
    for path in before:
        path.unlink()
        assert len(Workflow(coin, real=False).run()) == ("cells" in path.parts), path
        assert contents() == before, path


@pytest.mark.slow
@pytest.mark.parametrize("pattern", MADE_BY_RULES)
def test_the_real_workflow_rebuilds_each_kind_of_file(finished, pattern):
    before = contents()
    first(pattern).unlink()
    assert len(Workflow(finished, real=True).run()) == pattern.startswith("store/cells")
    assert contents() == before


@pytest.mark.parametrize("step", [pytest.param("pilot", marks=pytest.mark.slow), "main"])
def test_one_run_measures_a_lost_cell_again_whichever_step_it_is_of(finished, step):
    before = contents()
    key = json.loads(Path(f"results/coin/{step}/request.json").read_text())["jobs"][0]["keys"][0]
    first(f"store/cells/*/{key}/rows.parquet").unlink()
    assert len(Workflow(finished, real=True).run()) == 1
    assert contents() == before


def test_tampering_is_refused_with_the_file_and_the_way_out(workflow):
    workflow.freeze()
    request = json.loads(Path("results/coin/main/request.json").read_text())
    key, job = request["cells"][0]["key"], request["jobs"][0]["id"]
    cell = Path("results/store/cells", key[:2], key)
    edits = {
        cell / "rows.parquet": (b"heads", b"tails"),
        cell / "cell.json": (b'"seed": 4', b'"seed": 5'),
        Path(f"results/coin/main/{job}.manifest.json"): (key.encode(), key[::-1].encode()),
        Path("config/prereg/coin.freeze"): (b'"pilot"\n', b'"main"\n'),
        Path("results/coin/screen.json"): (b"400", b"500"),
        Path("results/store/history/coin.json"): (b'"pass"', b'"fail"'),
        CLAIMS: (b'"pass"', b'"fail"'),
    }
    for path, edit in edits.items():
        whole = path.read_bytes()
        for tampered in (whole.replace(*edit), whole[: len(whole) // 2]):
            assert tampered != whole
            path.write_bytes(tampered)
            os.utime(path, (1e9, 1e9))
            message = workflow.refusal()
            assert f"{path} was edited or cut short" in message
            assert "Restore it" in message or "Delete it" in message
            assert path.read_bytes() == tampered
        path.write_bytes(whole)
    assert workflow.run() == []


def test_a_deleted_freeze_record_is_refused(workflow):
    workflow.freeze()
    Path("config/prereg/coin.freeze").unlink()
    assert "config/prereg/coin.freeze is missing" in workflow.refusal()


def test_a_verdict_that_new_code_flips_stands_beside_the_first(workflow):
    workflow.freeze()
    workflow.project.edit(ANALYZE, "heads - 0.5", "0.5 - heads")
    assert workflow.run() == []
    board = workflow.project.board("coin")
    (earlier,) = board.claim("biased").earlier
    assert (earlier.outcome, board.claim("biased").outcome) == ("pass", "fail")
    assert earlier.code_sha256 != board.code_sha256
