import pandas as pd
import pytest
from support import PUBLISHED

from claimlock.studies.frontier.rewriting import Rewriter


@pytest.fixture(scope="session")
def rewriter():
    """Shared, so that the tests work each move out once."""
    return Rewriter(60)


@pytest.fixture(scope="session")
def published_file():
    def path(name):
        if not (file := PUBLISHED / "frontier" / f"{name}.csv").exists():
            pytest.skip("the published HyperKAN results are not on this machine")
        return file

    return path


@pytest.fixture(scope="session")
def published(published_file):
    return lambda name: pd.read_csv(published_file(name), keep_default_na=False)
