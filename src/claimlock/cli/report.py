"""Calibrating gates, writing the report, and checking a manuscript against the claim board."""

from pathlib import Path
from typing import Annotated

import typer
lazy from matplotlib import rc_context

from claimlock.cli import rules
from claimlock.cli.common import AsJson, Name, Names, open_experiment, open_experiments, print_json
lazy from claimlock.pipeline import calibrating
lazy from claimlock.report import calibration as shown
lazy from claimlock.report.boards import current_board
lazy from claimlock.report.build import build_report
lazy from claimlock.report.freshness import PAGE
lazy from claimlock.report.manuscript import read_manuscript
lazy from claimlock.report.overclaims import LIMITS, overclaims
lazy from claimlock.report.style import STYLE
lazy from claimlock.report.terminal import console, print_table
lazy from claimlock.report.wording import count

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
                "  " * row.depth + shown.table_label(row),
                *map(shown.rate_text, row.rates),
                shown.flag_text(row),
            )
            for row in found.rows
        ),
    )
    console().print("", *shown.warnings(found), f"The plot is {picture}.", sep="\n")


@rules.app.command("calibrate")
def calibrate_briefly(name: str) -> None:
    """For the report of a plan that nobody has calibrated."""
    experiment = open_experiment(name)
    calibrating.store(experiment, calibrating.calibrate(experiment, seconds=15, most_runs=40))


@app.command()
def report(names: Names = None) -> None:
    """Write results/report from the results so far. A plain run does this by itself."""
    for chapter in build_report(open_experiments(names and list(dict.fromkeys(names)))):
        if chapter.failure:
            typer.echo(f"{chapter.name}: {chapter.failure}", err=True)
    print(f"The report is {PAGE}")


@app.command()
def check(
    manuscript: Annotated[Path, typer.Argument(help="A .tex or .md file.")],
    names: Names = None,
    as_json: AsJson = False,
) -> None:
    """List the statements in a manuscript that the claim board does not allow.

    It matches phrases, and does not understand prose.
    """
    files = read_manuscript(manuscript)
    boards = [current_board(experiment) for experiment in open_experiments(names)]
    for current in boards:
        if current.notices:
            typer.echo(f"{current.board.registration}: {' '.join(current.notices)}", err=True)
    found = overclaims((said for sentences in files.values() for said in sentences), boards)
    if as_json:
        print_json({"files": list(files), "disallowed": found, "limits": LIMITS})
    else:
        for item in found:
            print(f"{item.file}:{item.line}: “{item.words}”\n  {item.sentence}\n  {item.why}\n")
        against = ", ".join(current.board.registration for current in boards)
        total = f"{count(len(found), 'disallowed statement')} in {count(len(files), 'file')}"
        print(f"{total}, against {against}.\n{LIMITS}")
    raise typer.Exit(int(bool(found)))
