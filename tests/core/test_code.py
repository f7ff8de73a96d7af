"""Digests of code, and evidence that is kept across a change to it."""

from pathlib import Path

import numpy as np
import pytest
from support import claimlock

from claimlock.errors import InputError, IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import rng_for
from claimlock.evidence.code import code_digest
from claimlock.evidence.provenance import CodeCopy, code_file

MEASURE = "studies/coin/measure.py"
HARMLESS = MEASURE, "< chance", "< chance + 0"
SOURCE = '''
from . import near
import shared

def f(x: int, *, y=1.0):
    """Words."""
    from .lazy import z
    return f"{x['a']:>{y}}" + 'é', z
'''


@pytest.fixture
def package(project):
    Path("studies/own").mkdir(parents=True)
    for name in ("own/__init__", "own/near", "own/lazy", "own/unused", "shared"):
        Path(f"studies/{name}.py").write_text("z = 1\n")
    Path("studies/own/main.py").write_text(SOURCE)
    return project


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("own/main", "Words.", "Other words.", False),
        ("own/main", "\n", "  # A comment.\r\n\r\n", False),
        ("own/main", "'é', z", '(\n"\\xe9"\n), z,', False),
        ("own/unused", "1", "2", False),
        ("own/main", "y=1.0", "y=1", True),
        ("own/main", "'é'", "'e'", True),
        ("own/near", "1", "2", True),
        ("own/lazy", "1", "2", True),
        ("shared", "1", "2", True),
    ],
)
def test_what_a_digest_covers(package, file, old, new, counts):
    before = code_digest("own.main")
    package.edit(f"studies/{file}.py", old, new)
    assert (code_digest("own.main") != before) == counts


def test_digests_and_random_streams_are_the_same_everywhere(package):
    """Stored evidence depends on both, and neither is part of the code that a key covers."""
    assert code_digest("own.main")[:16] == "018cfe9e49cf4f0a"
    assert rng_for("main", 1).integers(10**9) == 158691983


def test_a_syntax_error_is_named(package):
    package.edit("studies/own/near.py", "z = 1", "z = ")
    with pytest.raises(InputError, match=r"near\.py, line 1"):
        code_digest("own.main")


def test_a_cells_own_module_counts_even_if_it_is_not_imported(coin):
    coin.edit(MEASURE, "from .cells import Flips", "Flips = object")
    coin.run("coin")
    coin.edit("studies/coin/cells.py", "    count: int", "    count: int\n\n    _unit = 2")
    assert [step["remaining"] for step in coin.status("coin")["steps"]] == [2, 6]


def test_a_cell_records_the_code_and_libraries_that_made_it(coin):
    coin.run("coin")
    records = list(store.every_record())
    assert len(records) == 8
    for record in records:
        copy = CodeCopy.read(code_file(record.code))
        assert copy.modules["coin.measure"] == Path(MEASURE).read_text()
        assert record.provenance["numpy"] == np.__version__


@pytest.mark.parametrize(
    "edit",
    [
        'Path("a.txt").write_text("0.1")',
        'Path("studies/coin/late.py").write_text("n = 2"); from . import late',
    ],
    ids=["data", "code imported late"],
)
def test_an_edit_during_a_job_files_no_cell_under_the_old_key(coin, edit):
    Path("studies/coin/late.py").write_text("n = 1")
    coin.edit(MEASURE, "        chance =", f"        {edit}\n        chance =")
    with pytest.raises(IntegrityError, match="changed after this job was planned"):
        coin.run("coin")
    assert coin.cell_keys() == set()


def test_kept_evidence_is_used_and_its_reason_shown(frozen):
    frozen.edit(*HARMLESS)
    frozen.claimlock("keep", "coin", "--why", "Adds zero.")
    board = frozen.run("coin")
    assert frozen.measured() == []
    assert board.claim("biased").status == "adjudicated"
    assert [(kept.module, kept.why) for kept in board.kept] == [("coin.measure", "Adds zero.")]
    assert "Adds zero." in frozen.claimlock("status", "coin").out
    frozen.claimlock("verify")


def test_keeping_twice_reaches_the_first_evidence_but_no_later_change(frozen):
    for why in ("One.", "Two."):
        frozen.edit(*HARMLESS)
        frozen.claimlock("keep", "coin", "--why", why)
        board = frozen.run("coin")
    assert (frozen.measured(), [kept.why for kept in board.kept]) == ([], ["Two.", "One."])
    frozen.edit(*HARMLESS)
    assert frozen.run("coin").kept == ()
    assert len(frozen.measured()) == 8


def test_evidence_can_be_kept_after_measuring_has_started_again(frozen, monkeypatch):
    frozen.edit(*HARMLESS)
    monkeypatch.setenv("COIN_FAILING_SEED", "2")
    frozen.run("coin")
    frozen.claimlock("keep", "coin", "--why", "Adds zero.")
    assert "results/store/kept.json has changed." in frozen.status("coin")["reasons"]
    assert frozen.run("coin").claim("biased").status == "adjudicated"


def test_keep_asks_which_of_several_older_versions(coin, monkeypatch):
    coin.run("coin")
    coin.edit(MEASURE, "< chance", "< chance / 2")
    wanted, bias = code_digest("coin.measure"), coin.run("coin").estimates["bias"]
    coin.edit(MEASURE, "/ 2", "* 0.5")
    monkeypatch.setenv("COIN_FAILING_SEED", "0")
    coin.run("coin")

    outcome = claimlock("keep", "coin", "--why", "The same half.")
    assert outcome.code == 2
    assert f"{wanted[:12]}: 8 cells" in outcome.err
    coin.claimlock("keep", "coin", "--why", "The same half.", "--from", wanted[:12])
    assert coin.run("coin").estimates["bias"] == bias


def test_there_is_nothing_to_keep_without_a_change_or_across_an_epoch(coin):
    coin.run("coin")
    assert "nothing to keep" in claimlock("keep", "coin", "--why", "x").err
    coin.edit(*HARMLESS)
    coin.edit("config/prereg/coin.yaml", "study: coin", "study: coin\nevidence_epoch: 1")
    assert "nothing to keep" in claimlock("keep", "coin", "--why", "x").err
