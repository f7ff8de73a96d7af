"""No token or key reaches a log, a hash or an export."""

import zipfile
from pathlib import Path

import pytest
from support import claimlock

from claimlock.errors import InputError
from claimlock.registration.credentials import refuse_credentials

PLAN = "config/prereg/coin.yaml"
# Made up, and put together here so that no scanner takes this file for a leak.
TOKEN = "hf_" + "aB3" * 12
KEY = "sk-" + "proj-" + "x9Z" * 12
SHAPELESS = "correct-horse-battery-staple"


@pytest.mark.parametrize("secret", [TOKEN, KEY, "https://me:hunter2@example.org/v1", SHAPELESS])
def test_a_plan_that_holds_one_is_refused_without_repeating_it(coin, monkeypatch, secret):
    monkeypatch.setenv("LAB_API_KEY", SHAPELESS)
    coin.edit(PLAN, "study: coin", f"study: coin  # {secret}")
    outcome = claimlock("freeze", "coin")
    assert outcome.code == 2
    assert f"{PLAN}, line 2" in outcome.err
    assert secret not in outcome.text


@pytest.mark.parametrize(
    "text",
    [
        "task-with-a-very-long-hyphenated-name-indeed",
        "http://localhost:8000/v1 by org/model@main",
        "api_key_env: OPENAI_API_KEY",
        "EMPTY",
    ],
)
def test_ordinary_text_passes(monkeypatch, text):
    monkeypatch.setenv("OPENAI_API_KEY", "EMPTY")
    refuse_credentials(text, "here")
    with pytest.raises(InputError):
        refuse_credentials(f"{text} {KEY}", "here")


def test_code_or_a_reason_that_holds_one_is_refused(frozen):
    frozen.edit("studies/coin/analyze.py", "def screen", f"# {KEY}\ndef screen")
    assert "analyze.py, line 5" in claimlock("export").err
    frozen.edit("studies/coin/measure.py", "def flip", f"KEY = '{KEY}'\ndef flip")
    with pytest.raises(InputError, match=r"coin\.measure, line"):
        frozen.run("coin")
    assert "looks like a token" in claimlock("keep", "coin", "--why", f"Added {KEY}").err
    assert not [path for path in Path("results").rglob("*.json") if KEY in path.read_text()]


@pytest.mark.slow
def test_the_environment_reaches_no_file_and_no_key(coin, finished_by_snakemake, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    written = [coin.claimlock("freeze", "coin").text.encode()]
    written.append(coin.snakemake("coin", "--", "--cores", 1, "--verbose").text.encode())
    coin.claimlock("export")
    written += [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    with zipfile.ZipFile("claimlock-export.zip") as archive:
        written += map(archive.read, archive.namelist())
    assert not [text for text in written if TOKEN.encode() in text or KEY.encode() in text]
    assert coin.cell_keys() == type(coin)(finished_by_snakemake).cell_keys()
