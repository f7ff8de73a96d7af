"""The workflow beside other registrations, inside another workflow, on GPUs and under conda."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from manual import follow
from support import REPO, claimlock

from claimlock.cli.common import open_experiment
from claimlock.pipeline import steps
from claimlock.pipeline.machine import Machine
from claimlock.pipeline.scheduling import Scheduling
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.wiring import Wiring
from claimlock.studies import find_study

ONE_COIN = {"extends": "coin", "design": {"coins": ["a.txt"], "seeds": [1, 2]}}


def snakemake(*words):
    call = [sys.executable, "-m", "snakemake", *words]
    done = subprocess.run(call, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def threads(names, *, cores):
    """Those of the jobs of the first registration's pilot, in a run of them all."""
    wiring = Wiring(find_study, is_main_process=False)
    first, *_ = map(wiring.experiment, names)
    steps.pin_sources(first)
    steps.request(first, "pilot")
    scheduling = Scheduling(wiring, Machine(Settings(device="cpu"), is_cluster=False))
    jobs = wiring.request(first.name, "pilot").jobs
    return [scheduling.threads(first.name, "pilot", job.id, cores=cores) for job in jobs]


def test_cores_are_shared_among_jobs_and_registrations(coin):
    coin.register("one", ONE_COIN)
    coin.register("other", open_experiment("coin").registration.content)
    assert threads(["coin"], cores=2) == [1, 1]
    assert threads(["coin"], cores=16) == [8, 8]
    assert threads(["one"], cores=2) == [2]
    assert threads(["one", "other"], cores=2) == [1]
    assert threads(["coin", "one"], cores=16) == [8, 8]  # the second waits for the first
    coin.run("other")
    coin.edit("a.txt", "0.7", "0.6")
    assert threads(["one", "other"], cores=2) == [2]


def test_a_registration_waits_for_one_that_it_extends(coin):
    coin.register("parent", ONE_COIN)
    coin.register("child", {"extends": "parent", "design": {"seeds": [1, 2, 3]}})
    coin.snakemake("child", "parent", "--cores", "2", env={"COIN_SECONDS": "0.5"})
    assert coin.measured() == ["a.txt main 1", "a.txt main 2", "a.txt main 3", "a.txt pilot 0"]
    assert coin.board("child").estimates["flips"] == 600
    assert "Nothing to be done" in coin.snakemake("child").text


def test_alone_it_does_not_run_the_one_that_it_extends(coin):
    coin.register("child", ONE_COIN)
    coin.snakemake("results/child/screen/findings.json")
    assert coin.measured() == ["a.txt pilot 0"]
    assert not (coin.root / "results/coin").exists()


def test_registrations_on_other_models_do_not_wait(induction):
    induction.register("seeds", {"extends": "induction", "design": {"seeds": [9]}})
    induction.register("model", {"extends": "induction", "design": {"model": "nobody/x-1b"}})
    wiring = Wiring(find_study, is_main_process=False)
    wiring.experiment("induction")
    assert (wiring.waits_for("seeds"), wiring.waits_for("model")) == (["induction"], [])


@pytest.mark.slow
def test_another_workflow_imports_ours_as_a_module(coin):
    follow("install.md", coin.root)
    coin.edit("Snakefile", "rope", "coin")
    (coin.root / "config/config.yaml").write_text("samples: [their, own]")
    snakemake("--cores", "1")
    assert json.loads((coin.root / "paper/claims.json").read_text())["registration"] == "coin"
    assert "Nothing to be done" in snakemake("--cores", "1")


@pytest.mark.slow
def test_the_gpu_profile_stops_where_there_is_no_gpu(coin):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = coin.snakemake("coin", "--profile", REPO / "profiles/gpu", env=hidden, check=False)
    assert done.code != 0
    assert "no GPU here" in done.err
    assert not coin.measured()


@pytest.mark.slow
def test_the_gpu_profile_gives_each_job_a_card_of_its_own(induction, two_gpus):
    (induction.root / "studies/induction/measure.py").write_text(
        "import os, time, pandas\n"
        "def measure(cells, bench):\n"
        "    held = os.environ['CUDA_VISIBLE_DEVICES']\n"
        "    os.mkdir(held)\n"  # fails if another job is on that card
        "    time.sleep(3)\n"
        "    os.rmdir(held)\n"
        "    print(held, file=open('measured.log', 'a'))\n"
        "    yield from ((cell, {'rows': pandas.DataFrame({'score': [0.0]})}) for cell in cells)\n"
    )
    (induction.root / "config/config.yaml").write_text("shard_token_gb: 0.25")
    induction.snakemake("induction", "--profile", REPO / "profiles/gpu", "--cores", "8")
    cards = induction.measured()
    assert len(cards) > 2
    assert set(cards) == {"GPU-a", "GPU-b"}


def test_the_conda_environment_holds_the_libraries_that_the_tests_run_on():
    wanted = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = yaml.safe_load((REPO / "envs/claimlock.yaml").read_text())["dependencies"][-1]["pip"]
    names = {re.match(r"[\w.-]+", requirement)[0] for requirement in wanted}
    assert {pin.partition("==")[0] for pin in pins} == names - {"snakemake"}
    assert set(pins) <= set((REPO / "constraints.txt").read_text().splitlines())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="Snakemake needs conda on the PATH")
def test_under_conda_cells_are_measured_in_the_environment(induction):
    induction.edit(
        "studies/induction/measure.py",
        "    for cell in cells:\n",
        "    print(torch.__file__, file=open('measured.log', 'a'))\n    for cell in cells:\n",
    )
    induction.snakemake("induction", "--sdm", "conda")
    [torch] = induction.measured()
    assert torch.startswith(str(induction.root / ".snakemake/conda"))
    assert claimlock("status", "--json").json["registrations"][0]["state"] == "up to date"
