import pytest
import torch
from tiny_models import tiny_model

from claimlock.evidence.sources import Model
from claimlock.models.loading import Decoder
from claimlock.models.rotary import measure_rotary
from claimlock.models.rotation import StopRotation, rotate
from claimlock.models.tap import attach, tapped

TOKENS = torch.randint(2, 512, (2, 40), generator=torch.Generator().manual_seed(0))


def attached(architecture):
    decoder = Decoder(Model(name="tiny", source="tiny"), tiny_model(architecture))
    attach(decoder)
    return decoder.net.requires_grad_(False), measure_rotary(decoder)


@pytest.mark.parametrize("architecture", ["llama", "gpt_neox", "gptj", "cohere"])
def test_rotation_carries_the_first_positions_query_to_every_other(architecture):
    net, layers = attached(architecture)
    seen = []
    with tapped(seen.append):
        net(torch.full((1, 300), 7))
    rotated = seen[0].query
    unrotated = rotated[:, :, :1].expand_as(rotated)
    assert torch.allclose(rotate(unrotated, layers[0], direction=1), rotated, atol=2e-3)
    assert torch.allclose(rotate(rotated, layers[0], direction=-1), unrotated, atol=2e-3)


@pytest.mark.parametrize("ranks", [None, (0, 2), ()])
@pytest.mark.parametrize("architecture", ["llama", "gpt_neox"])
def test_stopping_pairs_equals_a_model_whose_frequencies_are_zero(architecture, ranks):
    net, layers = attached(architecture)
    with tapped(StopRotation(layers, None if ranks is None else [ranks] * 2)):
        stopped = net(TOKENS).logits
    net.base_model.rotary_emb.inv_freq[slice(None) if ranks is None else list(ranks)] = 0
    assert torch.allclose(stopped, net(TOKENS).logits, atol=1e-3)
