"""Raw answers from models that run here."""

from collections.abc import Iterator

import pandas as pd

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.generation import Writer
from claimlock.models.loading import load_decoder

from ..cells import LocalAnswers


def answer(cells: list[LocalAnswers], bench: Bench) -> Iterator[tuple[LocalAnswers, Measured]]:
    writer = Writer(load_decoder(cells[0].model, cells[0].precision, bench), bench)
    for cell in cells:
        prompts = [cell.examples + question for question in cell.questions]
        rows = pd.DataFrame(map(vars, writer.complete(prompts, cell.decoding)))
        yield cell, {"rows": rows.reset_index(names="item")}
