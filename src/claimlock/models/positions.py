"""Removing frequencies from a learned table of positions, as rotary pairs are removed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from scipy.fft import dct, idct
from torch import Tensor, nn

from claimlock.errors import InputError
from claimlock.models.loading import Decoder


def position_table(decoder: Decoder) -> nn.Embedding:
    words = decoder.net.get_input_embeddings()
    for module in decoder.net.modules():
        if isinstance(module, nn.Embedding) and module is not words:
            return module
    raise InputError(
        f"Model '{decoder.name}' has no learned table of positions, so the dct conditions do not "
        "apply to it. Choose one that has, such as GPT-2."
    )


def remove_components(table: Tensor, components: Sequence[int]) -> Tensor:
    """Zero components of the orthonormal DCT-II along positions, and restore each row's length.

    Component 0 is the constant, and the last is the fastest.
    """
    rows = table.detach().cpu().double()
    spectrum = dct(rows.numpy(), norm="ortho", axis=0)
    spectrum[list(components)] = 0
    left = torch.from_numpy(idct(spectrum, norm="ortho", axis=0))
    lengths: Tensor = rows.norm(dim=1, keepdim=True)
    return (nn.functional.normalize(left, dim=1) * lengths).to(table)


@contextmanager
def without_components(table: nn.Embedding, components: Sequence[int]) -> Iterator[None]:
    whole = table.weight.data
    table.weight.data = remove_components(whole, components)
    try:
        yield
    finally:
        table.weight.data = whole
