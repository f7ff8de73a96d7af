import numpy as np
import pytest
import yaml
from scipy import stats
from support import DATA, claimlock

from claimlock.cli.common import open_experiment
from claimlock.gates.calibration import Rate, flag_for
from claimlock.pipeline import calibrating

SIGN_FLIP = """
from claimlock.stats.inference import sign_flip_p

_analyze = analyze

def analyze(inputs):
    by_seed = inputs.table("main").groupby("seed").heads.mean() - 0.5
    return Findings({**_analyze(inputs).estimates, "p": sign_flip_p(by_seed, draws=99, rng=0)})
"""


def replan(project, **claims):
    plan = yaml.safe_load((DATA / "coin.yaml").read_text())
    plan["claims"] = {
        name: {"statement": name, "tier": "confirmatory"} | claim for name, claim in claims.items()
    }
    project.register("coin", plan)


def calibrated(**options):
    return calibrating.calibrate(open_experiment("coin"), **{"seconds": 0} | options)


def test_rates_are_those_of_the_binomial(coin):
    replan(coin, biased={"checks": [{"estimate": "bias", "at_least": 0.01}]})
    row = calibrated(runs=50, effects=[0.02]).row("claim", "biased")
    assert [(rate.effect, rate.runs) for rate in row.rates] == [(0, 150), (0.02, 50)]
    for rate in row.rates:
        exact = stats.binom.sf(611, 1200, 0.5 + rate.effect)  # 612 heads are a bias of 0.01
        assert rate.ci[0] < exact < rate.ci[1]
        low = stats.beta.ppf(0.025, rate.passes, rate.runs - rate.passes + 1)
        assert rate.ci[0] == pytest.approx(low)
    assert row.flag == "passes_by_chance"


def test_a_sign_flip_over_three_units_cannot_pass(coin):
    analysis = coin.root / "studies/coin/analyze.py"
    analysis.write_text(analysis.read_text() + SIGN_FLIP)
    replan(coin, tested={"checks": [{"estimate": "p", "below": 0.05}]})
    said = " ".join(claimlock("calibrate", "coin", "--runs", 10, "--effect", 0.3).out.split())
    assert (
        "planted: claim tested; “p: below 0.05” in claim tested, whose value ran from 0.25" in said
    )
    assert "no evidence of the effect: gate screen." in said
    assert (coin.root / "results/coin/calibration/power.png").stat().st_size > 5000
    assert coin.measured() == []


def test_a_shut_gate_stops_a_pass_and_a_missing_estimate_is_no_failure(coin):
    replan(
        coin,
        gated={"requires": ["screen"], "checks": [{"estimate": "flips", "above": 0}]},
        absent={"checks": [{"estimate": "never_made", "above": 0}]},
    )
    coin.edit("config/prereg/coin.yaml", "at_least: 0.2", "at_least: 0.6")
    found = calibrated(runs=5, effects=[0.3])
    null, planted = found.row("claim", "gated").rates
    assert (null.passes, null.undecided, null.outcomes) == (0, 0, {"not_evaluable": 15})
    assert (planted.passes, planted.outcomes) == (5, {"pass": 5})
    assert found.row("claim", "gated").flag is None
    assert found.row("claim", "absent").flag == "not_simulated"


def test_naming_the_runs_repeats_a_timed_calibration(coin):
    timed = calibrated(effects=[0.1])
    assert timed.rows[0].rates[1].runs == calibrating.FEWEST_RUNS
    assert timed == calibrated(runs=calibrating.FEWEST_RUNS, effects=[0.1])


@pytest.mark.parametrize(
    "edit",
    [
        ("config/prereg/coin.yaml", "min_bias: 0.1", "min_bias: 0.2"),
        ("studies/coin/simulate.py", "0.5 + effect", "0.4 + effect"),
        ("studies/coin/analyze.py", "1.96", "2.58"),
    ],
)
def test_a_stored_calibration_lasts_as_long_as_its_plan_and_code(coin, edit):
    found = calibrated(runs=1)
    calibrating.store(open_experiment("coin"), found)
    assert calibrating.stored_calibration(open_experiment("coin")) == found
    coin.edit(*edit)
    assert calibrating.stored_calibration(open_experiment("coin")) is None


def test_a_study_without_a_simulator_is_told_what_it_lacks(coin):
    coin.edit("studies/coin/__init__.py", 'simulate="simulate:simulate",', "")
    outcome = claimlock("calibrate", "coin")
    assert outcome.code == 2
    assert "needs 'simulate'" in outcome.err


@pytest.mark.parametrize(
    ("passes", "whole", "flag"),
    [
        ((2, 50, 99), True, None),
        ((0, 0, 0), False, "cannot_pass"),
        ((97, 100, 100), False, "can_hardly_fail"),
        ((50, 80, 100), True, "passes_by_chance"),
        ((50, 80, 100), False, None),
        ((0, 10, 40), True, "low_power"),
        ((100, 50, 0), True, None),
    ],
)
def test_flags(passes, whole, flag):
    intervals = [np.array(stats.binomtest(k, 100).proportion_ci()).tolist() for k in passes]
    rates = tuple(
        Rate(effect=effect, runs=100, passes=k, undecided=0, ci=ci)
        for effect, (k, ci) in enumerate(zip(passes, intervals, strict=True))
    )
    assert flag_for(rates, whole=whole) == flag


def test_a_precondition_is_no_false_pass_in_a_short_calibration():
    rates = tuple(
        Rate(effect=effect, runs=runs, passes=runs, undecided=0, ci=(0.025 ** (1 / runs), 1))
        for effect, runs in ((0, 15), (1, 5))
    )
    assert flag_for(rates, whole=True) == "can_hardly_fail"
