"""The behavioural gate, and the workflow around it."""

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from claimlock.cli.common import open_experiment
from claimlock.evidence.code import code_text
from claimlock.pipeline.results import Results
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.register import STUDY
from claimlock.studies.register.figures import figures
from claimlock.studies.register.simulate import simulate
from claimlock.studies.register.splits import TESTS, corpus, fingerprint


def gate_on(respond, seeds=(0, 1, 2), name="register"):
    """`respond(rows, seed)` may spoil a perfect model's responses."""
    experiment = open_experiment(name)
    rows = corpus(experiment.design.arms["main"]).query(f"split in {list(TESTS)}")
    models = [rows.assign(response=rows.target, arm="main", seed=seed) for seed in seeds]
    for seed, model in zip(seeds, models, strict=True):
        respond(model, seed)
    board = foreign_board(experiment, {"predict": {"rows": pd.concat(models, ignore_index=True)}})
    return board.claims[0].outcome, board.estimates


def spoil(rows, split, count, prefix):
    """A third form spoils the content; a stray role spoils only the register."""
    at = rows.index[rows.split == split][:count]
    rows.loc[at, "response"] = prefix + " " + rows.target[at]


@pytest.mark.parametrize(
    ("split", "prefix", "allowed"),
    [
        ("iid", "fixed01", 6),
        ("iid", "R1", 12),
        ("compositional", "fixed01", 21),
        ("compositional", "R1", 54),
        ("lexical", "fixed01", 36),
    ],
)
def test_each_threshold_decides_a_seed(project, split, prefix, allowed):
    outcome, found = gate_on(lambda rows, seed: spoil(rows, split, allowed + (seed == 1), prefix))
    assert [found[f"main.seed{seed}.passes"] for seed in range(3)] == [True, False, True]
    assert outcome == "pass"


def test_one_seed_of_three_is_not_enough_and_a_missing_seed_decides_nothing(project):
    assert gate_on(lambda rows, seed: spoil(rows, "lexical", 99 * seed, "fixed01"))[0] == "fail"
    assert gate_on(lambda rows, seed: None, seeds=(0,))[0] is None


def test_small_denominators_are_flagged_and_an_empty_one_fails_the_seed(project):
    design = {"thresholds": {"compositional_content": 0, "compositional_register": 0}}
    project.register("lax", {"extends": "register", "design": design})
    wrong = [0, 210, 216]
    _, found = gate_on(
        lambda rows, seed: spoil(rows, "compositional", wrong[seed], "fixed01"), name="lax"
    )
    assert [found[f"main.seed{seed}.passes"] for seed in range(3)] == [True, True, False]
    assert found["main.seed2.compositional_register"] is None
    assert found["main.small_denominators"] == 2


def test_diagnostics_name_the_dimension_that_is_wrong(project):
    def never_indirect(rows, seed):
        rows["response"] = rows.target.str.removeprefix("IND ")

    found = gate_on(never_indirect)[1]
    assert [found[f"main.iid_{dimension}"] for dimension in "LDME"] == [1, 0.5, 1, 1]
    assert found["main.iid_register"] == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("register", ["gate", "mechanism"]),
        ("register-v3", ["gate", "mechanism", "control"]),
        ("register-regimes", ["gate", "correlated", "confounded"]),
    ],
)
def test_a_planted_effect_passes_and_the_null_does_not(project, name, claims):
    experiment = open_experiment(name)
    for effect, expected in ((0, []), (0.99, claims)):
        tables = simulate(experiment.design, effect, np.random.default_rng(0))
        assert [c.id for c in foreign_board(experiment, tables).claims if c.supported] == expected


def test_a_failed_gate_blocks_the_mechanism_and_training_cannot_reach_a_test(project, tiny):
    project.register("small", {"extends": "register", "design": tiny})
    board = project.run("small")
    outcomes = [(claim.id, claim.status, claim.outcome) for claim in board.claims]
    assert outcomes == [("gate", "non_confirmatory", "fail"), ("mechanism", "not_evaluable", None)]

    experiment = open_experiment("small")
    results = Results.read(experiment, experiment.steps)
    everything, visible = results.inputs(None), results.inputs("train")
    assert everything.cells("mechanism") == []
    assert len(everything.table("predict")) == 120 + 216 + 360
    ((checkpoint, _),) = everything.cells("train")
    weights = safetensors.numpy.load_file(checkpoint.file("model.safetensors"))
    assert sum(w.size for w in weights.values()) == board.estimates["main.parameters"]

    assert list(visible.evidence) == ["corpus"]
    assert not any(findings.tables for findings in visible.findings.values())
    assert set(visible.table("corpus").split) == {"train", "validation", "familiarisation"}
    reached = code_text(f"{STUDY.package}.measure.training")
    assert not {f"{STUDY.package}.splits", f"{STUDY.package}.language"} & set(reached)

    stored = pd.concat([everything.table("corpus"), everything.table("predict")])
    audited = project.document("small", "audit")["main"]["fingerprints"]
    assert all(fingerprint(rows) == audited[split] for split, rows in stored.groupby("split"))
    assert len(list(figures(everything, board))) == 4


def test_the_regimes_run_through_to_figures_on_a_tiny_model(project, tiny):
    small = {"contents_per_act": 4, "lexical_per_act": 1}
    design = tiny | {
        "arms": dict.fromkeys(("main", "correlated", "confounded"), small),
        "methods": {"random_directions": 1, "probe_penalty": 0.1},
    }
    gates = {"behaviour": {"otherwise": "exploratory"}}
    project.register("small", {"extends": "register-regimes", "design": design, "gates": gates})
    board = project.run("small")
    assert board.estimates["confounded.seed0.verdict"] == "inconclusive"
    assert board.estimates["main.seed0.no_op_flip"] == 0
    assert all(claim.outcome for claim in board.claims if claim.tier != "out_of_scope")
    experiment = open_experiment("small")
    inputs = Results.read(experiment, experiment.steps).inputs(None)
    assert {"gate", "training", "flip_matrix"} < {item.name for item in figures(inputs, board)}


@pytest.mark.slow
def test_v02_fails_as_published(project):
    project.register("again", {"extends": "register"})
    board = project.run("again")
    found = board.estimates
    assert (found["main.seeds_passing"], found["main.iid_exact"]) == (0, 1)
    assert found["main.compositional_content"] >= 0.95
    assert found["main.compositional_register"] <= 0.05
    assert found["main.lexical_content"] < 0.25
    assert [row.score for row in board.trivial] == [1, 0, 1 / 8]
