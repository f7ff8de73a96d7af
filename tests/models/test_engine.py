"""The attention tap against each architecture's own eager attention, and against slow twins."""

import sys

import pytest
import torch
from tiny_models import ARCHITECTURES, tiny_model
from transformers import (
    AttentionInterface,
    AttentionMaskInterface,
    AutoConfig,
    AutoModelForCausalLM,
)
from transformers.masking_utils import eager_mask

from claimlock.errors import InputError
from claimlock.evidence.sources import Model
from claimlock.models.ablation import PairAblation
from claimlock.models.loading import Decoder
from claimlock.models.rotary import measure_rotary, require_rotary
from claimlock.models.scoring import candidate_logits, credit, vocabulary_logits
from claimlock.models.tap import attach, tapped

ROTARY = [name for name in ARCHITECTURES if name != "gpt2"]
TOKENS = torch.randint(2, 512, (2, 24), generator=torch.Generator().manual_seed(0))
EVERYWHERE = torch.arange(24).expand(2, 24)
RANKS = (0, 1, 3)

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def attached(net):
    decoder = Decoder(Model(name="tiny", source="tiny"), net)
    attach(decoder)
    return decoder


def known_pairs(architecture, layer):
    """From each architecture's source, for heads of 32 dimensions."""
    if architecture == "gpt2" or (architecture, layer) == ("smollm3", 1):
        return []
    width = {"gpt_neox": 8, "phi": 16, "gptj": 16}.get(architecture, 32)
    if architecture in ("gptj", "cohere"):
        return [(2 * i, 2 * i + 1) for i in range(width // 2)]
    return [(i, i + width // 2) for i in range(width // 2)]


def ablation(decoder, gain):
    layers = measure_rotary(decoder)
    return PairAblation(layers, [RANKS if x.rotary_pairs else () for x in layers], gain=gain)


def masked_by_hand(architecture, gain):
    """The model's own eager attention, on queries and keys edited one dimension at a time."""
    layers = iter(range(2))

    def attention(module, query, key, *args, **kwargs):
        pairs, edited = known_pairs(architecture, next(layers)), []
        for vectors in (query, key):
            new = vectors.clone()
            for dim in (dim for rank in RANKS if pairs for dim in pairs[rank]):
                new[..., dim] *= gain
            edited.append(new * vectors.norm(dim=-1, keepdim=True) / new.norm(dim=-1, keepdim=True))
        eager = sys.modules[type(module).__module__].eager_attention_forward
        return eager(module, *edited, *args, **kwargs)

    AttentionInterface.register("by_hand", attention)
    AttentionMaskInterface.register("by_hand", eager_mask)
    net = tiny_model(architecture)
    net.set_attn_implementation("by_hand")
    return net(TOKENS).logits


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_without_ablation_logits_equal_the_eager_models(architecture):
    expected = tiny_model(architecture)(TOKENS).logits
    net = attached(tiny_model(architecture)).net
    torch.testing.assert_close(
        vocabulary_logits(net, TOKENS, EVERYWHERE), expected, atol=1e-4, rtol=0
    )

    positions = torch.tensor([[3, 23], [0, 11]])
    candidates = torch.arange(12).reshape(2, 2, 3) * 40
    some = expected.take_along_dim(positions[..., None], 1).gather(-1, candidates)
    torch.testing.assert_close(
        candidate_logits(net, TOKENS, positions, candidates), some, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_measured_pairs_are_those_in_the_source(architecture, dtype):
    net = AutoModelForCausalLM.from_config(tiny_model(architecture).config, dtype=dtype).eval()
    layers = measure_rotary(attached(net))
    assert [list(x.rotary_pairs) for x in layers] == [known_pairs(architecture, i) for i in (0, 1)]
    assert {weight.dtype for weight in net.parameters()} == {dtype}


def test_frequencies_are_measured_layer_by_layer():
    local, full = measure_rotary(attached(tiny_model("gemma3_text")))
    assert local.frequencies == pytest.approx([1e4 ** (-i / 16) for i in range(16)], rel=1e-3)
    assert full.frequencies == pytest.approx([1e6 ** (-i / 16) for i in range(16)], rel=1e-3)


def test_llama3_scaled_frequencies_are_measured():
    scaled = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 32.0, "low_freq_factor": 1.0}
    scaled |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 8192}
    net = tiny_model("llama", rope_parameters=scaled, head_dim=64, max_position_embeddings=131072)
    expected = net.model.rotary_emb.inv_freq.tolist()
    assert measure_rotary(attached(net))[1].frequencies == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("gain", [0.0, 0.6])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_ablated_logits_equal_a_twin_that_masks_by_hand(architecture, gain):
    decoder = attached(tiny_model(architecture))
    plain = decoder.net(TOKENS).logits
    with tapped(ablation(decoder, gain)):
        ablated = decoder.net(TOKENS).logits
    torch.testing.assert_close(ablated, masked_by_hand(architecture, gain), atol=1e-4, rtol=0)
    assert ((ablated - plain).abs().max() > 1e-3) == (architecture in ROTARY)


@pytest.mark.parametrize("architecture", ROTARY)
def test_an_ablated_model_still_sees_only_relative_position(architecture):
    decoder, logits = attached(tiny_model(architecture)), []
    for shift in (0, 37):
        with tapped(ablation(decoder, 0.0)):
            logits.append(decoder.net(TOKENS, position_ids=EVERYWHERE + shift).logits)
    torch.testing.assert_close(*logits, atol=1e-4, rtol=0)


def test_later_tokens_leave_earlier_logits_alone():
    net, changed = attached(tiny_model("llama")).net, TOKENS.clone()
    changed[:, 12:] = 5
    assert torch.equal(net(TOKENS).logits[:, :12], net(changed).logits[:, :12])


def test_a_model_without_pairs_is_refused_by_name():
    decoder = attached(tiny_model("gpt2"))
    with pytest.raises(InputError, match=r"'tiny' \(gpt2\) has no rotary pairs"):
        require_rotary(decoder, measure_rotary(decoder))


@pytest.mark.parametrize("architecture", ["bloom", "mamba"])
def test_other_kinds_of_attention_are_refused_by_name(architecture):
    sizes = {"vocab_size": 64, "hidden_size": 32, "num_hidden_layers": 1, "n_head": 2}
    net = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **sizes)).eval()
    with pytest.raises(InputError, match=rf"'tiny' \({architecture}\)"):
        attached(net)


def test_a_tie_shares_the_credit():
    logits = torch.tensor([[2.0, 1, 0], [2, 2, 0], [1, 1, 1], [0, 2, 2]])
    assert credit(logits).tolist() == pytest.approx([1, 1 / 2, 1 / 3, 0])


def test_a_bfloat16_model_is_scored_in_float32():
    net = tiny_model("llama").to(torch.bfloat16)
    logits = vocabulary_logits(net, TOKENS, EVERYWHERE)
    assert logits.dtype == torch.float32
    assert (logits != logits.bfloat16().float()).float().mean() > 0.99
