import pytest
import torch
from tiny_models import tiny_model

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.centring import centred_r2, position_means
from claimlock.models.loading import Decoder
from claimlock.models.rotary import measure_rotary
from claimlock.models.tap import attach, tapped

LENGTH = 21
TOKENS = torch.randint(2, 512, (10, LENGTH), generator=torch.Generator().manual_seed(0))
#: For each variant, the positions that share a mean.
BLOCKS = {"per_position": 1, "canonical": 1, "bucket_8": 8, "shared": LENGTH, "raw": None}


def attached(architecture):
    decoder = Decoder(Model(name="tiny", source="tiny"), tiny_model(architecture))
    attach(decoder)
    return decoder


def brute_force_r2(heads, head, size):
    centred = []
    for vectors in (heads.query[:, head].double(), heads.repeated(heads.key)[:, head].double()):
        held_out, block = vectors[:5], torch.arange(LENGTH) // (size or 1)
        means = torch.stack([held_out[:, block == b].mean((0, 1)) for b in block])
        centred.append(vectors[5:] - (means if size else 0))
    logits = centred[0] @ centred[1].mT
    diagonals = [logits.diagonal(-lag, 1, 2).flatten() for lag in range(1, LENGTH)]
    residual = sum((diagonal - diagonal.mean()).square().sum() for diagonal in diagonals)
    entries = torch.cat(diagonals)
    return float(1 - residual / (entries - entries.mean()).square().sum())


@pytest.mark.parametrize("architecture", ["llama", "gpt_neox", "gpt2"])
@torch.no_grad()
def test_every_variant_equals_brute_force(architecture):
    decoder, seen = attached(architecture), []
    with tapped(seen.append):
        decoder.net(TOKENS)
    found = centred_r2(
        decoder,
        centring=TOKENS[:5].numpy(),
        evaluation=TOKENS[5:].numpy(),
        variants=list(BLOCKS),
        layers=measure_rotary(decoder),
        bench=Bench(batch_tokens=2 * LENGTH),
    )
    for variant, size in BLOCKS.items():
        expected = [brute_force_r2(heads, head, size) for heads in seen for head in range(2)]
        assert found[variant].flatten().tolist() == pytest.approx(expected, abs=1e-5), variant


def test_a_batch_that_runs_out_of_memory_midway_counts_once():
    def run_out(heads):
        if heads.layer == 1 and len(heads.query) > 3:
            raise torch.OutOfMemoryError

    decoder = attached("llama")
    retried = position_means(decoder, TOKENS, bench=Bench(), taps=[run_out])
    whole = position_means(decoder, TOKENS, bench=Bench())
    assert torch.allclose(retried[0].query, whole[0].query, atol=1e-5)


def test_sequences_that_the_model_cannot_take_are_refused():
    decoder = attached("gpt2")
    with pytest.raises(InputError, match="at most 1,024 tokens, not 1,025"):
        position_means(decoder, torch.ones(1, 1025).long(), bench=Bench())
    with pytest.raises(InputError, match="ids up to 511, not 512"):
        position_means(decoder, [[1, 512, 3]], bench=Bench())
