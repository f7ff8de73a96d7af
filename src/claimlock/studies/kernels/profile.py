"""Each head's R² on a user's file, outside any registration: `claimlock kernels`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from claimlock.errors import InputError
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.kernels import lag_statistics
from claimlock.models.loading import Decoder, load_decoder, load_tokenizer
from claimlock.models.scan import require_fit, scan, text_config
from claimlock.models.tap import Heads, attach
from claimlock.records import Record
from claimlock.stats.kernels import noise_floor
from claimlock.tasks.corpora import Document, encode, windows

#: With fewer tokens, the means by lag fit every entry or nearly.
SHORTEST = 4
#: The length into which text is cut, unless the user gives one.
TEXT_LENGTH = 256


class Profile(Record):
    model: str
    sequences: int
    tokens: int
    #: Rows of the file that were too short to use.
    skipped: int
    #: What independent noise would score on these sequences.
    noise_floor: float
    #: By layer, then head. The spread is the population SD over sequences.
    mean_r2: list[list[float]]
    std_r2: list[list[float]]


def profile(
    model: Model, path: Path, documents: Sequence[Document], *, length: int | None, most: int | None
) -> Profile:
    config = text_config(model)
    sequences, skipped = _sequences(model, path, documents, length=length, most=most)
    longest, highest = max(map(len, sequences)), max(map(max, sequences))
    try:
        require_fit(model.id, config, length=longest, highest_id=highest)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

    bench = Bench.whole_machine()
    decoder = load_decoder(model, "float32", bench)
    attach(decoder)
    r2 = sequence_r2(decoder, sequences, bench)
    return Profile(
        model=model.id,
        sequences=len(sequences),
        tokens=sum(map(len, sequences)),
        skipped=skipped,
        noise_floor=float(np.mean([noise_floor(len(ids)) for ids in sequences])),
        mean_r2=r2.mean(0).tolist(),
        std_r2=r2.std(0, correction=0).tolist(),
    )


def sequence_r2(decoder: Decoder, sequences: Sequence[list[int]], bench: Bench) -> Tensor:
    """[sequences, layers, heads], with sequences of one length together. Nothing is padded."""
    by_length = defaultdict(list)
    for ids in sequences:
        by_length[len(ids)].append(ids)

    def read(heads: Heads) -> Tensor:
        return lag_statistics(heads.query, heads.key).r2.cpu()

    run = partial(scan, decoder, read=read, merge=lambda a, b: torch.cat([a, b]), bench=bench)
    return torch.cat([torch.stack(run(batch), dim=1) for batch in by_length.values()])


def _sequences(
    model: Model, path: Path, documents: Sequence[Document], *, length: int | None, most: int | None
) -> tuple[list[list[int]], int]:
    """With the number of rows skipped. Short text stays whole, unless the user gave a length."""
    has_text = any(isinstance(document, str) for document in documents)
    tokenizer = load_tokenizer(model) if has_text else None
    sizes = []

    def cut(document: Document) -> list[list[int]]:
        start, ids = encode(document, tokenizer)
        sizes.append(len(start) + len(ids))
        own = min(sizes[-1], TEXT_LENGTH) if isinstance(document, str) else sizes[-1]
        size = length or max(own, SHORTEST)
        found: list[list[int]] = windows(start, ids, size).tolist()
        return found

    if sequences := list(islice((ids for document in documents for ids in cut(document)), most)):
        return sequences, sum(size < (length or SHORTEST) for size in sizes)
    what = f"{path} is too short: {'its longest row' if len(documents) > 1 else 'it'}"
    raise InputError(f"{what} has {max(sizes):,} tokens, and needs {length or SHORTEST:,}.")
