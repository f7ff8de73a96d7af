"""Starting a project, and running its workflow."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from claimlock.cli.common import open_experiments
from claimlock.errors import InputError

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Made if it does not exist.")] = Path(),
) -> None:
    """Start a project, with a copy of the registrations that ship with claimlock."""
    from claimlock import layout

    if folder.is_file() or (folder / "config").exists():
        raise InputError(f"{folder} is a file, or has a config folder already. Choose another.")
    shutil.copytree(layout.BUNDLE / "config", folder / "config")
    print(f"Started a project in {folder.resolve()}. From there: claimlock run")


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]... [-- SNAKEMAKE OPTIONS]")
    ] = None,
) -> None:
    """Run the configured registrations and build the report, or run just those named."""
    from claimlock import layout
    from claimlock.pipeline.audit import audit, refuse_if_broken

    words = words or []
    first_option = next((i for i, word in enumerate(words) if word.startswith("-")), len(words))
    names, options = words[:first_option], words[first_option:]
    # Snakemake exits with 1 whatever went wrong, so bad input is looked for here first.
    dry = {"-n", "--dry-run", "--dryrun"} & set(options)
    for experiment in open_experiments([name for name in names if name not in ("all", "download")]):
        if not dry and not experiment.known_pins().keys() >= experiment.sources.keys():
            refuse_if_broken(audit(experiment))
            experiment.pin_sources()

    snakefile = layout.BUNDLE / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *names, *options]
    os.execv(sys.executable, command)
