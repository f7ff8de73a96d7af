"""Freezing and amending plans, and vouching for evidence."""

from typing import Annotated

import typer

from claimlock.cli.common import AsJson, Name, Why, open_experiment, print_json
lazy from claimlock import layout
lazy from claimlock.pipeline import freezing

app = typer.Typer()


@app.command()
def freeze(name: Name, as_json: AsJson = False) -> None:
    """Freeze a plan, with the digests of its models and data."""
    version = freezing.freeze(open_experiment(name))
    if as_json:
        return print_json(version)
    print(f"Froze '{name}' as {version.registration_sha256}. Commit {layout.freeze_file(name)}.")
    if version.seen_steps:
        print(
            f"Evidence already exists for: {', '.join(version.seen_steps)}. Claims that rest on "
            "it will not be confirmatory. For a confirmatory test, use seeds that no run has used."
        )


@app.command()
def amend(name: Name, why: Why, as_json: AsJson = False) -> None:
    """Record a change to a frozen plan, with what has been seen so far."""
    version = freezing.amend(open_experiment(name), why)
    if as_json:
        return print_json(version)
    print(f"Amended '{name}':", *version.changes, sep="\n  ")
    if version.seen_steps:
        print(
            f"Evidence already exists for: {', '.join(version.seen_steps)}. Claims that rest on "
            "it and depend on these fields are no longer confirmatory."
        )


@app.command()
def keep(
    name: Name,
    why: Why,
    before: Annotated[
        str, typer.Option("--from", help="The digest of the older code, if several left evidence.")
    ] = "",
) -> None:
    """Keep stored evidence across a harmless change to the measuring code."""
    for kept in freezing.keep(open_experiment(name), why, before):
        print(f"Evidence from {kept.module} at {kept.before[:12]} stands for {kept.after[:12]}.")
