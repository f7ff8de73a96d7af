"""Fake attempts for `claimlock calibrate`.

Each contrast gains the effect in solve rate (a multiple of it, where contrasts form a chain), and
so does the main head over the others. The effect also raises the share of first choices at the
root, ties early access and distance to success, and saves expansions. Seeds differ in every arm.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from claimlock.study import Tables

from .actions import GUIDED, HIDDEN_CANCEL
from .design import Design
from .families import MIXED

_BASE_RATE, _SEED_SPREAD = 0.15, 0.1
_EXPANSIONS, _EXPANSIONS_SPREAD = 80, 20
_ROOT = "expr@root::expand"


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    main, *others = design.heads
    ranks = {(main, name): rank for name, rank in _ranks(design).items()}
    rescued = design.contrasts[design.rescue][0]
    ranks |= {(head, rescued): ranks[main, rescued] - 1 for head in others}
    heads, conditions = np.array(list(ranks)).T
    trajectories = design.problems.test or design.problems.count // len(GUIDED)
    shape = len(ranks), len(design.seeds), trajectories, len(GUIDED[MIXED])
    arm, seed, trajectory, start = (index.ravel() for index in np.indices(shape))
    lift = effect * np.array(list(ranks.values()))[arm]
    luck = rng.uniform(-_SEED_SPREAD, _SEED_SPREAD, shape[:2])[arm, seed]

    def happens(chance: ArrayLike) -> NDArray[np.bool_]:
        return rng.random(len(arm)) < np.asarray(chance, dtype=np.float64)

    # Each draw is uniform over the starts; at the largest effects it depends on nothing else.
    by_distance = happens(3.6 * effect)
    draw = (np.where(by_distance, start, rng.integers(shape[3], size=len(arm))) + 0.5) / shape[3]
    jitter = rng.uniform(-0.5, 0.5, shape[:2])[arm, seed] / shape[3]
    solved = draw + jitter < _BASE_RATE + lift + luck
    first = np.where(happens(0.5 + 1.7 * effect), _ROOT, HIDDEN_CANCEL)
    rows = pd.DataFrame(
        {
            "policy": heads[arm],
            "checkpoint": str(design.checkpoints[0]),
            "condition": conditions[arm],
            "seed": np.array(design.seeds)[seed],
            "trajectory": trajectory,
            "start": start,
            "solved": solved,
            "expansions": rng.normal(_EXPANSIONS * (1 - (lift + luck) / 2), _EXPANSIONS_SPREAD),
            "path": np.where(happens(0.3 + 2 * effect * solved), HIDDEN_CANCEL, _ROOT),
            "default_top3": first,
            "penalized_top3": first,
        }
    )
    problems = rows.loc[(arm == 0) & (seed == 0), ["trajectory", "start"]]
    survey = problems.assign(split="test", distance=problems.start + 1)
    return {"search": {"rows": rows}, "survey": {"rows": survey}}


def _ranks(design: Design) -> dict[str, int]:
    """The lowest ranks that put each contrast's first arm above its second."""
    pairs = design.contrasts.values()
    ranks = {arm: 0 for pair in pairs for arm in pair}
    for _ in pairs:
        for treated, control in pairs:
            ranks[treated] = max(ranks[treated], ranks[control] + 1)
    return ranks
