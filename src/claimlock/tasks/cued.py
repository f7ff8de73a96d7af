"""Cued recall and copy at any distance. Every strategy that ignores the cue scores chance.

A block is a source of 20 tokens and, `gap` tokens later, 10 cues, each of which is a question.
Other blocks fill the gap, so up to a third of all tokens are questions at any distance.
"""

from collections.abc import Iterator

import numpy as np

from claimlock.tasks.tokens import CHOICES, Example, Ids, Pools

SOURCE = 2 * CHOICES
BLOCK = SOURCE + CHOICES


def cued_recall(pools: Pools, rng: np.random.Generator, *, length: int, gap: int) -> Example:
    """A table of ten key-value pairs, then each key once, with no answer written back."""
    tokens, positions, candidates = pools.background(length, rng), [], []
    blocks = list(_blocks(length, gap))
    all_keys = _distinct(pools.keys, len(blocks), CHOICES, rng)
    all_values = _distinct(pools.values, len(blocks), CHOICES, rng)
    for (source, cues), keys, values in zip(blocks, all_keys, all_values, strict=True):
        order = rng.permutation(CHOICES)
        tokens[source[0::2]], tokens[source[1::2]], tokens[cues] = keys, values, keys[order]
        positions.append(cues)
        candidates += [np.roll(values, -asked) for asked in order]
    return Example(tokens, np.concatenate(positions), np.stack(candidates))


def cued_copy(pools: Pools, rng: np.random.Generator, *, length: int, gap: int) -> Example:
    """A string of 20 tokens, then ten of them in a row again. Each asks for the one that follows.

    The distractors are the nine tokens that are neither repeated nor asked for. The run starts
    anywhere, so the answer is as likely as each of them to be the latest, or the first.
    """
    tokens, positions, candidates = pools.background(length, rng), [], []
    blocks = list(_blocks(length, gap))
    strings = _distinct(np.concatenate([pools.keys, pools.values]), len(blocks), SOURCE, rng)
    for (source, cues), string in zip(blocks, strings, strict=True):
        run = rng.integers(CHOICES) + np.arange(CHOICES + 1)
        tokens[source], tokens[cues] = string, string[run[:-1]]
        positions.append(cues)
        candidates += [np.append(answer, np.delete(string, run)) for answer in string[run[1:]]]
    return Example(tokens, np.concatenate(positions), np.stack(candidates))


def cued_questions(length: int, gap: int) -> int:
    return CHOICES * len(list(_blocks(length, gap)))


def _blocks(length: int, gap: int) -> Iterator[tuple[Ids, Ids]]:
    """The positions of each source and its cues. Gaps that are multiples of 30 pack best."""
    taken = np.zeros(length, dtype=bool)
    for start in range(1, length - BLOCK - gap + 1, BLOCK):
        source = start + np.arange(SOURCE)
        cues = start + SOURCE + gap + np.arange(CHOICES)
        if not taken[source].any():
            taken[cues] = True
            yield source, cues


def _distinct(pool: Ids, blocks: int, each: int, rng: np.random.Generator) -> Ids:
    return rng.choice(pool, (blocks, each), replace=False)
