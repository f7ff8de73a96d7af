"""A direction for each dimension, from minimal pairs, and edits along one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..language import ACTS, FIRST_CONTROL, Sentence, registers
from .subject import Edit, Floats, Ints, Recording

#: `(projection, own, opposite) -> projection`, given the means of an item's class and of the other.
Aim = Callable[[Floats, Floats, Floats], Floats]

OPERATIONS: Mapping[str, Aim] = {
    "no-op": lambda projection, own, opposite: projection,
    "interchange": lambda projection, own, opposite: opposite,
    "suppression": lambda projection, own, opposite: (own + opposite) / 2,
    "amplification": lambda projection, own, opposite: 2 * projection - (own + opposite) / 2,
}


@dataclass(frozen=True)
class Direction:
    unit: Floats
    #: [acts, 2, positions]: where the two classes project. NaN where the site has no data.
    means: Floats

    def edit(
        self,
        sentences: Sequence[Sentence],
        classes: Sequence[int | None],
        aim: Aim,
        along: Floats | None = None,
    ) -> Edit:
        """Move each projection to its aim. With `along`, move as far in that direction instead."""
        acts = np.array([list(ACTS).index(sentence.act) for sentence in sentences])
        own = np.array(classes, dtype=int)

        def apply(residual: Floats, rows: Ints, positions: Ints) -> Floats:
            projection = residual @ self.unit
            means = [self.means[acts[rows], side, positions] for side in (own[rows], 1 - own[rows])]
            distance = np.nan_to_num(aim(projection, *means) - projection)
            return residual + np.outer(distance, self.unit if along is None else along)

        return apply


def mean_difference(recording: Recording, dimension: str) -> tuple[Floats, Direction]:
    """The mean of on minus off over minimal pairs, and its direction.

    It is taken only up to where the two targets part, since after that the pair differs in the
    tokens that it reads back, and not just in what it was asked for.
    """
    index = {sentence: row for row, sentence in enumerate(recording.sentences)}
    pairs = [
        (row, index[partner], _common_length(sentence.target(), partner.target()))
        for sentence, row in index.items()
        if sentence.bit(dimension) == 0 and (partner := sentence.flipped(dimension)) in index
    ]
    off, on, agreed = np.array(pairs).T
    positions = np.arange(recording.covered.shape[1])
    together = positions < (recording.in_prompt[off].sum(axis=1) + agreed)[:, None]
    differences = recording.residuals[on] - recording.residuals[off]
    vector = differences[recording.covered[off] & together].mean(axis=0)
    unit = _unit(vector)
    return vector, Direction(unit, _class_means(recording, unit, [off, on]))


def dial(recording: Recording, directions: Sequence[Direction]) -> Direction:
    """The one direction nearest to all of them. Its ends are the lowest and highest register."""
    unit = np.linalg.svd([direction.unit for direction in directions], full_matrices=False).Vh[0]
    said = np.array([sentence.register for sentence in recording.sentences])
    groups = [np.flatnonzero(said == register) for act in ACTS for register in registers(act)]
    means = _class_means(recording, unit, groups)
    return Direction(unit, np.stack([np.fmin.reduce(means, 1), np.fmax.reduce(means, 1)], axis=1))


def random_unit(width: int, rng: np.random.Generator) -> Floats:
    return _unit(rng.standard_normal(width))


def donor_patch(donors: Recording) -> Edit:
    """Replace the whole prompt's residual with the donor's."""

    def apply(residual: Floats, rows: Ints, positions: Ints) -> Floats:
        patched = donors.in_prompt[rows, positions] & (positions >= FIRST_CONTROL)
        return np.where(patched[:, None], donors.residuals[rows, positions], residual)

    return apply


def _class_means(recording: Recording, unit: Floats, classes: Sequence[Ints]) -> Floats:
    """[acts, classes, positions], over the sentences that reach each position."""
    sentences, positions = recording.sentences, np.arange(recording.covered.shape[1])
    lengths = recording.in_prompt.sum(axis=1) + [len(s.target()) - 1 for s in sentences]
    seen = recording.covered & (positions < lengths[:, None])
    projections = recording.residuals @ unit
    acts = np.array([sentence.act for sentence in sentences])
    means = np.full((len(ACTS), len(classes), len(positions)), np.nan)
    for act, side in np.ndindex(means.shape[:2]):
        rows = classes[side][acts[classes[side]] == list(ACTS)[act]]
        count = seen[rows].sum(axis=0)
        total = projections[rows].sum(axis=0, where=seen[rows])
        np.divide(total, count, out=means[act, side], where=count > 0)
    return means


def _common_length(first: list[str], second: list[str]) -> int:
    return next(at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1.0)
