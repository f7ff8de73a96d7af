import shutil

import pytest
from support import Project


@pytest.fixture(scope="session")
def finished_by_snakemake(tmp_path_factory):
    """The draft `coin` after one run of the real workflow."""
    project = Project(tmp_path_factory.mktemp("finished")).add_coin_study()
    project.snakemake("coin", "--", "--cores", 1)
    assert len(project.measured()) == 8
    return project.root


@pytest.fixture
def finished(project, finished_by_snakemake):
    """A copy of that project, with Snakemake's metadata."""
    shutil.copytree(finished_by_snakemake, project.root, dirs_exist_ok=True)
    return project


@pytest.fixture
def frozen(coin):
    """`coin`, frozen and then run."""
    coin.claimlock("freeze", "coin")
    coin.run("coin")
    coin.measured()
    return coin
