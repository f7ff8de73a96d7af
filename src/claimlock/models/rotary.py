"""Measuring which dimensions a model rotates, and how fast, in each layer.

A lone token attends only to itself, so its position changes nothing in any layer but the rotation
of its queries and keys. Running one at several positions lays that rotation bare.
"""

import math

import torch
from torch import Tensor

from claimlock.errors import InputError
from claimlock.models.loading import Decoder
from claimlock.models.tap import Heads, in_float32, tapped
from claimlock.records import Record

#: Each is small enough, given the one before, to leave no doubt about whole turns.
_POSITIONS = (0, 1, 4, 16, 64, 256, 1000)
_TOLERANCE = 1e-3


class RotaryLayer(Record):
    #: Fastest first. Rotation carries each pair's first dimension towards its second.
    rotary_pairs: tuple[tuple[int, int], ...] = ()
    #: Radians a position.
    frequencies: tuple[float, ...] = ()


@torch.inference_mode()
def measure_rotary(decoder: Decoder) -> list[RotaryLayer]:
    """The layout of an attached model. A layer that rotates nothing has no pairs."""
    net, config = decoder.net, decoder.net.config.get_text_config()
    limit = getattr(config, "max_position_embeddings", math.inf)
    positions = [position for position in _POSITIONS if position < limit]
    tokens = torch.linspace(0.1, 0.8, 8, device=net.device).mul(config.vocab_size).long()[:, None]

    runs: list[list[Heads]] = []
    for position in positions:
        runs.append([])
        with in_float32(net), tapped(runs[-1].append):
            net.base_model(tokens, position_ids=torch.full_like(tokens, position), use_cache=False)
    if not torch.allclose(runs[0][0].value, runs[-1][0].value):  # positions are embedded
        return [RotaryLayer() for _ in runs[0]]

    layers = []
    for seen in zip(*runs, strict=True):
        vectors = [torch.cat([heads.query, heads.key], dim=1).flatten(0, 2) for heads in seen]
        layer = _fit_rotation(torch.stack(vectors).cpu().double(), positions)
        if layer is None:
            raise InputError(
                f"Model '{decoder.name}' ({config.model_type}) encodes position in layer "
                f"{seen[0].layer} by something other than rotating pairs. Choose another model."
            )
        layers.append(layer)
    return layers


def require_rotary(decoder: Decoder, layers: list[RotaryLayer]) -> None:
    if not any(layer.rotary_pairs for layer in layers):
        raise InputError(
            f"Model '{decoder.name}' ({decoder.net.config.model_type}) has no rotary pairs to "
            "ablate. Choose a model with rotary position embeddings."
        )


def _fit_rotation(vectors: Tensor, positions: list[int]) -> RotaryLayer | None:
    """`vectors` is [positions, samples, dims]. None if its changes are no rotation of pairs."""
    moved = (vectors != vectors[0]).any(0).any(0).nonzero()[:, 0]
    if len(moved) == 0:
        return RotaryLayer()
    # Rotation keeps a pair's length, so what one dimension's square gains, its partner's loses.
    gains = (vectors.square() - vectors[0].square())[..., moved].flatten(0, 1)
    gains = gains / gains.norm(dim=0)
    partners = moved[(gains.T @ gains).argmin(1)]
    pairs = [(a, b) for a, b in zip(moved.tolist(), partners.tolist(), strict=True) if a < b]
    if sorted(dim for pair in pairs for dim in pair) != moved.tolist():
        return None

    first, second = torch.tensor(pairs).T
    z = torch.complex(vectors[..., first], vectors[..., second])
    turns = (z * z[0].conj()).sum(1)
    speed = torch.zeros(len(pairs), dtype=torch.float64)
    for position, turn in zip(positions[1:], turns[1:], strict=True):
        speed += (turn * torch.exp(-1j * speed * position)).angle() / position
    fitted = z[0] * torch.exp(1j * speed * torch.tensor(positions)[:, None, None])
    if (z - fitted).norm() > _TOLERANCE * z.norm():
        return None

    order = speed.abs().argsort(descending=True).tolist()
    return RotaryLayer(
        rotary_pairs=tuple(pairs[i] if speed[i] > 0 else (pairs[i][1], pairs[i][0]) for i in order),
        frequencies=tuple(float(f"{speed[i].abs():.6g}") for i in order),
    )
