import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import claimlock

from claimlock.cli.common import open_experiment
from claimlock.errors import InputError
from claimlock.pipeline.results import Results
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.frontier.contrasts import Grid
from claimlock.studies.frontier.figures import figures
from claimlock.studies.frontier.simulate import simulate

ATTEMPTS = """condition,trajectory_id,distance_to_goal,solved,expansions,path
root2,a,1,1,10,expr@2::cancel
root2,a,2,0,90,expr@root::expand
root2,b,1,1,20,expr@2::cancel
root2,b,2,0,80,expr@2::cancel
plain,a,1,0,70,expr@root::expand
plain,b,1,0,70,expr@root::expand
"""
PROBLEMS = """trajectory_id,state_str,goal_str
near,x**2 + z + (x**2 - 1)/(x + 1),x**2 + x + z - 1
near,x**2 + z + x - 1,x**2 + x + z - 1
$far$,sin(y)**2 + cos(y)**2 + x,x + 1
$far$,x*(x + 1),x**2*(1 + 1/x)
"""


def analyze(project, text):
    (project.root / "rows.csv").write_text(text)
    return claimlock("analyze", "frontier-v1", "rows.csv", "--json")


def outcomes(board):
    return {claim.id: claim.outcome for claim in board.claims if claim.outcome}


def test_published_rows_give_the_published_figures(project, published_file):
    board = claimlock(
        "analyze", "frontier-v1", published_file("published_beam_rows"), "--json"
    ).json
    root2 = {k.removeprefix("root2."): v for k, v in board["estimates"].items()}
    assert (root2["solved"], root2["attempts"], root2["solved_with_access"]) == (36, 60, 36)
    assert (root2["unsolved_with_access"], root2["unsolved"]) == (12, 24)
    assert root2["expansions"] == pytest.approx(66.67, abs=0.005)
    assert root2["root2_reranker.solved"] == 48
    assert (root2["site_changed"], root2["op_changed"]) == (1, 1)
    # Distance leaves nothing for early access to explain, and every solution has it by necessity.
    assert (root2["explained_by_distance"], root2["explained_by_access"]) == (
        1,
        pytest.approx(0.375),
    )
    assert root2["access_gain_within_distance"] is None
    assert root2["solved_within_window"] == 36


def test_contrasts_pair_only_the_attempts_that_both_conditions_made(project):
    estimates = analyze(project, ATTEMPTS).json["estimates"]
    assert (estimates["rescue.gain"], estimates["rescue.expansions_saved"]) == (1, 55)
    assert (estimates["root2.solve_rate"], estimates["root2.access_gap"]) == (0.5, 0.5)
    assert estimates["root2.root_first"] is None


def test_rows_as_a_spreadsheet_saves_them_give_the_same_result(project):
    rows = pd.read_csv(io.StringIO(ATTEMPTS)).astype({"solved": bool})[::-1]
    saved = "My attempts\n\n" + rows.to_csv(sep=";", index=False).upper()
    assert analyze(project, saved).json["estimates"] == analyze(project, ATTEMPTS).json["estimates"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("rot2,c,1,1,10,expr@2::cancel", "Did you mean 'root2'"),
        ("root2,c,1,,10,expr@2::cancel", "solved must be 1 or 0"),
        ("root2,c,1,1,,expr@2::cancel", "expansions must be a whole number"),
        ("root2,c,1,1,10,", "needs its path"),
        ("root2,c,1,1,10,expr@2::cancl", "Did you mean 'expr@2::cancel'"),
        ("root2,a,1,1,10,expr@2::cancel", "an earlier row"),
    ],
)
def test_a_bad_row_is_named(project, row, message):
    outcome = analyze(project, ATTEMPTS + row)
    assert outcome.code == 2
    assert "row 8" in outcome.text
    assert message in " ".join(outcome.text.split())


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"seeds": [1, 1]}, "listed twice"),
        ({"checkpoints": [9]}, "ends at epoch 5"),
        ({"problems": {"validation": [3]}}, "none of them mixed"),
        ({"problems": {"tuning": 0}}, "needs 'penalties' and 'problems.tuning'"),
        ({"contrasts": {"bonus": ["hiden_bonus", "plain"]}}, "Did you mean 'hidden_bonus'"),
        ({"rescue": "over_uniform"}, "between two conditions"),
    ],
)
def test_an_inconsistent_design_is_refused(project, design, message):
    project.register("mine", {"extends": "frontier", "design": design})
    with pytest.raises(InputError, match=message):
        open_experiment("mine")


