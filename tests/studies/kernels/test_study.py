"""The registrations on tiny random models, and their claims on planted and null evidence."""

import numpy as np
import pandas as pd
import pytest

from claimlock.cli.common import open_experiment
from claimlock.errors import InputError
from claimlock.evidence.findings import Findings
from claimlock.pipeline.results import Results
from claimlock.pipeline.verdicts import foreign_board
from claimlock.studies.kernels.contrast import contrast, head_groups
from claimlock.studies.kernels.figures import figures
from claimlock.studies.kernels.recovery import recovery
from claimlock.studies.kernels.simulate import simulate
from claimlock.study import Inputs

TEXT = "resource:corpora/code.LICENSE"
SMALL = {
    "corpora": [{"name": "prose", "file": TEXT}],
    "random_tokens": {"sequences": 2},
    "lengths": [96],
    "sequences": 2,
    "centring": {"sequences": 2},
}


def on_tiny_models(project, tiny_model, name, architectures, **changes):
    """The shipped registration, with a tiny model in the place of each of its own."""
    subjects = [
        subject.model_dump() | {"model": {"name": subject.model.name, "source": str(folder)}}
        for subject, folder in zip(
            open_experiment(name).design.subjects, map(tiny_model, architectures), strict=False
        )
    ]
    project.register("tiny", {"extends": name, "design": SMALL | {"subjects": subjects} | changes})


def outcomes(effect, change=lambda tables: None):
    experiment = open_experiment("kernels")
    tables = simulate(experiment.design, effect, np.random.default_rng(0))
    change(tables)
    return {c.id: c for c in foreign_board(experiment, tables).claims if c.tier != "out_of_scope"}


def test_the_default_runs_to_a_board_a_table_of_heads_and_figures(project, tiny_model):
    architectures = ["gpt2", "gpt_neox", "llama", "llama"]
    ablation = {"sequences": 2, "pools": 100}
    on_tiny_models(project, tiny_model, "kernels", architectures, ablation=ablation)
    board = project.run("tiny")
    claims = {claim.id: claim for claim in board.claims}
    assert claims["shift_invariant"].outcome == "falsified"
    assert "gate 'spectral' failed" in claims["aligned"].reason
    assert claims["cross_terms"].reason.startswith("Uninformative")

    heads = pd.read_csv("results/tiny/heads.csv")
    assert list(heads) == ["model", "corpus", "length", "layer", "head", "mean_r2"]
    assert len(heads) == 4 * 2 * 2 * 2
    experiment = open_experiment("tiny")
    inputs = Results.read(experiment, experiment.steps).inputs(None)
    checks = inputs.table("fits", "checks").set_index("check")
    assert checks.largest.max() < 1e-4
    assert checks.holds_by_construction.str[:2].to_dict() == {
        "C1": "ye",
        "C2": "ye",
        "C3": "ye",
        "engine": "no",
    }
    removed = inputs.table("contrast", "accuracy").groupby("group").energy_removed.max()
    assert removed.pop("baseline") == 0 < removed.min()
    exhibits = {exhibit.name: exhibit for exhibit in figures(inputs, board)}
    assert {"r2_by_head", "r2_by_depth", "kernels", "taxonomy", "ablation"} <= exhibits.keys()
    assert "smollm2-135m-unrotated, which was not trained so" in exhibits["fits"].caption


