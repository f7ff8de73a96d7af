"""H1, H2 and the gate, on tables whose answers are known."""

import numpy as np
import pytest
from rope_support import LONG, MODELS, SHORT, analyse, cells
from scipy import stats
from support import claimlock

PUBLISHED = {"h1": (0.0968, 0.0972, -0.0544), "h2": (-0.1997, -0.1314, -0.1333)}


@pytest.fixture(autouse=True)
def quick(project):
    """rope-1b with fewer resamples."""
    inference = {"resamples": 999, "flips": 999}
    project.register("quick", {"extends": "rope-1b", "design": {"inference": inference}})


def test_the_published_contrasts_give_the_published_verdicts():
    claims, estimates = analyse(cells(**PUBLISHED, harm=0.2))
    assert (claims["H1"]["outcome"], round(claims["H1"]["estimate"], 4)) == ("fail", 0.0465)
    assert (claims["H2"]["outcome"], round(claims["H2"]["estimate"], 4)) == ("fail", -0.1548)
    assert (claims["H3"]["status"], claims["H3"]["outcome"]) == ("not_evaluable", None)
    assert claims["confirmatory_success"]["outcome"] == "fail"
    assert "adjudicated" not in {claim["status"] for claim in claims.values()}
    assert estimates["h1.cluster_evaluable"] is False
    assert estimates["h1.cluster_p_holm"] == 0.5  # 4 of 8 flips, after H2's 2 of 8


def test_the_feasible_subset_is_derived_and_does_not_override_the_verdict():
    table = cells(**PUBLISHED, harm=0.2)
    weak = (table.model == MODELS[2]) & (table.task == "delayed_copy") & (table.seed < 6)
    table.loc[weak, "accuracy"] = 0.14
    claims, estimates = analyse(table, "quick")
    assert estimates["subset.models"] == "llama-3.2-1b, olmo-1b"
    assert round(estimates["h1.subset_effect"], 4) == 0.0970
    assert (claims["H1"]["outcome"], round(claims["H1"]["estimate"], 4)) == ("fail", 0.0465)


def test_a_planted_effect_passes_with_the_interval_and_power_of_a_brute_force():
    table = cells(h1=0.1, noise=0.02)
    claims, estimates = analyse(table, "quick")
    assert (claims["H1"]["outcome"], claims["H2"]["outcome"]) == ("pass", "fail")

    accuracy = table[table.condition == "ablate_high_strong"].set_index(["model", "seed", "task"])
    units = [
        np.mean([accuracy.accuracy[model, seed, task] for task in LONG])
        - np.mean([accuracy.accuracy[model, seed, task] for task in SHORT])
        for model in MODELS
        for seed in range(7)
    ]
    interval = stats.bootstrap((units,), np.mean, n_resamples=999, rng=0).confidence_interval
    assert claims["H1"]["ci"] == pytest.approx(list(interval))
    assert estimates["h1.p_holm"] == pytest.approx(2 / 1000)
    worst = max(np.std(units[i : i + 7], ddof=1) for i in (0, 7, 14))
    assert estimates["power.worst_model_mde"] >= (2.2414 + 0.8416) * worst / 7**0.5 - 1e-5
    counts = ("replicating", "agreeing", "safeguarded", "specific")
    assert [estimates[f"h1.{name}_models"] for name in counts] == [3, 3, 3, 3]


def test_uniform_harm_meets_no_criterion():
    claims, estimates = analyse(cells(harm=0.3), "quick")
    assert (claims["H1"]["outcome"], claims["H2"]["outcome"]) == ("fail", "fail")
    assert (estimates["h1.agreeing_models"], estimates["h2.agreeing_models"]) == (0, 0)
    assert estimates["h1.p"] == 1


def test_a_large_effect_with_a_wide_interval_is_an_imprecise_pass():
    claims, _ = analyse(cells(h1=(0.45, -0.14, -0.14), harm=0.14), "quick")
    assert claims["H1"]["outcome"] == "imprecise_pass"


