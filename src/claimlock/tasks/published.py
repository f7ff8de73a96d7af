"""The token tasks of the original RoPE study (buh07/KernelPositionalEncoding, Experiment 2).

Nothing in them says that a question is due, and picking the latest candidate mostly solves them.
"""

import numpy as np

from claimlock.tasks.tokens import Example, Ids, Pools


def offset_copy(
    pools: Pools, rng: np.random.Generator, *, length: int, offset: int, targets: int
) -> Example:
    """Some tokens repeat the one `offset` back. No target is another's source."""
    tokens = pools.background(length, rng)
    places = _scatter(np.array([0, offset]), targets, length, rng) + offset
    tokens[places] = tokens[places - offset]
    candidates = [pools.candidates(tokens[place], tokens[places], rng) for place in places]
    return Example(tokens, places - 1, np.stack(candidates))


def key_match(
    pools: Pools, rng: np.random.Generator, *, length: int, window: int, targets: int, pairs: int
) -> Example:
    """Some tokens hold the value of the nearest key in the last `window`, or else NO_MATCH."""
    tokens, no_match = pools.background(length, rng), pools.markers[0]
    starts = _scatter(np.array([0, 1]), pairs, length, rng)
    values = rng.choice(pools.values, len(starts), replace=False)
    tokens[starts], tokens[starts + 1] = rng.choice(pools.keys, len(starts), replace=False), values

    free = np.setdiff1d(np.arange(1, length), [starts, starts + 1])
    places = np.sort(rng.permutation(free)[:targets])
    nearest = np.searchsorted(starts, places) - 1
    matched = (nearest >= 0) & (places - starts[nearest] <= window)
    tokens[places] = np.where(matched, values[nearest], no_match)
    distractors = [no_match, *np.sort(values)]
    candidates = [pools.candidates(answer, distractors, rng) for answer in tokens[places]]
    return Example(tokens, places - 1, np.stack(candidates))


def retrieval(
    pools: Pools, rng: np.random.Generator, *, length: int, gap: int, targets: int
) -> Example:
    """`gap` after each key and its value: a marker, the key, an unrelated key, and the value."""
    tokens = pools.background(length, rng)
    pattern = np.array([0, 1, gap, gap + 1, gap + 2, gap + 3])
    starts = _scatter(pattern, targets, length, rng)
    keys, unrelated = rng.choice(pools.keys, (2, len(starts)), replace=False)
    values = rng.choice(pools.values, len(starts), replace=False)
    marker = np.full(len(starts), pools.markers[1])
    tokens[starts + pattern[:, None]] = [keys, values, marker, keys, unrelated, values]
    candidates = [pools.candidates(value, np.sort(values), rng) for value in values]
    return Example(tokens, starts + gap + 2, np.stack(candidates))


def _scatter(pattern: Ids, count: int, length: int, rng: np.random.Generator) -> Ids:
    """Sorted random starts for `count` copies of a pattern, or as many as fit, that never meet."""
    taken, starts = np.zeros(length, dtype=bool), []
    for start in rng.permutation(np.arange(1, length - pattern.max())):
        if not taken[start + pattern].any():
            taken[start + pattern] = True
            starts.append(start)
            if len(starts) == count:
                break
    return np.sort(starts)
