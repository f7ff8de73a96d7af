"""Drawing the coefficients of the four families, and splitting the trajectories."""

from collections.abc import Collection, Iterator
from itertools import cycle, islice
from math import comb
from random import Random

from .actions import GUIDED
from .cells import Draw

MIXED = "mixed_trig_hidden"
SHIFTS, WEIGHTS, ROOTS = range(1, 6), range(1, 5), range(6, 10)
#: With more trajectories than this, `hidden_cancel` would run out of distinct problems.
MOST_TRAJECTORIES = len(GUIDED) * comb(len(SHIFTS), 2) * len(ROOTS)


def split_draws(
    *, seed: int, count: int, validation: Collection[int], tuning: int
) -> dict[str, list[Draw]]:
    """The families in turn, with every mixed trajectory held out; then more mixed, for tuning."""
    families = [*islice(cycle(GUIDED), count), *[MIXED] * tuning]
    splits: dict[str, list[Draw]] = {"train": [], "validation": [], "tuning": [], "test": []}
    for index, draw in enumerate(_draws(families, Random(seed))):
        if draw.family == MIXED:
            splits["test" if index < count else "tuning"].append(draw)
        else:
            splits["validation" if index in validation else "train"].append(draw)
    return splits


def _draws(families: list[str], rng: Random) -> Iterator[Draw]:
    seen = set()
    for index, family in enumerate(families):
        while (family, parameters := _parameters(family, rng)) in seen:
            pass
        seen.add((family, parameters))
        yield Draw(name=f"{family}_{index}", family=family, parameters=parameters)


def _parameters(family: str, rng: Random) -> tuple[int, ...]:
    """(a, b, p, q) for two fractions, (p, q, r) for a hidden factor, and both if mixed."""
    if family == MIXED:
        return _parameters("trig_merge", rng) + _parameters("hidden_cancel", rng)
    p, q = sorted(rng.sample(SHIFTS, 2))
    if family == "hidden_cancel":
        return p, q, rng.choice(ROOTS)
    return rng.choice(WEIGHTS), rng.choice(WEIGHTS), p, q
