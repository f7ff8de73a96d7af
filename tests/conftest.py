import os
import sys

import pytest
from hypothesis import settings

# Tests run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
pytest.register_assert_rewrite("support")

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project as the working directory."""
    from support import Project

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Project(tmp_path)
    Project(tmp_path).forget_studies()


@pytest.fixture
def coin(project):
    """A project with the draft `coin`, of a study that needs no model."""
    return project.add_coin_study()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """`tiny_model(architecture, seed=0, **config)`: the folder of a random model and tokenizer."""
    from tiny_models import save_tiny_model

    folders = {}

    def folder(architecture="llama", seed=0, **config):
        key = repr((architecture, seed, config))
        if key not in folders:
            folders[key] = tmp_path_factory.mktemp(architecture)
            save_tiny_model(folders[key], architecture, seed, **config)
        return folders[key]

    return folder
