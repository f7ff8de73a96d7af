"""`claimlock status NAME` says what the remaining cells will cost."""

import pytest
from support import claimlock


def forecast(*words):
    return claimlock("status", *words, "--json").json["registrations"][0]["forecast"]


def test_a_model_that_is_not_downloaded_is_estimated_from_its_name(induction, monkeypatch):
    monkeypatch.setattr("claimlock.pipeline.forecast.matrix_flops", lambda: 1e11)
    design = {"model": "nobody/model-7b", "length": 512}
    induction.register("large", {"extends": "induction", "design": design})
    found = forecast("large")
    # 16 cells of 1,024 tokens through 7e9 weights are 229 TFLOP, and the weights fill 28 GB.
    assert 2290 < found["seconds"] < 2 * 2290
    assert found["gpu_seconds"] == pytest.approx(5 + 22.9, abs=0.1)
    assert 28 < found["memory_gb"] < 42
    assert "sized by their names" in claimlock("status", "large").out


def test_only_cells_that_remain_count(induction):
    induction.run("induction")
    assert forecast("induction") is None
    induction.edit("config/prereg/induction.yaml", "- 8\n", "- 8\n  - 9\n")
    assert [job["cells"] for job in forecast("induction")["jobs"]] == [2]
    assert forecast() is None


def test_work_of_unknown_size_gets_no_figure(coin):
    found = forecast("coin")
    assert found["seconds"] is None
    assert "--probe" in found["notes"][-1]


def test_the_probe_times_real_cells_and_stores_none(coin, monkeypatch):
    coin.register(
        "long", {"extends": "coin", "design": {"coins": ["a.txt"], "seeds": [*range(400)]}}
    )
    monkeypatch.setenv("COIN_SECONDS", "0.25")
    main = forecast("long", "--probe")["jobs"][1]
    assert main["seconds"] >= 400 * 0.25
    assert 0.01 < main["memory_gb"] < 20
    assert len(coin.measured()) < 20
    assert not coin.cell_keys()
