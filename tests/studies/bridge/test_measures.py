import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from claimlock.cli.common import open_experiment
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.bridge import trends
from claimlock.studies.bridge.information import holdout_gain, mutual_information, null_information
from claimlock.studies.bridge.points import draw_split, measure_points
from claimlock.studies.bridge.simulate import simulate


@pytest.fixture
def experiment(project):
    return open_experiment("bridge")


def outcomes(experiment, rows):
    board = foreign_board(experiment, {"answers": {"predictions": rows}})
    return {claim.id: claim.outcome for claim in board.claims}, board


def planted(experiment, effect, seed=0):
    tables = simulate(experiment.design, effect, np.random.default_rng(seed))
    return tables["answers"]["predictions"]


def test_information_of_a_binary_symmetric_channel():
    entropy = -0.1 * math.log(0.1) - 0.9 * math.log(0.9)
    assert mutual_information(np.array([[9, 1], [1, 9]])) == pytest.approx(math.log(2) - entropy)


def test_gain_worked_by_hand():
    fit, holdout = np.array([[3, 0, 1], [1, 2, 0]]), np.array([[1, 0, 0], [0, 1, 1]])
    bets = [(3.5 / 5) / 0.5, (2.5 / 3) / 0.5, (0.5 / 2) / 0.5]
    assert holdout_gain(fit, holdout, 0.5) == pytest.approx(np.log(bets).mean())


def test_null_information_is_near_its_chi_squared_mean():
    null = null_information(np.full((4, 4), 50), 2000, np.random.default_rng(0))
    assert null == pytest.approx(3 * 3 / (2 * 800), rel=0.05)
    assert null_information(np.array([[5, 0], [5, 0]]), 20, np.random.default_rng(0)) == 0


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=2, max_size=9))
def test_weighted_statistics_are_scipys_on_the_repeated_points(points):
    x, y, weights = np.array([*points, (0, 1, 1), (1, 0, 1)], dtype=float).T
    repeated = [np.repeat(values, weights.astype(int)) for values in (x, y)]
    assert trends.slope(x, y, weights) == pytest.approx(stats.linregress(*repeated).slope, abs=1e-9)
    expected = stats.spearmanr(*repeated).statistic
    assert trends.spearman(x, y, weights) == pytest.approx(expected, abs=1e-9)


def test_points_that_do_not_vary_have_no_slope_and_no_interval():
    x, weights = np.full(6, 0.1), np.ones((100, 6))
    assert np.isnan(trends.slope(x, np.arange(6.0), weights)).all()
    assert trends.middle_95(trends.spearman(x, np.arange(6.0), weights)) is None


def test_a_models_points_are_resampled_together(experiment):
    weights = trends.resampled(["a", "b", "a", "c"], experiment.design.estimator)
    assert (weights[:, 0] == weights[:, 2]).all()
    assert (weights[:, 1:].sum(1) == 3).all()
    assert weights[:, 0].var() == pytest.approx(2 / 3, rel=0.1)


def test_the_models_needed_give_the_power_asked_for():
    rho, threshold = 0.4, 0.7
    models, rng = trends.models_for_spearman(rho, threshold, 0.8), np.random.default_rng(0)
    pearson = 2 * math.sin(rho * math.pi / 6)
    draws = rng.multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (2000, models))
    seen = stats.pearsonr(*np.moveaxis(stats.rankdata(draws, axis=1), 2, 0), axis=1).statistic
    upper = np.tanh(np.arctanh(seen) + 1.96 * np.sqrt((1 + seen**2 / 2) / (models - 3)))
    assert (upper < threshold).mean() == pytest.approx(0.8, abs=0.05)


@given(st.permutations(range(23)))
def test_the_split_halves_each_class_whatever_the_order_of_the_rows(order):
    items = np.array(order)
    holdout = draw_split(order, items % 2, seed=7)
    in_order = draw_split(range(23), np.arange(23) % 2, seed=7)
    assert (holdout == in_order[items]).all()
    assert np.bincount(items[holdout] % 2).tolist() == [6, 5]


def test_guards_exclude_just_past_their_limits(experiment):
    def run(model, answered=100, unparsed=0, status="ok"):
        gold = np.arange(100) % 2
        rows = pd.DataFrame({"model": model, "shape": "s", "item": range(100), "gold": gold})
        rows = rows.astype({"gold": str})
        rows["pred"] = rows.gold.where(rows.index >= unparsed, "?")
        return rows.assign(status=np.where(rows.index < answered, "ok", status))

    runs = [run("95")[:95], run("94")[:94], run("half", unparsed=50), run("over", unparsed=51)]
    runs += [run("unsupported", 94, status="unsupported"), run("slow", 90, status="time")]
    ladder = measure_points(pd.concat(runs, ignore_index=True), experiment.design)
    assert [run.model for run in ladder.excluded] == ["94", "over", "unsupported"]
    slow = ladder.table.set_index("model").loc["slow"]
    assert (slow.n, slow.executor_limits, slow.errors) == (100, 10, 0)


def test_a_planted_channel_is_a_law_and_lies_in_the_noisy_band(experiment):
    found, board = outcomes(experiment, planted(experiment, 0.9))
    assert (found["verdict"], found["beyond_noise"]) == ("law", "fail")
    assert board.estimates["pooled.slope"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_answers_that_ignore_the_gold_are_no_law(experiment, seed):
    found, _ = outcomes(experiment, planted(experiment, 0, seed))
    assert found["verdict"] != "law"
    assert "pass" not in [outcome for name, outcome in found.items() if name.startswith("L2-e")]


def test_a_shape_where_information_falls_with_accuracy_is_a_break(experiment):
    rows = planted(experiment, 0.9)
    code = (rows["shape"] == "code") & (rows.pred != "?")
    rows.loc[code, "pred"] = ((rows.pred[code].astype(int) + 1) % 4).astype(str)
    found, _ = outcomes(experiment, rows)
    assert (found["verdict"], found["L2-a.code"]) == ("shape_specific_break", "break")
    assert found["L2-a.reason"] == "pass"


def test_equal_models_or_too_few_are_uninformative_and_never_a_fail(experiment):
    rows = planted(experiment, 0.9)
    for evidence in (rows.assign(pred=rows.gold), rows[rows.model.isin(rows.model.unique()[:5])]):
        found, board = outcomes(experiment, evidence)
        assert set(found.values()) == {None}
        assert board.claims[0].reason.startswith("Uninformative")
