"""Reruns, exports and safety with real weights."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import Project, claimlock

from claimlock.errors import InputError
from claimlock.evidence import store

PLAN = "config/prereg/loss.yaml"
CLAIMS = Path("results/loss/claims.json")


@pytest.fixture
def loss(project, tiny_model):
    shutil.copytree(Path(__file__).with_name("studies"), "studies")
    for seed, name in enumerate(("one", "two", "three")):
        shutil.copytree(tiny_model(seed=seed), name)
    Path("corpus.txt").write_text("The plan came before the results. " * 20)
    claim = {"statement": "Loss is high.", "tier": "confirmatory"}
    plan = {
        "question": "Do random models guess badly?",
        "study": "loss",
        "design": {"models": ["one", "two"], "corpus": "corpus.txt", "seeds": [1, 2]},
        "claims": {"high": claim | {"checks": [{"estimate": "loss", "above": 5}]}},
    }
    project.register("loss", plan)
    return project


@pytest.fixture(params=["rules", pytest.param("snakemake", marks=pytest.mark.slow)])
def run(request, loss):
    def measured():
        if request.param == "rules":
            loss.run("loss")
        else:
            loss.snakemake("loss", "--", "--cores", 1)
        return loss.measured()

    loss.run("loss")
    assert len(loss.measured()) == 4
    return measured


def stored_bytes():
    files = Path("results/store/cells").glob("*/*/*")
    return {path: path.read_bytes() for path in (*files, CLAIMS)}


def test_changed_weights_measure_their_own_cells_and_a_revert_none(loss, run, tiny_model):
    assert run() == []
    claims = CLAIMS.read_bytes()
    shutil.copy2(tiny_model(seed=2) / "model.safetensors", "two")
    assert loss.status("loss")["state"] == "stale"
    assert run() == ["two 1", "two 2"]
    shutil.copy2(tiny_model(seed=1) / "model.safetensors", "two")
    assert (run(), CLAIMS.read_bytes()) == ([], claims)


def test_an_added_model_costs_one_model_and_a_moved_one_nothing(loss, run):
    Path("one").rename("first")
    loss.edit(PLAN, "- one", "- first\n  - three")
    assert run() == ["three 1", "three 2"]


def test_a_cell_records_its_weights_device_and_precision(loss):
    loss.run("loss")
    pins = loss.document("loss", "sources")["pins"]
    records = list(store.every_record())
    assert {r.identity["cell"]["model"] for r in records} == {
        pins[name]["digest"] for name in ("one", "two")
    }
    for record in records:
        assert record.provenance["precision"] == "float32"
        assert record.provenance["device"]
        assert torch.__version__.startswith(record.provenance["torch"])


def test_one_setting_gives_the_same_bytes_and_others_the_same_verdict(loss):
    board, first = loss.run("loss"), stored_bytes()
    shutil.rmtree("results")
    loss.run("loss")
    assert stored_bytes() == first

    loss.edit(PLAN, "- one\n  - two", "- two\n  - one")
    loss.edit(PLAN, "- 1\n  - 2", "- 2\n  - 1")
    for bench in ({"threads": 2, "batch_tokens": 48}, {"threads": 1, "batch_tokens": 16}):
        shutil.rmtree("results")
        other = loss.run("loss", **bench)
        assert other.claim("high").outcome == board.claim("high").outcome == "pass"
        assert other.estimates["loss"] == pytest.approx(board.estimates["loss"], rel=1e-5)
        assert stored_bytes().keys() == first.keys()


@pytest.mark.slow
def test_cores_and_batches_of_the_real_workflow(loss):
    runs = []
    for options in (("--cores", 2), ("--cores", 2), ("--cores", 1, "--config", "batch_tokens=16")):
        shutil.rmtree("results", ignore_errors=True)
        loss.snakemake("loss", "--", *options)
        runs.append((stored_bytes(), loss.board("loss")))
    (first, board), (second, _), (_, other) = runs
    assert first == second
    assert other.claim("high").outcome == board.claim("high").outcome == "pass"
    assert other.estimates["loss"] == pytest.approx(board.estimates["loss"], rel=1e-5)


def test_an_export_reruns_on_a_machine_with_no_model(loss, tmp_path_factory):
    loss.claimlock("freeze", "loss")
    loss.run("loss")
    loss.claimlock("export")
    there = Project(tmp_path_factory.mktemp("reviewer"))
    shutil.unpack_archive("claimlock-export.zip", there.root)
    assert not list(there.root.rglob("*.safetensors"))

    (there.root / "results/loss/analysis/findings.json").unlink()
    home = tmp_path_factory.mktemp("home")
    bare = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(home), "XDG_CACHE_HOME": str(home)}
    there.snakemake("loss", "--", "--cores", 1, env=bare)
    assert there.measured() == []
    assert (there.root / "results/loss/analysis/findings.json").exists()
    assert (there.root / CLAIMS).read_bytes() == CLAIMS.read_bytes()


def test_pickled_weights_are_never_loaded(loss):
    torch.save(load_file("one/model.safetensors"), "one/pytorch_model.bin")
    Path("one/model.safetensors").unlink()
    outcome = claimlock("freeze", "loss")
    assert outcome.code == 2
    assert "Pickled weights are never loaded" in outcome.err


def test_a_models_own_code_is_never_run(loss):
    config = json.loads(Path("one/config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    Path("one/config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": classes})
    )
    Path("one/own.py").write_text("open('ran', 'w')")
    with pytest.raises(InputError, match="does not load"):
        loss.run("loss")
    assert not Path("ran").exists()
