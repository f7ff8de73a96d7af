"""The token ids that a survey reads."""

import random
from typing import Any

import numpy as np

from claimlock.evidence.sources import DataFile
from claimlock.tasks.corpora import corpus_sequences, encode
from claimlock.tasks.tokens import Ids

from .cells import RandomIds, Survey


def survey_sequences(cell: Survey, tokenizer: Any) -> tuple[Ids, Ids]:
    """The centring set and the evaluation set, which share no token of the corpus."""
    count = cell.centring_sequences + cell.sequences
    size = {"length": cell.length, "count": count, "seed": cell.seed}
    if isinstance(cell.corpus, DataFile):
        ids = corpus_sequences(cell.corpus, tokenizer, **size)
    else:
        ids = random_sequences(cell.corpus, tokenizer, **size)
    return ids[: cell.centring_sequences], ids[cell.centring_sequences :]


def random_sequences(kind: RandomIds, tokenizer: Any, *, length: int, count: int, seed: int) -> Ids:
    """Drawn by Python's generator, as the published sequences were."""
    start: list[int] = []
    ids = list(range(tokenizer.vocab_size))
    if kind == "ordinary":
        start, _ = encode("", tokenizer)
        ids = sorted(set(ids) - {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder})
    rng = random.Random(seed)
    return np.array([start + rng.choices(ids, k=length - len(start)) for _ in range(count)])
