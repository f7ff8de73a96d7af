"""The shape bridge on answers made elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from claimlock.cli.common import AsJson, open_experiment, print_json
from claimlock.errors import InputError
lazy from claimlock.studies.bridge.design import Design, Logs
lazy from claimlock.studies.bridge.importers import read_answers
lazy from claimlock.studies.bridge.summary import print_summary, summarize

app = typer.Typer()

PUBLISHED = "bridge-8b"

Files = Annotated[
    list[Path],
    typer.Argument(
        help="Tables (model, shape, item, gold, pred and, if you like, split), lm-eval or Inspect "
        "logs, or folders of them."
    ),
]
Like = Annotated[
    str | None,
    typer.Option(help="The registration whose split, guards and task names to use."),
]
Modulus = Annotated[
    int | None, typer.Option(min=2, max=1000, help="Reduce integer answers to these residues.")
]
Filter = Annotated[
    str | None, typer.Option("--filter", help="lm-eval's filter, or Inspect's scorer.")
]
Metric = Annotated[str | None, typer.Option(help="lm-eval's metric; by default, a log's first.")]


@app.command()
def bridge(
    files: Files,
    like: Like = None,
    modulus: Modulus = None,
    chosen_filter: Filter = None,
    metric: Metric = None,
    as_json: AsJson = False,
) -> None:
    """Measure I and ΔG for each model and shape, and the slope between them."""
    design = open_experiment(like or PUBLISHED).design
    if not isinstance(design, Design):
        raise InputError(f"--like: '{like}' is not a registration of the bridge study.")
    # Only a registration that the user names may rename their tasks, or reduce their answers.
    logs = Logs(
        filter=chosen_filter or design.logs.filter,
        metric=metric or design.logs.metric,
        shapes=design.logs.shapes if like else {},
    )
    design = design.model_copy(update={"logs": logs})
    summary = summarize(read_answers(files, design, modulus=modulus), design)
    if as_json:
        return print_json(summary)
    print_summary(summary)
