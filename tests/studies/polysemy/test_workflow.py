"""The study from a registration to its claims, on planted and on random models."""

from pathlib import Path

import pandas as pd
import pytest
import torch
from planted_neurons import PLANTED, pair_table, registration, save_model
from support import claimlock
from transformers import AutoModelForCausalLM, AutoTokenizer

from claimlock.cli.common import open_experiment
from claimlock.errors import InputError
from claimlock.evidence.cell import Bench, rng_for
from claimlock.evidence.sources import Model
from claimlock.models.loading import load_decoder
from claimlock.pipeline.results import Results
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.polysemy.cells import Prompts, Scoring, layers_in
from claimlock.studies.polysemy.figures import figures
from claimlock.studies.polysemy.measure import Scanner
from claimlock.studies.polysemy.simulate import simulate


@pytest.fixture
def pairs(project):
    pair_table().to_csv("pairs.csv", index=False)


def shown(name, board):
    experiment = open_experiment(name)
    inputs = Results.read(experiment, experiment.steps).inputs(None)
    return {exhibit.name: exhibit for exhibit in figures(inputs, board)}


def outcomes(board):
    return {claim.id: claim.outcome for claim in board.claims}


def test_planted_neurons_are_found_classed_and_confirmed(project, pairs):
    save_model("model", planted=True)
    project.register("planted", registration("model"))
    board = project.run("planted")
    report = shown("planted", board)
    table = report["features"].rows.set_index("feature")

    assert report["features"].searchable
    planted = [f"L{layer}_F{index}" for layer, index in PLANTED]
    assert table.loc[planted, ["label", "class", "stable"]].T.to_dict("list") == {
        "L0_F3": ["hypernym", "monosemantic", "yes"],
        "L1_F5": ["synonym", "monosemantic", "yes"],
        "L1_F7": ["synonym", "polysemantic", "yes"],
        "L0_F9": ["antonym", "promiscuous", "no"],
        "L2_F11": ["pertainym", "not audited", "yes"],
        "L2_F13": ["pertainym", "not audited", "yes"],
    }
    assert set(table.index[table["q-value"] <= 0.05]) == set(planted) - {"L0_F9"}
    assert set(table.entities["L0_F3"].split(", ")) <= set(PLANTED[0, 3][1])
    assert board.estimates["held_out.stable.rate"] == 1
    assert board.estimates["pertainym.middle.features"] == 2
    assert (
        board.estimates["pertainym.middle.bare"] > 100 > board.estimates["pertainym.middle.other"]
    )
    assert {"labels_by_layer", "labels_by_relation", "saturation", "selectivity"} <= set(report)

    # So many two-meaning and noise neurons refute P4, which shuts the stop rule.
    assert outcomes(board)["P4"] == "refuted"
    assert [gate.open for gate in board.gates] == [False]


@pytest.mark.parametrize(("architecture", "tied"), [("llama", True), ("gpt_neox", False)])
def test_a_random_model_has_no_more_labels_than_luck(project, pairs, architecture, tied):
    save_model("model", planted=False, architecture=architecture, tie_word_embeddings=tied)
    project.register("random", registration("model", scoring={"top": 20}))
    board = project.run("random")

    assert board.estimates["luck.comparability.labels"] >= 10
    assert board.estimates["luck.comparability.p"] > 0.05
    assert board.estimates["luck.comparability.discoveries"] == 0
    assert (outcomes(board)["L1"], outcomes(board)["L2"]) == ("fail", "fail")


def test_the_published_design_stops_without_its_anchors(project, pairs):
    layers = {"layer_types": ["sliding_attention"] * 4 + ["full_attention"]}
    save_model("model", planted=False, architecture="gemma3_text", **layers)
    scoring = {"top": 20, "floor": 0}
    project.register("gemma", registration("model", extends="polysemy-gemma", scoring=scoring))
    board = project.run("gemma")
    claims = {claim.id: claim for claim in board.claims}

    assert board.estimates["audit.features"] > 0
    assert board.estimates["audit.v2.status"] == "METRICS_INSUFFICIENT"
    assert "METRICS_INSUFFICIENT: the anchor L9_F7535 has no label" in claims["P4"].reason
    assert {claims[name].status for name in ("P1", "P2", "P3", "P4", "P5a")} == {"not_evaluable"}
    assert {item.step: item.cells for item in board.evidence}["coverage"] == 0
    assert len(shown("gemma", board)["features"].rows) == board.estimates["audit.features"]


def test_a_run_without_labels_finishes(project, pairs):
    save_model("model", planted=False)
    project.register("none", registration("model", scoring={"floor": 1e9}))
    board = project.run("none")
    assert board.estimates["coverage.comparability.cumulative"] == 0
    assert (outcomes(board)["P4"], outcomes(board)["L2"]) == (None, "fail")
    assert "features" not in shown("none", board)


