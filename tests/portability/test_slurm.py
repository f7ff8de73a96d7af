"""Runs through profiles/slurm on a real SLURM, which `make test-slurm` starts."""

import shutil
import subprocess
import sys
import time

import pytest
from support import REPO

pytestmark = pytest.mark.slurm

PROFILE = ["--profile", str(REPO / "profiles/slurm")]
IMPATIENT = ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]


def jobs(project, *, states="all"):
    """The project's jobs, oldest first, each as its id, state and GPUs."""
    query = [
        "squeue",
        "-h",
        f"--states={states}",
        "--sort=i",
        "-O",
        "JobID,State,tres-per-job,WorkDir:500",
    ]
    rows = [line.split() for line in subprocess.check_output(query, text=True).splitlines()]
    return [row[:3] for row in rows if row[3] == str(project.root)]


def local_verdicts(project, name):
    for folder in ("results", ".snakemake"):
        shutil.rmtree(project.root / folder)
    return verdicts(project.run(name))


def verdicts(board):
    return board.estimates, [(c.id, c.status, c.outcome, c.ci, c.reason) for c in board.claims]


def test_a_cancelled_job_resumes_and_gives_the_claims_of_a_local_run(coin, monkeypatch):
    coin.edit("config/prereg/coin.yaml", "  - 3\n", "  - 3\n  - 4\n  - 5\n")
    monkeypatch.setenv("COIN_SECONDS", "3")
    call = [sys.executable, "-m", "claimlock", "run", "coin", *PROFILE, *IMPATIENT]
    with subprocess.Popen(call) as run:
        while len(coin.cell_keys()) < 4 and run.poll() is None:  # the pilot has two
            time.sleep(0.1)
        subprocess.run(["scancel", jobs(coin, states="running")[0][0]], check=True)
    assert run.returncode == 0
    assert sorted(state for _, state, _ in jobs(coin)) == ["CANCELLED", *["COMPLETED"] * 4]
    measured = coin.measured()
    assert len(set(measured)) == 12
    assert len(measured) <= 13  # the cell that was under way may be measured again

    monkeypatch.delenv("COIN_SECONDS")
    assert verdicts(coin.board("coin")) == local_verdicts(coin, "coin")


def test_a_job_that_hits_its_time_limit_resumes(coin):
    coin.register(
        "long", {"extends": "coin", "design": {"coins": ["a.txt"], "seeds": [*range(50)]}}
    )
    (coin.root / "config/config.yaml").write_text("job_minutes: 1")
    coin.snakemake("long", *PROFILE, *IMPATIENT, env={"COIN_SECONDS": "2"})
    assert "TIMEOUT" in [state for _, state, _ in jobs(coin)]
    assert coin.board("long").estimates["flips"] == 50 * 200
    assert len(coin.measured()) <= 51 + 3  # and one under way at each retry


def test_a_job_that_keeps_failing_shows_its_last_words(coin):
    coin.edit("config/prereg/coin.yaml", "  - b.txt\n", "")
    (coin.root / "a.txt").write_text("heads")
    done = coin.snakemake("coin", *PROFILE, *IMPATIENT, "--retries", "1", check=False)
    assert done.code == 1
    assert [state for _, state, _ in jobs(coin)] == ["FAILED"] * 2
    assert "ends: ValueError: could not convert string to float: 'heads'" in done.err


def test_a_model_is_sharded_over_jobs_that_each_ask_for_a_gpu(induction):
    (induction.root / "config/config.yaml").write_text("shard_token_gb: 0.6")
    induction.snakemake("induction", *PROFILE, *IMPATIENT, env={"HF_HUB_OFFLINE": "1"})
    assert [row[1:] for row in jobs(induction)] == [["COMPLETED", "gres:gpu:1"]] * 2
    assert verdicts(induction.board("induction")) == local_verdicts(induction, "induction")
