"""Kills, full disks and races."""

import contextlib
import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from claimlock.evidence import store
from claimlock.evidence.cell import cell_folder

CLAIMS = Path("results/coin/claims.json")
KEY = "ab" * 32

#: As `sitecustomize`, it fills the disk for every process once the store holds three cells.
FULL_DISK = """
import errno, glob, os

def fsync(descriptor, fsync=os.fsync):
    if len(glob.glob("results/store/cells/*/*/cell.json")) >= 3:
        os.ftruncate(descriptor, 10)
        raise OSError(errno.ENOSPC, "No space left on device")
    fsync(descriptor)

os.fsync = fsync
"""


@contextlib.contextmanager
def disk_that_fills_at(write):
    writes = itertools.count()

    def fsync(descriptor):
        if next(writes) >= write:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with mock.patch("os.fsync", fsync):
        yield


def test_a_disk_that_fills_at_any_write_loses_at_most_one_cell(coin):
    coin.edit("config/prereg/coin.yaml", "- 1\n  - 2\n  - 3", "- 1")
    coin.claimlock("freeze", "coin")
    coin.run("coin")
    clean, cells = CLAIMS.read_bytes(), len(coin.measured())
    for write in itertools.count():
        shutil.rmtree("results")
        with contextlib.suppress(OSError), disk_that_fills_at(write):
            coin.run("coin")
            break
        coin.run("coin")
        assert CLAIMS.read_bytes() == clean
        assert len(coin.measured()) <= cells + 1
        assert not list(Path("results").rglob("*.partial"))
    assert write > 25


def test_jobs_that_race_to_write_a_cell_leave_one_whole_cell(project):
    start = threading.Barrier(8)

    def put(writer):
        start.wait()
        files = {name: bytes([writer]) * 100_000 for name in ("a.bin", "b.bin")}
        store.put(KEY, files, identity={}, code="", provenance={"writer": writer})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(8)))
    record = store.find(KEY)
    store.check(record)
    winner = bytes([record.provenance["writer"]]) * 100_000
    assert {path.read_bytes() for path in cell_folder(KEY).glob("*.bin")} == {winner}
    assert list(cell_folder(KEY).parent.iterdir()) == [cell_folder(KEY)]


@pytest.mark.slow
def test_two_registrations_that_share_cells_run_side_by_side(coin):
    shutil.copy("config/prereg/coin.yaml", "config/prereg/twin.yaml")
    coin.snakemake("coin", "twin", "--", "--cores", 4, env={"COIN_SECONDS": "0.5"})
    assert len(coin.cell_keys()) == 8
    assert coin.board("coin").claims == coin.board("twin").claims
    coin.claimlock("verify")


@pytest.mark.slow
def test_the_workflow_survives_a_full_disk(coin, finished_by_snakemake, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(FULL_DISK)
    outcome = coin.snakemake("coin", "--", "--cores", 1, env={"PYTHONPATH": str(site)}, check=False)
    assert outcome.code == 1
    assert "the disk is full" in outcome.text

    coin.snakemake("coin", "--", "--cores", 1)
    assert CLAIMS.read_bytes() == (finished_by_snakemake / CLAIMS).read_bytes()
    assert len(coin.measured()) == 9


@pytest.mark.slow
def test_the_workflow_survives_twenty_kills(coin, finished_by_snakemake):
    """Kills follow the run's own writes, so they reach every step on a machine of any speed."""
    rng, clean = random.Random(0), (finished_by_snakemake / CLAIMS).read_bytes()
    command = [sys.executable, "-m", "claimlock", "run", "coin", "--", "--cores", "2"]
    for _ in range(20):
        if CLAIMS.exists():
            coin.snakemake("coin", "--", "--cores", 2)
            assert CLAIMS.read_bytes() == clean
            shutil.rmtree("results")
            coin.measured()
        before, stored = written(), len(coin.cell_keys())
        with subprocess.Popen(command, start_new_session=True) as run:
            files = rng.randint(1, 5)
            while len(written() - before) < files and not CLAIMS.exists():
                assert run.poll() is None
                time.sleep(0.005)
            time.sleep(rng.choice([0, 0.1 * rng.random(), rng.random()]) * (not CLAIMS.exists()))
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
        # Each of the two jobs may lose the cell that it was writing.
        assert len(coin.measured()) <= len(coin.cell_keys()) - stored + 2

    coin.snakemake("coin", "--", "--cores", 2)
    assert CLAIMS.read_bytes() == clean
    coin.claimlock("verify")


def written():
    return {Path(folder, name) for folder, _, names in os.walk("results") for name in names}
