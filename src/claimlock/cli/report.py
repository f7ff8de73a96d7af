"""Calibrating gates, and checking a manuscript against the claim board."""

from typing import Annotated

import typer

from claimlock.cli.common import AsJson, Name, open_experiment, print_json

app = typer.Typer()


@app.command()
def calibrate(
    name: Name,
    runs: Annotated[
        int | None,
        typer.Option(min=1, help="Runs at each planted effect; the null gets three times as many."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0, help="Without --runs: the processor time to spend.")
    ] = 40,
    effect: Annotated[
        list[float] | None, typer.Option(help="An effect to plant, in place of the study's own.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find each claim's, gate's and check's false-pass rate and power, by simulation."""
    from matplotlib import rc_context

    from claimlock.pipeline import calibrating
    from claimlock.report import calibration as shown
    from claimlock.report.style import STYLE
    from claimlock.report.terminal import console, print_table

    experiment = open_experiment(name)
    found = calibrating.calibrate(experiment, seconds=seconds, runs=runs, effects=effect or ())
    calibrating.store(experiment, found)
    picture = calibrating.calibration_file(experiment).with_name("power.png")
    with rc_context(STYLE):
        shown.plot(found).savefig(picture, dpi=150)
    if as_json:
        return print_json(found)
    console().print(f"{name}. {shown.method(found)}\n")
    print_table(
        ("", *shown.columns(found), "Flag"),
        (
            (
                "  " * row.depth + shown.label(row),
                *map(shown.rate_text, row.rates),
                shown.flag_text(row),
            )
            for row in found.rows
        ),
    )
    console().print("", *shown.warnings(found), f"The plot is {picture}.", sep="\n")
