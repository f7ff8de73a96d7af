"""Reading every layer's queries and keys over many sequences, a batch at a time."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import torch
from numpy.typing import ArrayLike
from transformers import AutoConfig, PreTrainedConfig

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.batching import in_batches
from claimlock.models.loading import Decoder
from claimlock.models.tap import Heads, Tap, tapped


class _LastLayerRead(Exception):  # noqa: N818
    """Nothing after the last layer's queries and keys matters, so the pass ends there."""


@torch.inference_mode()
def scan[T](
    decoder: Decoder,
    sequences: ArrayLike,
    read: Callable[[Heads], T],
    merge: Callable[[T, T], T],
    *,
    bench: Bench,
    taps: Sequence[Tap] = (),
) -> list[T]:
    """For each layer of an attached model, what `read` gives after `taps`, merged over batches.

    A batch is merged only once it is whole, so one that runs out of memory is not counted twice.
    """
    net, tokens = decoder.net, torch.as_tensor(sequences)
    config = net.config.get_text_config()
    require_fit(decoder.name, config, length=tokens.shape[1], highest_id=int(tokens.max()))
    merged: list[T] = []

    def run(rows: slice) -> None:
        seen: list[T] = []

        def look(heads: Heads) -> None:
            seen.append(read(heads))
            if len(seen) == config.num_hidden_layers:
                raise _LastLayerRead

        with suppress(_LastLayerRead), tapped(*taps, look):
            net.base_model(tokens[rows].to(net.device), use_cache=False)
        merged[:] = map(merge, merged, seen, strict=True) if merged else seen

    in_batches(run, len(tokens), length=tokens.shape[1], device=net.device, bench=bench)
    return merged


def text_config(model: Model) -> PreTrainedConfig:
    """A model's sizes, without its weights."""
    try:
        config = AutoConfig.from_pretrained(model.fetch(), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Model '{model.id}' has a config.json that does not load.") from error
    sizes: PreTrainedConfig = config.get_text_config()
    return sizes


def require_fit(name: str, config: PreTrainedConfig, *, length: int, highest_id: int = 0) -> None:
    if length > (limit := getattr(config, "max_position_embeddings", length)):
        raise InputError(
            f"Model '{name}' takes at most {limit:,} tokens, not {length:,}. "
            "Choose a shorter length."
        )
    if highest_id >= config.vocab_size:
        raise InputError(
            f"Model '{name}' has ids up to {config.vocab_size - 1}, not {highest_id}. "
            "Use ids from its own tokenizer."
        )
