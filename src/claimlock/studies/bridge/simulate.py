"""Ladders of noisy channels, for `claimlock calibrate`."""

import numpy as np
import pandas as pd

from claimlock.study import Tables

from .classes import UNPARSED, class_names
from .design import Design

#: The size of a shape that takes all of a file's records.
_ITEMS = 200
#: Under the null, the share of `?` that the worst model has.
_MOST_UNPARSED = 0.45


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    """The best model copies the gold with chance `effect`, and the worst only guesses.

    Under the null no answer depends on the gold. Accuracies still spread, as worse models leave
    more answers unparsed, so it is often the checks and not the guards that must refuse it.
    """
    runs = []
    for name, shape in design.shapes.items():
        models, classes = design.ladder_of(name), np.array([*class_names(shape), UNPARSED])
        gold = np.arange(shape.items.count or _ITEMS) % (len(classes) - 1)
        size = (len(models), len(gold))
        skill = np.linspace(0, 1, len(models))[:, None]
        guess = rng.integers(len(classes) - 1, size=size)
        guess[rng.random(size) < _MOST_UNPARSED * (1 - skill) * (effect == 0)] = -1
        pred = np.where(rng.random(size) < effect * skill, gold, guess)
        columns = {
            "model": np.repeat(models, len(gold)),
            "shape": np.full(pred.size, name),
            "item": np.tile(np.arange(len(gold)), len(models)),
            "gold": np.tile(classes[gold], len(models)),
            "pred": classes[pred.ravel()],
        }
        runs.append(pd.DataFrame(columns))
    return {"answers": {"predictions": pd.concat(runs, ignore_index=True)}}
