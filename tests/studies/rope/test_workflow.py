"""The whole chain on tiny random models, and on a real one."""

import pandas as pd
import pytest
from rope_support import named, shrunk
from support import claimlock

from claimlock import layout
from claimlock.cli.common import open_experiment
from claimlock.pipeline.results import Results
from claimlock.records import file_sha256
from claimlock.studies.rope.figures import figures

TITRATION = {"gains": [0, 0.5]}
CORPORA = {"wiki": "resource:corpora/prose.txt", "code": "resource:corpora/code.txt"}


def exhibit_names(name, board):
    experiment = open_experiment(name)
    inputs = Results.read(experiment, experiment.steps).inputs(None)
    return {exhibit.name for exhibit in figures(inputs, board)}


def test_one_command_runs_the_chain_and_a_second_does_nothing(project, tiny_model):
    models = named(tiny_model, "llama", "gpt_neox")
    project.register("tiny", shrunk("rope", models, titration=TITRATION))
    project.claimlock("freeze", "tiny")
    printed = project.snakemake("tiny").out
    board = project.board("tiny")
    assert all(name in printed for name in ("C5", "H1", "H2", "H3"))
    assert (board.claim("C5").status, board.claim("C5").outcome) == ("adjudicated", "pass")
    assert (board.claim("H3").status, board.estimates["h1.units"]) == ("adjudicated", 4)
    assert board.claim("H1").outcome != "pass"
    assert {row.strategy for row in board.trivial} == {"majority", "recency", "frequency"}

    lock = layout.document_file("tiny", "long_offset_lock")
    assert file_sha256(lock) in layout.request_file("tiny", "ablations").read_text()
    assert project.document("tiny", "gate_evaluation")["span_overlap_diagnostic"] == {
        "overlap": False,
        "locked_offsets": [30, 60],
    }
    assert "mediation" in project.document("tiny", "claim_guard")["blocked_claim_categories"]
    assert (
        project.document("tiny", "decision_summary")["hypotheses"]["H3"]
        == board.claim("H3").outcome
    )
    expected = {"offsets", "forest", "dose", "titration", "execution", "lock", "floor_rates"}
    assert expected | {"hypotheses"} <= exhibit_names("tiny", board)
    assert "Nothing to be done" in project.snakemake("tiny").text


def test_a_failed_lock_ends_the_run_normally(project, tiny_model):
    models = named(tiny_model, "llama", "gpt_neox")
    project.register("tiny", shrunk("rope", models, floor={"threshold": 0.9}, titration=None))
    board = project.run("tiny")
    assert board.claim("C5").outcome == "fail"
    for name in ("H1", "H2", "H3", "confirmatory_success"):
        assert (board.claim(name).status, board.claim(name).outcome) == ("not_evaluable", None)
        assert "gate 'lock' failed" in board.claim(name).reason
    assert len(project.cell_keys()) == 2 * 2 * 2
    assert board.trivial
    assert {"offsets", "lock", "hypotheses"} <= exhibit_names("tiny", board)


def test_a_real_model_recalls_and_a_single_model_is_never_confirmatory(project):
    plan = shrunk("rope", ["EleutherAI/pythia-70m"], floor={}, titration=None, length=121)
    plan["design"] |= {"pools": {}, "seeds": [0], "sequences": {"primary": 1, "floor": 0}}
    project.register("real", plan)
    project.claimlock("freeze", "real")
    board = project.run("real")
    assert (board.claim("C5").status, board.claim("C5").outcome) == ("non_confirmatory", "pass")
    assert "adjudicated" not in {claim.status for claim in board.claims}
    assert not any(row.matches_model for row in board.trivial)
    drops = pd.read_parquet(layout.table_file("real", "reanalysis", "drops"))
    assert drops[drops.condition == "ablate_high_strong"].loss.mean() > 0.1
    assert project.document("real", "decision_summary")["confirmatory_applicability"] is False


def published(parent, models, **design):
    """A large registration, whose gates let an untrained model's pilot through."""
    transfer = {"corpora": CORPORA, "length": 96, "sequences": 1}
    plan = shrunk(parent, models, seeds=[0], pilot={"models": models[:1]}, transfer=transfer)
    plan["design"] |= {"floor": {"threshold": 0, "lower_thresholds": []}, **design}
    plan["design"]["sequences"]["primary"] = 1
    return plan | {"gates": {"auto_advance": {"otherwise": "exploratory"}}}


@pytest.mark.parametrize(
    ("name", "architectures"),
    [("rope-1b", ("llama", "olmo")), ("rope-7b", ("olmo2", "llama", "gemma"))],
)
def test_the_large_registrations_run_end_to_end(project, tiny_model, name, architectures):
    models = named(tiny_model, *architectures)
    option_a = {"models": models[:1]} if name == "rope-1b" else None
    project.register("tiny", published(name, models, option_a=option_a))
    board = project.run("tiny")
    ran = {item.step for item in board.evidence if item.cells and not item.missing}
    assert {"pilot_ablations", "ablations", "perplexity", "centred_kernels"} <= ran
    assert board.gate("auto_advance").open is not None
    assert board.estimates["h1.units"] == len(models)
    assert board.estimates["span_bridge.ablate_low_strong.span_slope"] is not None
    assert board.estimates["h5.smallest_locality_gap"] > 0
    assert "panel_span_bridge_span" in exhibit_names("tiny", board)
    if option_a:
        assert project.document("tiny", "option_a_memo")["lock_changed"] is False
        assert board.estimates["h4.high.contrast_difference"] is not None


