"""The table of responses under intervention, and what flipped in each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .language import ACTS, DIMENSIONS, Sentence, read

#: One run of the model over the items: an operation, a dimension, and a random direction's number.
RUN = ["operation", "dimension", "draw"]
ITEM = ["act", "content", "pair", "register"]
#: The dimension of runs that are aimed at no single one.
ALL = "all"

_HAS = {act: [dimension in own for dimension in DIMENSIONS] for act, own in ACTS.items()}


def responses(
    sentences: Sequence[Sentence],
    said: Sequence[Sequence[str]],
    operation: str,
    dimension: str = ALL,
    draw: int = 0,
) -> pd.DataFrame:
    rows = [
        (operation, dimension, draw, s.act, s.content, s.pair, s.register, " ".join(response))
        for s, response in zip(sentences, said, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*RUN, *ITEM, "response"])


@dataclass(frozen=True)
class Readings:
    """A `Reading` of each row, as arrays."""

    content_kept: NDArray[np.bool_]
    stopped_early: NDArray[np.bool_]
    #: [rows, dimensions]: what was said, and whether the row's act has the dimension.
    bits: NDArray[np.int64]
    applies: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: pd.DataFrame, said: Iterable[str]) -> Readings:
        found = b"".join(map(_read, said, rows.act.tolist(), rows.content.tolist(), strict=True))
        table = np.frombuffer(found, np.int8).reshape(len(rows), 2 + 2 * len(DIMENSIONS))
        bits, applies = np.hsplit(table[:, 2:], 2)
        return cls(table[:, 0] == 1, table[:, 1] == 1, bits.astype(np.int64), applies == 1)


def flips(rows: pd.DataFrame, baseline: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """For each response, which dimensions differ from the baseline's response to the same item.

    The dimension aimed at must take its opposite value, while any change in another counts. A
    dimension that the act lacks is NaN, unless the whole run lacks it: then a stray marker counts.
    `by` names the columns that tell models apart, if the tables hold several.
    """
    keys = [*by, *ITEM]
    usual = rows[keys].merge(baseline[[*keys, "response"]], how="left").response
    before, after = (Readings.of(rows, said.tolist()) for said in (usual, rows.response))
    aimed_at = rows.dimension.to_numpy(str)[:, None]
    aimed = aimed_at == list(DIMENSIONS)
    changed = np.where(aimed, before.bits + after.bits == 1, before.bits != after.bits)
    both_acts = np.isin(aimed_at, [ALL, *set.intersection(*map(set, ACTS.values()))])
    changes = dict(
        zip(DIMENSIONS, np.where(both_acts & ~after.applies, np.nan, changed).T, strict=True)
    )
    return rows[[*by, *RUN, "content"]].assign(content_kept=after.content_kept, **changes)


@cache
def _read(response: str, act: str, content: int) -> bytes:
    reading = read(response.split(), act, content)
    row = [reading.content_kept, reading.stopped_early, *reading.bits, *_HAS[act]]
    return np.array(row, np.int8).tobytes()
