"""Reading once what some of a batch's prompts start with, as those from one template do."""

from collections.abc import Iterator, Sequence

import torch

from claimlock.models.prefix_cache import PrefixCache

type Prompt = tuple[int, ...]

#: A forward pass reads every weight, which takes about as long as this many more tokens.
_PASS_TOKENS = 48


def read_stems(cache: PrefixCache, prompts: Sequence[Prompt]) -> int:
    """Leaves the cache with a row for each prompt. Gives how many tokens of each it holds."""
    start = 0
    rows: dict[Prompt, int] = {(): 0}
    for end in _forks(prompts):
        stems = list(dict.fromkeys(prompt[:end] for prompt in prompts))
        cache.branch([rows[stem[:start]] for stem in stems])
        cache.read(torch.tensor([stem[start:] for stem in stems]))
        start, rows = end, {stem: row for row, stem in enumerate(stems)}
    cache.branch([rows[prompt[:start]] for prompt in prompts])
    return start


def _forks(prompts: Sequence[Prompt]) -> Iterator[int]:
    """The places, within the shortest prompt, before which so much is shared that a pass pays."""
    last = min(map(len, prompts)) - 1
    start, before, stems = 0, 1, [0] * len(prompts)
    for place, tokens in enumerate(zip(*prompts, strict=False)):
        numbers: dict[tuple[int, int], int] = {}
        stems = [numbers.setdefault(pair, len(numbers)) for pair in zip(stems, tokens, strict=True)]
        count = len(prompts) if place == last else len(numbers)
        if (count - before) * (place - start) > _PASS_TOKENS:
            yield (start := place)
        before = count