def test_the_endpoint_policy_decides():
    """Removal takes half of each class's headroom, and the short class has three times as much."""
    table = cells(h1=0.2, harm=0.1, short=0.7, long=0.3)
    raw, estimates = analyse(table, "quick")
    assert raw["H1"]["outcome"] == "pass"
    assert estimates["h1.headroom_normalised"] == pytest.approx(0, abs=1e-9)
    assert estimates["headroom.ratio"] == pytest.approx(1 / 3)
    assert estimates["headroom.confound_risk"] is True
    assert analyse(table, "rope-7b")[0]["H1"]["outcome"] == "fail"


def test_a_model_that_lacks_a_class_leaves_the_pool():
    table = cells(h1=0.02, harm=0.2)
    table.loc[(table.model == MODELS[0]) & table.task.isin(LONG), "accuracy"] = 0.1
    claims, estimates = analyse(table, "quick")
    assert (estimates["h1.units"], claims["H1"]["estimate"]) == (14, pytest.approx(0.02))


def test_a_missing_ablation_gives_no_outcome():
    table = cells(h1=0.2, h2=0.2)
    table.loc[table.index[table.condition == "ablate_high_strong"][5], "accuracy"] = np.nan
    claims, _ = analyse(table, "quick")
    assert (claims["H1"]["outcome"], claims["H2"]["outcome"]) == (None, "pass")
    assert "1 of the 84 baselines" in claims["H1"]["reason"]


def test_baselines_at_the_floor_give_no_outcome():
    claims, _ = analyse(cells(short=0.12, long=0.12, harm=0), "quick")
    assert {claims[name]["status"] for name in ("H1", "H2")} == {"not_evaluable"}


@pytest.mark.parametrize(
    ("table", "label"),
    [
        ({"h1": 0.2, "harm": 0.02}, "strong_directional_support"),
        ({"h1": 0.1, "harm": 0.2}, "directional_nonselective"),
        ({"h1": 0.04, "harm": 0}, "no_directional_support"),
        ({"h1": 0.12, "harm": 0.1, "short": 0.9, "long": 0.3}, "directional_nonselective"),
    ],
)
def test_selectivity(table, label):
    assert analyse(cells(**table), "quick")[1]["h1.selectivity"] == label


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ({"harm": 0.49}, "most models stay above chance"),
        ({"h1": 0.2, "short": 0.9, "long": 0.3}, "matched headroom"),
    ],
)
def test_rope_calls_a_contrast_uninformative_that_cannot_show(table, why):
    names = ("copy_near", "recall_near", "copy_far", "recall_far")
    cued = cells(**table).replace(dict(zip(SHORT + LONG, names, strict=True)))
    claim = analyse(cued, "rope")[0]["H1"]
    assert (claim["status"], claim["outcome"]) == ("not_evaluable", None)
    assert why in claim["reason"]


def test_a_table_as_people_save_it_gives_the_same_result(project):
    table = cells(h1=0.1, noise=0.02)
    clean = analyse(table, "quick")[1]
    typed = table.assign(
        condition=table.condition.str.upper(), draw=table.draw.where(table.draw > 0)
    ).rename(columns=str.title)
    text = typed.sample(frac=1, random_state=0).to_csv(index=False, sep=";", decimal=",")
    (project.root / "typed.csv").write_text("Results\n\n" + text + ";;;;;\n", "utf-8-sig")
    assert claimlock("analyze", "quick", "typed.csv", "--json").json["estimates"] == clean


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("task", "delayed_cpy", "row 3: this design has no task 'delayed_cpy'. Did you mean"),
        ("condition", "ablate_hi_strong", "Did you mean 'ablate_high_strong'?"),
        ("accuracy", 45, "row 3: accuracy must be from 0 to 1"),
        ("seed", 0.5, "row 3: seed must be a whole number"),
        ("seed", 99, "row 3: this model, task and seed has no row whose condition is none"),
        ("condition", "none", "rows 2, 3: the same cell is listed more than once"),
    ],
)
def test_a_bad_row_is_named(column, value, message):
    table = cells().astype({"seed": object})
    table.loc[1, column] = value
    table.to_csv("cells.csv", index=False)
    outcome = claimlock("analyze", "rope-1b", "cells.csv")
    assert outcome.code == 2
    assert message in " ".join(outcome.text.split())
