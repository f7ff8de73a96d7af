"""What token tasks share: pools of ids, and sequences with ten-way questions written in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimlock.errors import InputError
from claimlock.evidence.cell import rng_for

Ids = NDArray[np.int64]

CHOICES = 10
CHANCE = 1 / CHOICES


def leading_id(tokenizer: Any) -> int | None:
    """BOS, if the tokenizer starts text with it."""
    bos: int | None = tokenizer.bos_token_id
    return bos if tokenizer("a")["input_ids"][:1] == [bos] else None


@dataclass(frozen=True)
class Pools:
    """A vocabulary without its special ids, shuffled once and cut into disjoint parts."""

    keys: Ids
    values: Ids
    markers: Ids
    fillers: Ids
    #: The id that the model expects first, if it expects one.
    bos: int | None = None

    @classmethod
    def of(cls, tokenizer: Any, *, keys: int, values: int, markers: int) -> Pools:
        special = [*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder]
        ids = np.setdiff1d(np.arange(tokenizer.vocab_size), special)
        if len(ids) < keys + values + markers + CHOICES:
            raise InputError(
                f"A vocabulary of {len(ids)} ordinary tokens cannot fill pools of {keys} keys, "
                f"{values} values and {markers} markers. Make design.pools smaller."
            )
        shuffled = rng_for("pools").permutation(ids)
        key_ids, value_ids, marker_ids, rest = np.split(
            shuffled, np.cumsum([keys, values, markers])
        )
        return cls(key_ids, value_ids, marker_ids, rest, leading_id(tokenizer))

    def background(self, length: int, rng: np.random.Generator) -> Ids:
        """Uniform fillers. Tasks leave position 0 alone, as models treat it as a sink."""
        tokens = rng.choice(self.fillers, length)
        if self.bos is not None:
            tokens[0] = self.bos
        return tokens

    def candidates(self, answer: int, distractors: Iterable[int], rng: np.random.Generator) -> Ids:
        """The answer, then distinct distractors in order, then fillers if those run out."""
        spare = rng.choice(self.fillers, CHOICES, replace=False)
        return np.array(list(dict.fromkeys([answer, *distractors, *spare]))[:CHOICES])


@dataclass(frozen=True)
class Example:
    """One sequence and its questions."""

    tokens: Ids
    #: [questions]: the positions whose logits answer them.
    positions: Ids
    #: [questions, CHOICES], with the right answer first.
    candidates: Ids


def stack(examples: Sequence[Example]) -> tuple[Ids, Ids, Ids, NDArray[np.bool_]]:
    """Tokens, positions and candidates as a batch, and which of its questions are not padding."""
    counts = np.array([len(example.positions) for example in examples])
    real = np.arange(counts.max()) < counts[:, None]
    positions = np.zeros(real.shape, dtype=np.int64)
    candidates = np.zeros((*real.shape, CHOICES), dtype=np.int64)
    positions[real] = np.concatenate([example.positions for example in examples])
    candidates[real] = np.concatenate([example.candidates for example in examples])
    return np.stack([example.tokens for example in examples]), positions, candidates, real