def test_copies_of_an_attempt_do_not_narrow_an_interval():
    means = np.array([0.1, 0.5, 0.2, 0.4, 0.3])
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    by_trajectory = Grid(np.repeat(np.arange(5), 7), np.zeros(35, int))
    assert by_trajectory.mean(np.repeat(means, 7)[None]).ci == pytest.approx(expected)
    by_seed = Grid(np.arange(35), np.zeros(35, int))
    assert by_seed.mean(np.tile(means[:, None], 35)).ci == pytest.approx(expected)


def test_gap_within_distance_is_a_regression_with_a_term_for_each_distance():
    rng = np.random.default_rng(0)
    distances = np.tile(np.arange(4), 6)
    flag = (rng.random((3, 24)) < 0.2 + 0.2 * distances).astype(float)
    outcome = rng.random((3, 24)) + distances + 0.3 * flag
    terms = np.column_stack([flag.ravel(), np.eye(4)[np.tile(distances, 3)]])
    gap = Grid(np.repeat(np.arange(6), 4), distances).gap_within_distance(outcome, flag)
    assert gap.value == pytest.approx(np.linalg.lstsq(terms, outcome.ravel())[0][0])


def test_a_planted_effect_passes_and_a_null_fails(project):
    experiment, rng = open_experiment("frontier"), np.random.default_rng(0)
    null, planted = (
        outcomes(foreign_board(experiment, simulate(experiment.design, effect, rng)))
        for effect in (0, 0.28)
    )
    assert null == dict.fromkeys(experiment.plan.claims, "fail")
    assert planted == dict.fromkeys(experiment.plan.claims, "pass")


@pytest.mark.parametrize("fault", [None, "verified", "timed_out", "solve_rate"])
def test_an_unsound_run_blocks_every_claim(project, fault):
    experiment = open_experiment("frontier")
    tables = simulate(experiment.design, 0.2, np.random.default_rng(0))
    rows = tables["search"]["rows"].assign(verified=fault != "verified", timed_out=False)
    trained = rows[:1].assign(solve_rate=fault != "solve_rate", timed_out=fault == "timed_out")
    survey = tables["survey"]["rows"].assign(timed_out=False)
    steps = {"search": rows, "train": trained, "survey": survey}
    board = foreign_board(experiment, {step: {"rows": rows} for step, rows in steps.items()})
    assert bool(outcomes(board)) == (fault is None)


def test_the_whole_study_runs_on_a_users_problems(project):
    (project.root / "problems.csv").write_text(PROBLEMS)
    design = {
        "problems": {"count": 8, "validation": [1], "tuning": 1, "test_file": "problems.csv"},
        "training": {"epochs": 2},
        "checkpoints": ["selected", 1],
        "heads": ["hyperkan"],
        "seeds": [1],
        "search": {"rounds": 1, "width": 12},
    }
    project.register("mine", {"extends": "frontier", "design": design})
    board = project.run("mine")
    # One round of a beam that keeps every child solves exactly the problems one move away.
    assert board.estimates["tuned_penalty"] == 0.5
    for arm in ("plain", "hyperkan.1.penalty", "uniform_plain", "breadth_first"):
        assert (board.estimates[f"{arm}.solved"], board.estimates[f"{arm}.attempts"]) == (2, 3)
    assert (board.estimates["solutions.unverified"], board.estimates["timeouts"]) == (0, 0)

    experiment = open_experiment("mine")
    inputs = Results.read(experiment, experiment.steps).inputs(None)
    attempts = inputs.table("analysis", "attempts").query("condition == 'plain' and model == ''")
    assert attempts.distance.fillna(0).tolist() == [1, 1, 0]
    drawn = [exhibit for exhibit in figures(inputs, board) if hasattr(exhibit, "figure")]
    assert [len(exhibit.figure.axes) for exhibit in drawn] == [2, 1, 2]

    stored = project.cell_keys()
    project.register("mine", {"extends": "frontier", "design": design | {"seeds": [1, 2]}})
    project.run("mine")
    # A network, its tuning, and three policies on two trajectories.
    assert len(project.cell_keys() - stored) == 1 + 1 + 3 * 2
