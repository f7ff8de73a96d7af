import pytest

from claimlock.cli.common import open_experiment


@pytest.fixture
def v02(project):
    """The published design."""
    return open_experiment("register").design


@pytest.fixture
def v3(project):
    return open_experiment("register-v3").design


@pytest.fixture
def tiny():
    """Changes that shrink a design to a model that trains in a moment, and learns nothing."""
    return {
        "architecture": {"width": 16, "heads": 2, "mlp_width": 16},
        "schedule": {"stage_a_epochs": 1, "stage_b_epochs": 1, "batch": 256},
        "seeds": [0],
        "seeds_needed": 1,
    }
