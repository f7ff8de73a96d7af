"""Positional kernels of any model."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from claimlock.cli.common import AsJson, print_json
from claimlock.cli.models import ModelName
lazy from claimlock.evidence.sources import Model
lazy from claimlock.report.terminal import print_table
lazy from claimlock.studies.kernels.profile import profile
lazy from claimlock.tasks.corpora import read_documents

app = typer.Typer()

File = Annotated[
    Path, typer.Argument(help='Text, or JSON Lines of {"tokens": [...]} or {"text": ...}.')
]
Length = Annotated[
    int | None,
    typer.Option(
        min=4,
        help="Cut into sequences of this many tokens. By default, text is cut at 256, and rows of "
        "tokens stay whole.",
    ),
]
Sequences = Annotated[int | None, typer.Option(min=1, help="Use only the first so many.")]


@app.command()
def kernels(
    model: ModelName,
    file: File,
    length: Length = None,
    sequences: Sequences = None,
    as_json: AsJson = False,
) -> None:
    """How much of each head's attention logits is a function of the lag alone (R²)."""
    documents, source = read_documents(file), Model.model_validate(model)
    source.fetch()

    found = profile(source, file, documents, length=length, most=sequences)
    if as_json:
        return print_json(found)
    print_table(
        ("layer", "mean", "R² of each head, from head 0"),
        (
            (str(layer), f"{fmean(heads):.3f}", " ".join(f"{r2:.2f}" for r2 in heads))
            for layer, heads in enumerate(found.mean_r2)
        ),
    )
    print(
        f"Mean R² {fmean(map(fmean, found.mean_r2)):.3f}; noise floor {found.noise_floor:.3f}. "
        f"Sequences: {found.sequences:,}. Tokens: {found.tokens:,}."
        + (f" Rows too short to use: {found.skipped:,}." if found.skipped else "")
    )
