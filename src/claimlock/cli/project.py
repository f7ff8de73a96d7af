"""Starting a project, and running its workflow."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from claimlock.cli.common import Names, open_experiments
from claimlock.errors import InputError
lazy from claimlock import layout
lazy from claimlock.pipeline.audit import audit, refuse_if_broken
lazy from claimlock.pipeline.fetching import require_available
lazy from claimlock.registration.loading import RESERVED

app = typer.Typer()

#: With these, Snakemake runs no job or chooses the registrations itself, so nothing is fetched.
_NO_FETCHING = {
    *("-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--lint", "--report"),
    *("-l", "--list", "-S", "--summary", "-C", "--config", "--configfile"),
}


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Made if it does not exist.")] = Path(),
) -> None:
    """Start a project, with a copy of the registrations and profiles that ship with claimlock."""
    parts = ("config", "profiles/gpu", "profiles/slurm")
    for taken in (folder / part for part in parts if (folder / part).exists()):
        raise InputError(f"{taken} exists already. Choose another folder.")
    try:
        for part in parts:
            # Without permissions, so that a read-only installation gives files that can be edited.
            for file in filter(Path.is_file, (layout.BUNDLE / part).rglob("*")):
                copy = folder / file.relative_to(layout.BUNDLE)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    except (NotADirectoryError, FileExistsError, PermissionError) as error:
        raise InputError(f"Cannot start a project in {folder}: {error.strerror}.") from error
    print(f"Started a project in {folder.resolve()}. From there: claimlock run")


@app.command()
def download(names: Names = None) -> None:
    """Fetch models and data, so that a later run needs no connection."""
    experiments = open_experiments(names)
    require_available(experiments)
    for experiment in experiments:
        for source in experiment.sources.values():
            source.fetch()
        size = sum(pin.size for pin in experiment.known_pins().values())
        print(f"{experiment.name}: all its models and data are here ({size / 1e9:.1f} GB).")


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]... [-- SNAKEMAKE OPTIONS]")
    ] = None,
) -> None:
    """Run the configured registrations and build the report, or run just those named."""
    words = words or []
    first_option = next((i for i, word in enumerate(words) if word.startswith("-")), len(words))
    targets, options = words[:first_option], words[first_option:]
    names = [word for word in targets if word not in RESERVED and not word.startswith("results/")]

    # Snakemake exits with 1 whatever went wrong, so bad input is looked for here first.
    fetching = not _NO_FETCHING & set(options)
    experiments = open_experiments(names) if names or (fetching and not targets) else []
    for name in (name for name in names if not layout.plan_file(name).exists()):
        raise InputError(
            f"There is no {layout.plan_file(name)}. To start a project here, run: claimlock init"
        )
    unpinned = [e for e in experiments if fetching and e.sources.keys() - e.known_pins().keys()]
    require_available(unpinned)
    for experiment in unpinned:
        refuse_if_broken(audit(experiment))
        experiment.pin_sources()

    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(layout.SNAKEFILE)]
    os.execv(sys.executable, [*snakemake, *targets, *options])
