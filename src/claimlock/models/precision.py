"""`precision: auto`: bfloat16 only where the hardware has it and this model's scores survive it."""

from collections.abc import Callable
from typing import Literal

import torch
from transformers import PreTrainedModel

from claimlock.evidence.precision import PrecisionChoice, choice_file
from claimlock.evidence.sources import Model
from claimlock.models.products import NATIVE_BFLOAT16
from claimlock.models.scoring import candidate_logits
from claimlock.records import to_json, write_whole

#: The share of ten-way choices on which bfloat16 must agree with float32.
MIN_AGREEMENT = 0.97


def resolve_auto(
    model: Model, device: torch.device, load: Callable[[torch.dtype], PreTrainedModel]
) -> Literal["float32", "bfloat16"]:
    """Decided once for each set of weights and kept in the store, so no study mixes precisions."""
    path = choice_file(model.pin().digest)
    if not path.exists():
        agreement = None
        if has_bfloat16(device):
            exact, rounded = (_choices(load(dtype)) for dtype in (torch.float32, torch.bfloat16))
            agreement = (exact == rounded).float().mean().item()
        agrees = agreement is not None and agreement >= MIN_AGREEMENT
        choice = PrecisionChoice(precision="bfloat16" if agrees else "float32", agreement=agreement)
        write_whole(path, to_json(choice.sealed()))
    return PrecisionChoice.read(path).precision


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and NATIVE_BFLOAT16


def _choices(net: PreTrainedModel) -> torch.Tensor:
    """At each position of random sequences, the likeliest of ten of the sequence's own tokens."""
    generator = torch.Generator().manual_seed(0)
    vocabulary = net.config.get_text_config().vocab_size
    tokens = torch.randint(vocabulary, (8, 64), generator=generator)
    picks = torch.rand(8, 64, 64, generator=generator).topk(10).indices
    candidates = tokens[:, None].expand(8, 64, 64).gather(-1, picks)
    return candidate_logits(net, tokens, torch.arange(64).expand(8, 64), candidates).argmax(-1)
