"""docs/own-study.md, run as it is printed."""

import pytest
from manual import files_of, follow
from support import claimlock


def test_the_tutorial_is_under_100_lines():
    files = files_of("own-study.md")
    assert len(files) == 5
    assert sum(content.count("\n") for content in files.values()) < 100


def test_a_random_model_has_no_induction_head(induction):
    assert claimlock("freeze", "induction").code == 0
    [claim] = induction.run("induction").claims
    assert (claim.status, claim.outcome) == ("adjudicated", "fail")
    assert abs(claim.estimate) < 0.02
    assert claimlock("verify").code == 0


def test_a_new_seed_costs_two_cells_and_a_new_analysis_none(induction):
    induction.run("induction")
    before = induction.cell_keys()
    induction.edit("config/prereg/induction.yaml", "- 8\n", "- 8\n  - 9\n")
    induction.edit("studies/induction/analyze.py", "resamples=2000", "resamples=999")
    induction.run("induction")
    assert (len(before), len(induction.cell_keys() - before)) == (16, 2)


@pytest.mark.slow
def test_pythia_has_one_and_the_report_says_so(project):
    assert claimlock("init").code == 0
    follow("own-study.md", project.root)
    (project.root / "config/config.yaml").write_text("registrations: [induction]")
    assert claimlock("calibrate", "induction", "--seconds", "2").code == 0
    assert claimlock("freeze", "induction").code == 0
    project.snakemake()
    [claim] = project.board("induction").claims
    assert (claim.status, claim.outcome) == ("adjudicated", "pass")
    assert "go by position" in (project.root / "results/report/index.html").read_text()