def test_the_published_design_runs_on_its_architectures(project, tiny_model):
    architectures = ["gpt2", "gpt2", "olmo", "llama", "llama", "llama"]
    on_tiny_models(project, tiny_model, "kernels-1b", architectures)
    assert "pending" not in {claim.status for claim in project.run("tiny").claims}
    cells = pd.read_parquet("results/tiny/fits/cells.parquet").query("corpus == 'random'")
    assert cells.encoding.tolist() == ["learned", "learned", "rope", "rope", "rope", "none"]
    assert len(pd.read_parquet("results/tiny/fits/spectra.parquet")) == 6 * 2 * 2 * 2
    # After double-centring, one mean for all positions changes nothing.
    recovered = pd.read_parquet("results/tiny/fits/recovery.parquet").set_index(
        ["variant", "model"]
    )
    assert recovered.recovery["shared", "llama-3.2-1b"] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sequences": 500}, r"has 13,936 tokens.* needs 47,690 tokens"),
        ({"lengths": [1025]}, "at most 1,024 tokens"),
        ({}, "cannot fill pools"),
        ({"lengths": [52]}, "exceed boundary"),
        ({"corpora": [{"name": "random", "file": TEXT}]}, "'random' is listed twice"),
        ({"spectrum": {"of": "bucket_5"}}, "one of centring.variants"),
        ({"ablation": {"far": 151}}, "far under length"),
    ],
)
def test_a_design_that_cannot_run_is_refused_before_any_work(project, tiny_model, changes, message):
    on_tiny_models(project, tiny_model, "kernels", ["gpt2"], **changes)
    with pytest.raises(InputError, match=message):
        project.run("tiny")
    assert not project.cell_keys()


def test_planted_kernels_pass_every_claim_and_a_null_passes_none(project):
    assert [name for name, claim in outcomes(0.9).items() if not claim.supported] == []
    null = outcomes(0)
    assert [name for name, claim in null.items() if claim.supported] == []
    assert null["branch"].outcome == "C-raw-only"


def test_recovery_that_depends_on_the_family_takes_branch_b(project):
    def weaken(tables):
        pooled = tables["survey"]["pooled"]
        pooled.loc[pooled.model == "smollm2-135m", "r2_shared"] *= 0.9

    assert outcomes(0.9, weaken)["branch"].outcome == "B-by-family"


def test_a_head_that_overflowed_gives_no_outcome(project):
    def overflow(tables):
        rows = tables["survey"]["rows"]
        rows.loc[rows.model.eq("pythia-160m").idxmax(), "r2"] = np.nan

    assert outcomes(0.9, overflow)["shift_invariant"].outcome is None


def test_recovery_leaves_out_random_tokens(project):
    """From the published figures for GPT-2, whose recovery on text is 3.2%."""
    design = open_experiment("kernels").design
    design = design.model_copy(
        update={"centring": design.centring.model_copy(update={"variants": ("per_position",)})}
    )
    heads = pd.DataFrame(
        {
            "corpus": ["wiki", "wiki", "code", "code", "random"],
            "r2_raw": [0.356705, 0.419999, 0.351681, 0.415095, 0.456981],
            "r2_per_position": [0.018057, 0.006014, 0.017568, 0.007138, np.nan],
        }
    ).assign(model="gpt2", layer=0)
    found = recovery(heads, design).tables["recovery"].iloc[0]
    assert found.recovery == pytest.approx(0.032, abs=5e-4)
    assert found.with_random == pytest.approx(0.505758 / 2.000461)


def test_groups_take_as_many_heads_from_each_layer(project):
    heads = pd.DataFrame(np.indices((2, 4)).reshape(2, -1).T, columns=["layer", "head"])
    heads = heads.assign(model="m", cross_term=[0.1, 0.4, 0.3, 0.2, 0.8, 0.7, 0.6, 0.9])
    groups = head_groups(heads, open_experiment("kernels").design)["m"]
    assert groups["high"] == [(0, 1), (1, 3)]
    assert groups["low"] == [(0, 0), (1, 2)]
    assert [layer for layer, _ in groups["random"]] == [0, 1]


def test_the_contrast_is_a_share_of_headroom(project):
    accuracy = {"near": [0.9, 0.5, 0.7, 0.8], "far": [0.5, 0.4, 0.2, 0.4]}
    rows = pd.DataFrame(
        {"distance": distance, "group": group, "accuracy": value, "sequence": sequence}
        for distance, values in accuracy.items()
        for group, value in zip(["baseline", "high", "low", "random"], values, strict=True)
        for sequence in range(2)
    ).assign(model="m", task="copy", energy_removed=0.0)
    given = {"ablation": Findings(tables={"rows": rows})}
    estimates = contrast(Inputs(open_experiment("kernels").design, findings=given)).estimates
    assert estimates["extra_damage.near_minus_far"].value == pytest.approx(0.2 / 0.8 + 0.2 / 0.4)
