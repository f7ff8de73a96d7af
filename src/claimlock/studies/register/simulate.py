"""Evidence from a model that follows a separable family on a share of items, and else guesses.

That share is the effect. The null has learned its training items, but on all others it guesses the
register, and half the time the content. Roles change no target, so each item is asked once. Bundled
training merges the directions, and spoils interventions, in proportion to its share.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from claimlock.study import Tables

from .cells import Language
from .design import Design
from .flips import ALL, responses
from .language import DIMENSIONS, Sentence, registers
from .splits import TESTS, confirmation_items, corpus, deal, sentences_in

_WIDTH = 32
#: Two contents by eight registers.
_GUESSES = 16


@dataclass(frozen=True)
class _Questions:
    """Rows for every arm and seed, whose `response` is what a perfect family would say."""

    rows: pd.DataFrame
    guesses: np.ndarray

    def answered(self, share: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        count = len(self.rows)
        guessed = self.guesses[np.arange(count), rng.integers(_GUESSES, size=count)]
        return self.rows.assign(
            response=self.rows.response.where(rng.random(count) < share, guessed)
        )


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    tests, runs, probes, directions = _material(tuple(design.arms.items()), design.seeds)
    # A probe of rank k reads the first k dimensions.
    correct = rng.random(len(probes)) < (1 + effect * probes.readable) / 2
    bundled = {arm: language.bundled or 0 for arm, language in design.arms.items()}
    merged = directions.arm.map(bundled).to_numpy(float)[:, None]
    axes = np.eye(_WIDTH)
    own = axes[directions.dimension.map(DIMENSIONS.index)]
    vectors = effect * ((1 - merged) * own + merged * axes[-1])
    vectors += rng.normal(scale=_WIDTH**-0.5, size=vectors.shape)
    unedited = runs.rows.operation.isin(["none", "no-op"])
    steered = effect * (1 - runs.rows.arm.map(bundled))
    return {
        "predict": {"rows": tests.answered(np.where(tests.rows.split == "iid", 1, effect), rng)},
        "mechanism": {
            "rows": runs.answered(np.where(unedited, 1, steered), rng),
            "probes": probes.assign(correct=correct),
            "directions": directions.assign(vector=pd.Series(list(vectors))),
            "sites": directions.assign(site=design.methods.sites[0].name, chosen=True),
        },
    }


@cache
def _material(
    arms: tuple[tuple[str, Language], ...], seeds: tuple[int, ...]
) -> tuple[_Questions, _Questions, pd.DataFrame, pd.DataFrame]:
    parts = []
    for arm, language in arms:
        rows, items = corpus(language), confirmation_items(deal(language))
        asked = rows[rows.split.isin(TESTS)].drop_duplicates("target")
        tables = (
            asked.assign(response=asked.target),
            pd.concat(_runs(items)),
            _probes(items),
            pd.DataFrame({"dimension": list(DIMENSIONS)}),
        )
        parts += [[table.assign(arm=arm, seed=seed) for table in tables] for seed in seeds]
    tests, runs, probes, directions = (
        pd.concat(same, ignore_index=True) for same in zip(*parts, strict=True)
    )
    return _questions(tests), _questions(runs), probes, directions


def _runs(sentences: list[Sentence]) -> Iterator[pd.DataFrame]:
    """Only interchange moves a family. One random direction stands for them all."""
    for operation in ("none", "no-op", "dial low", "dial high"):
        aimed_at = "D" if operation == "no-op" else ALL
        yield responses(sentences, [s.target() for s in sentences], operation, aimed_at)
    for dimension in DIMENSIONS:
        items = [sentence for sentence in sentences if sentence.bit(dimension) is not None]
        swapped = [item.flipped(dimension).target() for item in items]
        yield responses(items, swapped, "interchange", dimension)
        yield responses(items, [item.target() for item in items], "random", dimension)


def _probes(sentences: list[Sentence]) -> pd.DataFrame:
    rows = [
        ("model", sentence.content, rank, at < rank)
        for sentence, (at, dimension) in product(sentences, enumerate(DIMENSIONS))
        if sentence.bit(dimension) is not None
        for rank in (1, len(DIMENSIONS))
    ]
    return pd.DataFrame(rows, columns=["source", "content", "rank", "readable"])


def _questions(rows: pd.DataFrame) -> _Questions:
    return _Questions(rows, np.array([_guesses(sentence) for sentence in sentences_in(rows)]))


@cache
def _guesses(sentence: Sentence) -> np.ndarray:
    choices = product((sentence.content, 0), registers(sentence.act))
    targets = [" ".join(replace(sentence, content=c, register=r).target()) for c, r in choices]
    return np.resize(np.array(targets, dtype=object), _GUESSES)
