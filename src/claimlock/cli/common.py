"""Arguments and output that commands share."""

import sys
from typing import Annotated

import typer

lazy from claimlock import layout
lazy from claimlock.errors import InputError
lazy from claimlock.pipeline.experiment import Experiment
lazy from claimlock.pipeline.settings import Settings
lazy from claimlock.records import to_json
lazy from claimlock.studies import find_study

Name = Annotated[str, typer.Argument(help="A registration in config/prereg, without '.yaml'.")]
Names = Annotated[
    list[str] | None, typer.Argument(help="Registrations; by default, those in config.yaml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Why = Annotated[str, typer.Option(help="The reason, which the claim board shows.")]


def open_experiment(name: str) -> Experiment:
    return Experiment.open(name, find_study)


def open_experiments(names: list[str] | None) -> list[Experiment]:
    if not (chosen := names or Settings.load().registrations):
        raise InputError(
            f"Name a registration, or list some in {layout.CONFIG}. To start a project here, run: "
            "claimlock init ."
        )
    return [open_experiment(name) for name in chosen]


def print_json(value: object) -> None:
    sys.stdout.write(to_json(value).decode())