def test_a_pilot_that_fails_stops_phase_2b(project, tiny_model):
    plan = published("rope-1b", named(tiny_model, "llama", "olmo"), option_a=None)
    project.register("tiny", plan | {"gates": {}})
    board = project.run("tiny")
    assert "gate 'auto_advance'" in board.claim("H1").reason
    assert {item.step for item in board.evidence if item.cells} == {
        "sweep",
        "pilot_baselines",
        "pilot_ablations",
    }


def test_phases_2c_and_2d_run_and_stay_unpromoted(project, tiny_model):
    llama, small = named(tiny_model, "llama"), {"seeds": [0], "length": 128}
    common = {"option_a": None, "transfer": None, "kernel_shift": {"centred": False}}
    panels = {
        "span_bridge": None,
        "short_length": small,
        "short_bridge": small,
        "learned_positions": small | {"models": named(tiny_model, "gpt2")},
        "no_positions": small | {"models": llama},
    }
    project.register("c", published("rope-1b-2c", llama, panels=panels, **common))
    board = project.run("c")
    assert all(board.claim(name).outcome for name in ("learned_positions", "no_positions"))

    heads = [("llama", "wiki", 1024, i // 2, i % 2, i / 10) for i in range(4)]
    columns = ["model", "corpus", "length", "layer", "head", "mean_r2"]
    pd.DataFrame(heads, columns=columns).to_csv("heads.csv", index=False)
    groups = ("early_top", "early_bottom", "late_top", "late_bottom")
    own = small | {"models": llama, "heads": {"table": "heads.csv"}}
    panels = {"span_bridge": None} | dict.fromkeys(groups, own)
    project.register("d", published("rope-1b-2d", llama, panels=panels, **common))
    project.run("d")
    nll = pd.read_parquet(layout.table_file("d", "panels", "drops")).groupby("panel").nll.mean()
    assert nll["early_top"] != nll["early_bottom"]
    assert not any(project.document("d", "promotion_guard")["downstream"].values())


def test_the_exploratory_panels_run(project, tiny_model):
    one = {"seeds": [0]}
    panels = {"single_pairs": one, "magnitude": one, "by_span": one | {"spans": [30, 60]}}
    models = named(tiny_model, "gpt_neox")
    project.register("tiny", shrunk("rope-explore", models, titration=None, panels=panels, **one))
    board = project.run("tiny")
    assert all(claim.outcome for claim in board.claims if claim.id.endswith(("position", "energy")))
    assert {"panel_single_pairs_pair", "panel_by_span_span"} <= exhibit_names("tiny", board)


def test_a_panels_model_with_a_main_models_name_is_measured_with_its_own_weights(
    project, tiny_model
):
    def losses(name):
        other = [{"name": name, "source": str(tiny_model("llama", seed=1))}]
        panel = {"tasks": ["recall_far"], "conditions": [], "models": other}
        design = {"titration": None, "seeds": [0], "panels": {"other": panel}}
        plan = shrunk("rope", named(tiny_model, "llama"), **design)
        project.register(name, plan | {"evidence_epoch": len(name)})
        project.run(name)
        experiment = open_experiment(name)
        rows = Results.read(experiment, experiment.steps).inputs(None).table("baselines")
        return rows[rows.panel == "other"].nll.tolist()

    assert losses("llama") == losses("namesake") != []


def test_rope_transfer_measures_perplexity_alone(project, tiny_model):
    models = named(tiny_model, "llama", "gpt_neox")
    project.register("first", shrunk("rope", models, titration=None, seeds=[0]))
    project.run("first")
    before, transfer = project.cell_keys(), {"seeds": [0], "length": 96, "sequences": 1}
    second = shrunk("rope-transfer", models, titration=None, seeds=[0], transfer=transfer)
    project.register("second", second)
    project.run("second")
    assert len(project.cell_keys() - before) == 2 * 2 * 4  # models, corpora, conditions


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"seedz": [1]}, "seedz"),
        ({"sweep": {"offsets": [60, 300]}}, "at offset 300 needs 331 tokens, but a sequence has"),
        ({"seeds": [1, 1]}, "'1' is listed twice"),
        ({"panels": {"p": {"tasks": ["recal_far"]}}}, "Did you mean 'recall_far'?"),
        ({"panels": {"p": {"tasks": ["recall_far"], "conditions": ["high"]}}}, "no condition is"),
        ({"models": ["./no/such/model"]}, "no/such/model"),
        ({"models": "gpt2"}, "has no rotary pairs to ablate"),
        ({"models": "llama", "length": 2000}, "takes 1024 positions, but a sequence has 2000"),
    ],
)
def test_bad_input_gets_one_clear_message(project, tiny_model, design, message):
    if isinstance(design.get("models"), str):
        design = design | {"models": named(tiny_model, design["models"])}
    project.register("bad", {"extends": "rope", "design": design})
    outcome = claimlock("freeze", "bad")
    assert outcome.code == 2
    assert message in " ".join(outcome.text.split())
    assert "config/prereg/bad.yaml" in outcome.text
    assert not project.cell_keys()
