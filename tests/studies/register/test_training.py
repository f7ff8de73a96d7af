"""The packed transformer and its training, against an ordinary PyTorch loop."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from plain_register import PlainTransformer, plain_train

from claimlock.studies.register.cells import Architecture
from claimlock.studies.register.measure.network import Transformer, decode
from claimlock.studies.register.measure.packing import encode, pack
from claimlock.studies.register.measure.trained import Model
from claimlock.studies.register.measure.training import train
from claimlock.studies.register.splits import TRAINED, corpus, deal, tokens_of

SHAPE = Architecture(blocks=2, width=16, heads=2, mlp_width=24, positions=14, embedding_scale=1)
#: So few tokens that rows often share a prefix.
TOKENS = range(4)
FAST, PLAIN = Transformer(SHAPE, len(TOKENS), 1), PlainTransformer(SHAPE, len(TOKENS), 1)
ROWS = st.lists(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=13), min_size=1, max_size=9)


def test_the_published_model_has_438272_parameters(v02):
    net = Transformer(v02.architecture, 154, seed=0)
    assert sum(parameter.numel() for parameter in net.parameters()) == 438_272


@given(rows=ROWS, shared=st.none() | st.integers(0, 5))
def test_packed_logits_are_the_plain_ones(rows, shared):
    starts = np.array([len(row) // 2 for row in rows])
    expected = [PLAIN(torch.tensor([row]))[0, len(row) // 2 :] for row in rows]
    found = FAST(pack(encode(rows, TOKENS, 14), starts, shared=shared))
    torch.testing.assert_close(found, torch.cat(expected))


@given(rows=ROWS, stop=st.sampled_from(TOKENS))
def test_decoding_is_greedy_whatever_the_guess(rows, stop):
    starts = [(len(row) + 1) // 2 for row in rows]
    expected = []
    for row, start in zip(rows, starts, strict=True):
        said = []
        while start + len(said) < 14 and stop not in said:
            said.append(PLAIN(torch.tensor([row[:start] + said]))[0, -1].argmax().item())
        expected.append(said)
    assert decode(FAST, encode(rows, TOKENS, 14), np.array(starts), stop) == expected


def test_training_matches_the_plain_loop_and_restores_the_best_epoch(v02):
    language = v02.arms["main"]
    rows = corpus(language).iloc[::7].query(f"split in {[*TRAINED, 'validation']}")
    # Epochs soon gain less than this, so the stop rule fires.
    changes = {"stage_a_epochs": 2, "learning_rate": 0.03, "stop_from": 3, "patience": 2}
    schedule = v02.schedule.model_copy(update=changes | {"min_gain": 0.5})
    arguments = (rows, tokens_of(language), SHAPE, schedule, 2)
    (net, curve), (plain, losses) = train(*arguments), plain_train(*arguments)

    stage_b = curve[curve.stage == "B"]
    assert stage_b.validation_loss.tolist() == pytest.approx(losses, rel=1e-4)
    assert stage_b[stage_b.kept].epoch.item() == len(losses) - 2 < schedule.stage_b_epochs - 2
    torch.testing.assert_close(net.unembedding.weight, plain.unembedding.weight, atol=1e-3, rtol=0)


@pytest.mark.parametrize("depth", range(5))
def test_recordings_and_edits_reach_the_plain_residual_stream(v02, depth):
    language = v02.arms["main"]
    model, plain = Model.untrained(language, SHAPE, 0), PlainTransformer(SHAPE, 154, 0)
    sentences = deal(language)["iid"][:6]
    pushes = np.random.default_rng(0).normal(scale=5, size=(6, 14, 16)).astype(np.float32)
    pushes[:, :8] = 0
    # What enters each LayerNorm is the residual stream.
    norms = [n for block in plain.blocks for n in (block.attention_norm, block.mlp_norm)]
    stream = []

    def tap(_, arguments):
        stream.append(arguments[0].clone())
        arguments[0].add_(torch.from_numpy(pushes[row, : arguments[0].shape[1]]))

    [*norms, plain.norm][depth].register_forward_pre_hook(tap)
    model.respond(sentences)
    said = model.respond(sentences, depth, lambda x, rows, at: x + pushes[rows, at])
    recorded = model.residuals(sentences, depth)
    with torch.no_grad():
        for row, sentence in enumerate(sentences):
            texts = (sentence.target(), said[row])
            for text in texts:
                ids = [model.tokens.index(t) for t in sentence.prompt(language) + text[:-1]]
                chosen = plain(torch.tensor([ids]))[0, 8:].argmax(dim=1)
            assert [model.tokens[token] for token in chosen] == said[row]
            expected = stream[-2][0, 8:].numpy()
            np.testing.assert_allclose(recorded[row, 8 : 8 + len(expected)], expected, atol=1e-5)
