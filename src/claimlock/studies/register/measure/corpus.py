"""Storing what training may see."""

from collections.abc import Iterator

import pandas as pd

from claimlock.evidence.cell import Bench, Measured

from ..cells import Corpus
from ..splits import TRAINED, corpus, tokens_of


def write(cells: list[Corpus], bench: Bench) -> Iterator[tuple[Corpus, Measured]]:
    for cell in cells:
        rows = corpus(cell.language)
        visible = rows[rows.split.isin([*TRAINED, "validation"])]
        yield cell, {"rows": visible, "tokens": pd.DataFrame({"token": tokens_of(cell.language)})}
