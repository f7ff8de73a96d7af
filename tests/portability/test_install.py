"""A wheel, and an install from git, in a fresh environment and a folder outside the checkout."""

import subprocess
import sys

import pytest
import yaml
from manual import follow
from support import REPO, claimlock

from claimlock.registration.loading import load_registration


def call(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a venv"
    call(sys.executable, "-m", "venv", folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(route, venv, project, tiny_model, tmp_path_factory):
    if route == "wheel":
        dist = tmp_path_factory.mktemp("dist")
        call(sys.executable, "-m", "build", "--outdir", dist, REPO)  # by way of the sdist
        [package] = dist.glob("*.whl")
    else:
        package = f"git+{REPO.as_uri()}"
    pip = [venv / "bin/python", "-m", "pip"]
    call(*pip, "uninstall", "--yes", "claimlock")
    call(*pip, "install", "--no-compile", "--constraint", REPO / "constraints.txt", package)
    code = "from claimlock import layout; print(*layout.RESOURCES.glob('corpora/prose.txt'))"
    assert call(venv / "bin/python", "-c", code).startswith(str(venv))

    installed = venv / "bin/claimlock"
    call(installed, "init")
    call(installed, "run", "--", "--dry-run")
    small = {"models": [str(tiny_model())], "pools": {"key": 128, "value": 128, "marker": 32}}
    (project.root / "config/prereg/small.yaml").write_text(
        yaml.safe_dump({"extends": "rope", "design": small})
    )
    (project.root / "config/config.yaml").write_text("registrations: [small]")
    call(installed, "run")
    assert project.cell_keys()
    assert "H1" in [claim.id for claim in project.board("small").claims]
    assert "H1" in (project.root / "results/report/index.html").read_text()
    call(installed, "verify")


def test_init_copies_what_a_user_edits_and_overwrites_nothing(project):
    assert claimlock("init").code == 0
    assert (project.root / "profiles/slurm/config.yaml").exists()
    (project.root / "config/config.yaml").write_text("mine")
    assert claimlock("init").code == 2
    assert claimlock("init", "config/config.yaml").code == 2
    assert (project.root / "config/config.yaml").read_text() == "mine"


def test_outside_a_project_run_says_how_to_start_one(project):
    for words in (["run"], ["run", "rope"]):
        outcome = claimlock(*words)
        assert (outcome.code, "claimlock init" in outcome.err) == (2, True)


def test_the_manuals_list_of_models_is_enough_for_a_registration(project):
    follow("install.md", project.root)
    assert load_registration("my-rope").plan.study == "rope"
    jobs = claimlock("status", "my-rope", "--json").json["registrations"][0]["forecast"]["jobs"]
    assert {job["job"] for job in jobs} == {"smollm2-360m", "pythia-early", "my-model"}