@pytest.mark.parametrize("score", ["activation", "residual"])
@torch.inference_mode()
def test_scores_are_those_of_the_plain_model(tiny_model, score):
    folder, bench = tiny_model("llama", num_hidden_layers=3), Bench()
    model = Model(name="tiny", source=str(folder))
    scanner = Scanner(load_decoder(model, "float32", bench), bench)
    net, tokenizer = (
        auto.from_pretrained(folder) for auto in (AutoModelForCausalLM, AutoTokenizer)
    )
    mlp, seen = net.model.layers[1].mlp, []
    mlp.register_forward_pre_hook(lambda _, args: seen.append(args[0][0, -1]))

    def plain(text):
        run = net(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        if score == "residual":
            return mlp.gate_proj(run.hidden_states[2][0, -1])
        return torch.nn.functional.silu(mlp.gate_proj(seen[-1])) * mlp.up_proj(seen[-1])

    subjects = ["cat", "cats", "dog"]
    for signed in (True, False):
        floor = float(plain(" cat").topk(3).values[-1]) - 1e-3
        scoring = Scoring(score=score, signed=signed, prompt=" {X}", top=9, floor=floor)
        found = scanner.scan(subjects, scoring, range(1, 2))
        assert list(found.tokens) == [4, 5, 4]
        for subject, features in zip(subjects, found.features, strict=True):
            best = (plain(f" {subject}") if signed else plain(f" {subject}").abs()).topk(9)
            assert set(features - 96) == set(best.indices[best.values >= floor].tolist())

    conditions = {"matching": ("a {X} b", "{X} c"), "bare": ("{X}",)}
    items = ((1, 4, "cat", "x"), (1, 7, "cat", "y"), (1, 7, "dog", "y"))
    cell = Prompts(
        model=model, precision="float32", score=score, conditions=conditions, items=items
    )
    for row in scanner.prompted(cell).itertuples():
        expected = plain(row.template.replace("{X}", row.entity))[row.neuron]
        assert row.score == pytest.approx(float(expected), abs=1e-4)


def test_a_planted_effect_passes_and_a_null_does_not(project):
    experiment = open_experiment("polysemy")
    null, planted = (
        foreign_board(experiment, simulate(experiment.design, effect, rng_for("test", 1)))
        for effect in (0, 1)
    )
    steady = {"P3", "P5a", "P5b", "P5c", "L1", "L2", "L3"}  # the others' bands are narrow
    assert not [claim.id for claim in null.claims if claim.supported]
    assert steady <= {claim.id for claim in planted.claims if claim.supported}


def test_published_figures_get_their_published_outcomes(project):
    published = {
        "audit.monosemantic": 99,
        "audit.promiscuous": 34,
        "audit.polysemantic": 4,
        "coverage.stable.cumulative": 338,
        "verbs.early": 38,
        "verbs.middle": 40,
        "pertainym.middle.bare": 384,
        "pertainym.middle.prompted": 150,
        "pertainym.last.other_ratio": 0.85,
        "pertainym.key.topic": -28,
    }

    def judged(published):
        pd.Series(published, name="value").rename_axis("estimate").to_csv("figures.csv")
        board = claimlock("analyze", "polysemy-gemma", "figures.csv", "--json").json
        return {claim["id"]: claim["outcome"] for claim in board["claims"] if claim["outcome"]}

    assert judged(published) == {
        "P1": "refuted",
        "P3": "spread",
        "P4": "confirmed",
        "P5a": "partial",
        "P5b": "refuted",
        "P5c": "refuted",
    }
    one_more = published | {"audit.monosemantic": 98, "audit.promiscuous": 35}
    assert judged(one_more)["P4"] == "partial"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("audit.monosematic,9", "Did you mean 'audit.monosemantic'"),
        ("audit.monosemantic,0.72", "whole number"),
        ("audit.promiscuous,3", "given before"),
        ("verbs.early,", "missing"),
    ],
)
def test_bad_figures_are_refused(project, row, message):
    Path("figures.csv").write_text(f"estimate,value\naudit.promiscuous,3\n{row}\n")
    done = claimlock("analyze", "polysemy-gemma", "figures.csv")
    assert done.code == 2
    assert "row 3" in done.err
    assert message in done.err


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"scoring": {"prompt": "a word"}}, "needs {X}"),
        ({"zone": [0, 12]}, "fractions of depth"),
        ({"verbs": {"relations": ["causes"]}}, "Did you mean 'cause'"),
        ({"coverage": {"excludes": ["canon"]}}, "Did you mean 'canonical'"),
        ({"audit": {"anchors": [{"expected": "promiscuous"}]}}, "either 'feature'"),
    ],
)
def test_a_bad_design_is_refused(project, design, message):
    project.register("bad", {"extends": "polysemy", "design": design})
    with pytest.raises(InputError, match=message):
        open_experiment("bad")


def test_the_published_zones_are_the_published_layers():
    design = open_experiment("polysemy-gemma").design
    zones = [design.zone, design.verbs.zone, *design.selectivity.zones.values()]
    spans = [(layers[0], layers[-1]) for layers in (layers_in(zone, 34) for zone in zones)]
    assert spans == [(0, 12), (13, 20), (15, 18), (17, 19), (33, 33)]
