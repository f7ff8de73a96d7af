"""`claimlock kernels`, and the published figures for GPT-2 (buh07/KernelPositionalEncoding)."""

import json
import random

import numpy as np
import pytest
import torch
from support import claimlock
from transformers import AutoModelForCausalLM

GPT2, PUBLISHED_SEED = "openai-community/gpt2", 1708340461


def token_file(folder, rows):
    (folder / "ids.jsonl").write_text("".join(json.dumps({"tokens": r}) + "\n" for r in rows))
    return folder / "ids.jsonl"


def test_gpt2_scores_the_published_figure_on_its_first_five_sequences(tmp_path):
    rng = random.Random(PUBLISHED_SEED)
    file = token_file(tmp_path, [rng.choices(range(50257), k=256) for _ in range(5)])
    found = claimlock("kernels", GPT2, file, "--json").json
    assert np.mean(found["mean_r2"][:2]) == pytest.approx(0.399295, abs=1e-5)
    assert found["noise_floor"] == pytest.approx(2 / 256, rel=0.01)


@pytest.mark.slow
def test_gpt2_scores_the_published_figures_on_all_200_sequences(project):
    subjects = [{"model": GPT2, "family": "layernorm"}]
    design = {"subjects": subjects, "corpora": [], "lengths": [256]}
    project.register("published", {"extends": "kernels-1b", "design": design})
    project.run("published", threads=2)
    estimates = project.document("published", "claims")["estimates"]
    published = {
        "early_r2": 0.398747,
        "mean_r2": 0.460851,
        "r2_raw": 0.456981,
        "boundary": 0.3324,
        "interior": 0.6043,
    }
    found = {name: estimates[f"gpt2.random.256.{name}"] for name in published}
    assert found == pytest.approx(published, abs=1e-4)


def test_rows_of_any_length_are_each_fitted_whole(tmp_path, tiny_model):
    rng = random.Random(0)
    rows = [rng.choices(range(512), k=size) for size in (30, 300, 2, 30)]
    found = claimlock("kernels", tiny_model("gpt2"), token_file(tmp_path, rows), "--json").json
    assert (found["sequences"], found["tokens"], found["skipped"]) == (3, 360, 1)

    net = AutoModelForCausalLM.from_pretrained(tiny_model("gpt2")).requires_grad_(False).transformer
    expected = []
    for ids in (rows[0], rows[1], rows[3]):
        embedded = net.wte(torch.tensor(ids)) + net.wpe.weight[: len(ids)]
        projected = net.h[0].attn.c_attn(net.h[0].ln_1(embedded)).double()
        logits = projected[:, :32] @ projected[:, 64:96].T
        lags = [logits.diagonal(-lag) for lag in range(1, len(ids))]
        left = torch.cat([diagonal - diagonal.mean() for diagonal in lags])
        expected.append(1 - left.var() / torch.cat(lags).var())
    assert found["mean_r2"][0][0] == pytest.approx(np.mean(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("size", "options", "summary"),
    [
        (99, [], "Sequences: 1. Tokens: 100."),
        (800, [], "Sequences: 3. Tokens: 768."),
        (800, ["--length", 50, "--sequences", 2], "Sequences: 2. Tokens: 100."),
    ],
)
def test_text_is_cut_into_sequences(tmp_path, tiny_model, size, options, summary):
    (tmp_path / "a.txt").write_text(("some text " * 80)[:size])
    assert summary in claimlock("kernels", tiny_model(), tmp_path / "a.txt", *options).out


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[1] * 9], ["--length", 64], "it has 9 tokens, and needs 64"),
        ([[1], [1, 2]], [], "its longest row has 2 tokens, and needs 4"),
        ([[1, 2, 3, 512]], [], "ids up to 511, not 512"),
        ([[1] * 1025], [], "at most 1,024 tokens, not 1,025"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, tiny_model, rows, options, message):
    outcome = claimlock("kernels", tiny_model(), token_file(tmp_path, rows), *options)
    assert outcome.code == 2
    assert message in outcome.err
    assert "ids.jsonl" in outcome.err
