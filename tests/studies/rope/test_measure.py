"""Masks, and what a cell measures, against closed forms and slow twins."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.models.positions import position_table, remove_components
from claimlock.studies.rope.bands import band_ranks, energy_matched
from claimlock.studies.rope.cells import HeadGroup, Intervention, TaskCell, TextCell
from claimlock.studies.rope.heads import chosen_heads
from claimlock.studies.rope.measure import text
from claimlock.studies.rope.measure.interventions import variants
from claimlock.studies.rope.measure.subject import Subject
from claimlock.studies.rope.measure.tasks import measure_cell
from claimlock.tasks.corpora import corpus_sequences

MEDIUM, STRONG = (0.4,), (0.4, 0.6)


def test_the_published_masks():
    assert band_ranks(32, "high", MEDIUM) == list(range(6))
    assert band_ranks(32, "high", STRONG) == list(range(9))
    assert band_ranks(32, "low", STRONG) == list(range(23, 32))
    assert (band_ranks(8, "low", MEDIUM), band_ranks(8, "low", STRONG)) == ([7], [6, 7])


@given(st.integers(4, 128), st.integers(0, 9))
def test_severities_nest_bands_never_meet_and_controls_take_as_many(size, draw):
    high, low = (
        {s: set(band_ranks(size, b, s)) for s in (MEDIUM, STRONG)} for b in ("high", "low")
    )
    assert set() < high[MEDIUM] < high[STRONG]
    assert low[MEDIUM] < low[STRONG]
    assert not high[STRONG] & low[STRONG]
    assert len(set(band_ranks(size, "random", STRONG, draw=draw))) == len(high[STRONG])


@given(st.lists(st.floats(0.001, 1), min_size=4, max_size=32), st.floats(0, 0.9), st.integers(0, 9))
def test_an_energy_matched_control_removes_the_same_energy(energy, gain, draw):
    energy, targeted = np.array(energy), band_ranks(len(energy), "low", STRONG)
    ranks, own = energy_matched(energy, targeted, gain, seed=0, draw=draw)
    removed = energy[ranks].sum() * (1 - own**2)
    assert removed == pytest.approx(energy[targeted].sum() * (1 - gain**2))


def cell_of(folder, intervention=None, **changes):
    fields = {
        "model": str(folder),
        "precision": "float32",
        "intervention": intervention and Intervention(shares=STRONG, **intervention),
        "seed": 3,
        "length": 91,
        "sequences": 3,
        "generator": {"kind": "cued_recall"},
        "pools": {"key": 64, "value": 64, "marker": 4},
        "spans": (0, 30),
        "stream": "contrast",
        "kernel_sequences": 2,
    }
    return TaskCell(**fields | changes)


@pytest.fixture
def llama(project, tiny_model):
    return Subject.of(cell_of(tiny_model("llama")), Bench())


def run(subject, intervention=None, bench=None, **changes):
    cell = cell_of(subject.decoder.model.source, intervention, **changes)
    return measure_cell(subject, cell, bench or Bench())


def test_a_baseline_equals_the_plain_model_question_by_question(llama):
    net, expected = AutoModelForCausalLM.from_pretrained(llama.decoder.model.source), []
    for example in llama.examples(cell_of(llama.decoder.model.source)):
        logits = net(torch.tensor(example.tokens)[None]).logits[0].detach()
        for position, candidates in zip(example.positions, example.candidates, strict=True):
            scores = logits[position, candidates]
            expected.append((float(scores.argmax() == 0), float(-scores.log_softmax(0)[0])))
    items = run(llama)["items"]
    assert items[["accuracy", "nll"]].to_numpy() == pytest.approx(np.array(expected), abs=1e-4)


def test_neither_the_batch_nor_the_count_changes_a_sequence(llama):
    low = {"operator": "ablate", "band": "low"}
    whole, single = run(llama, low), run(llama, low, Bench(batch_tokens=1))
    pd.testing.assert_frame_equal(whole["items"], single["items"], atol=1e-4)
    pd.testing.assert_frame_equal(whole["cell"], single["cell"], atol=1e-4)
    fewer = run(llama, low, sequences=2)
    pd.testing.assert_frame_equal(fewer["rows"], whole["rows"][:2], atol=1e-4)
    assert abs(whole["items"].nll - run(llama)["items"].nll).max() > 0.01


def test_a_cell_records_its_mask_and_the_energy_that_it_took(llama):
    targeted = run(llama, {"operator": "ablate", "band": "low"})["cell"].iloc[0]
    assert (targeted.pairs, targeted.overlap_low, targeted.overlap_high) == (4, 4, 0)
    # Random weights spread their energy evenly over the 16 pairs.
    assert targeted.energy_removed == pytest.approx(4 / 16, abs=0.05)
    matched = run(llama, {"operator": "matched", "band": "low"})["cell"].iloc[0]
    assert matched.energy_removed == pytest.approx(targeted.energy_removed, abs=0.02)
    assert matched.overlap_low < 4


def test_the_sweep_over_single_pairs_has_a_row_for_each(llama):
    rows = run(llama, {"operator": "ablate", "band": "each"}, sequences=1)["rows"]
    assert list(rows.pair) == list(range(16))
    assert rows.nll.nunique() == 16


@pytest.mark.parametrize(
    ("architecture", "norm"),
    [("llama", "rmsnorm"), ("gemma", "rmsnorm"), ("olmo", "layernorm"), ("gpt_neox", "layernorm")],
)
def test_the_norm_family_is_measured(project, tiny_model, architecture, norm):
    assert Subject.of(cell_of(tiny_model(architecture)), Bench()).norm == norm


def test_the_dct_analogue_with_nothing_removed_returns_the_table():
    table = torch.randn(64, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(remove_components(table, []), table)
    torch.testing.assert_close(remove_components(table, [3, 60]).norm(dim=1), table.norm(dim=1))


@pytest.mark.parametrize(("band", "left"), [("high", 0), ("low", 1)])
def test_the_dct_high_band_is_the_fast_one(project, tiny_model, band, left):
    cell = cell_of(tiny_model("gpt2"), {"operator": "dct", "band": band})
    subject = Subject.of(cell, Bench())
    weight, place = position_table(subject.decoder).weight, torch.arange(1024) + 0.5
    weight.data = torch.zeros(1024, 64)
    weight.data[:, 0], weight.data[:, 1] = ((place * k * torch.pi / 1024).cos() for k in (2, 1000))
    before = weight.data.clone()
    for _ in variants(subject, cell, torch.zeros(8)):
        sizes = weight[:, :2].abs().median(0).values
        assert sizes[left] > 0.5
        assert sizes[1 - left] < 1e-3
    assert torch.equal(weight, before)


def test_heads_are_ranked_within_their_layers(project):
    rows = [
        ("m", "wiki", 1024, layer, head, (head + 1) / 10 - layer / 100)
        for layer in range(8)
        for head in range(4)
    ]
    columns = ["model", "corpus", "length", "layer", "head", "mean_r2"]
    pd.DataFrame(rows, columns=columns).to_csv("heads.csv", index=False)

    def chosen(layers, quartile, model="m"):
        group = {"table": "heads.csv", "corpus": "wiki", "length": 1024}
        return chosen_heads(HeadGroup(**group, layers=layers, quartile=quartile), model)

    assert chosen("early", "top") == {(0, 3), (1, 3)}
    assert chosen("late", "bottom") == {(6, 0), (7, 0)}
    with pytest.raises(InputError, match="no heads whose model is other"):
        chosen("early", "top", "other")


def test_losses_and_locality_equal_the_eager_models(llama):
    folder = llama.decoder.model.source
    cell = TextCell(
        model=folder,
        precision="float32",
        intervention=None,
        seed=0,
        length=48,
        sequences=2,
        corpus="resource:corpora/code.txt",
        windows=(8,),
        layers=1,
    )
    rows = next(text.measure([cell], Bench()))[1]["rows"]
    ids = corpus_sequences(cell.corpus, llama.decoder.tokenizer, length=48, count=2, seed=0)
    net = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    output = net(torch.tensor(ids), labels=torch.tensor(ids), output_attentions=True)
    assert np.stack(rows.nll).mean() == pytest.approx(output.loss.item(), rel=1e-5)
    recent = output.attentions[0][1, :, 30, 23:31].sum(-1).mean().item()
    assert rows.locality_8[1][30] == pytest.approx(recent, abs=1e-5)
