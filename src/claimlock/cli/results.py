"""Looking at results, checking them, and handing them on."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from claimlock.cli.common import AsJson, Name, Names, open_experiment, open_experiments, print_json
from claimlock.errors import InputError
lazy from claimlock import layout
lazy from claimlock.pipeline import export as exporting
lazy from claimlock.pipeline.audit import Problem, audit, checked_cells
lazy from claimlock.pipeline.forecast import Probe
lazy from claimlock.pipeline.status import status_of
lazy from claimlock.pipeline.verdicts import foreign_board
lazy from claimlock.records import digest
lazy from claimlock.report.terminal import print_audit, print_board, print_status

app = typer.Typer()


@app.command()
def status(
    names: Names = None,
    probe: Annotated[
        bool,
        typer.Option("--probe", help="Fetch the models, and time a few real cells of each job."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the claim board, what is stale and why, and what remains; with a name, its cost."""
    gc.set_threshold(100_000)  # it reads thousands of records, and leaves next to no garbage
    how: Probe | None = "cells" if probe else "matrix" if names else None
    cells = checked_cells()
    found = [status_of(experiment, cells, probe=how) for experiment in open_experiments(names)]
    if as_json:
        print_json({"registrations": found})
    else:
        for item in found:
            print_status(item)
    raise typer.Exit(int(any(item.state == "broken" for item in found)))


@app.command()
def verify(names: Names = None, as_json: AsJson = False) -> None:
    """Re-hash the chain from plan to claim, and name each broken link."""
    # With no names, whatever is frozen or has results is checked, configured or not.
    recorded = {path.stem for path in layout.PREREG.glob("*.freeze")}
    for pattern in ("*/sources.json", "*/history.json"):
        recorded |= {path.parent.name for path in layout.RESULTS.glob(pattern)}
    found: dict[str, list[Problem]] = {}
    cells = checked_cells(reread=True)
    for name in names or sorted(recorded) or [e.name for e in open_experiments(None)]:
        try:
            found[name] = audit(open_experiment(name), cells)
        except InputError as error:
            if name not in recorded:
                raise
            found[name] = [Problem("broken", "plan", f"Its plan does not load: {error}")]
    sound = not any(problem.is_fault for problems in found.values() for problem in problems)
    if as_json:
        print_json({"sound": sound, "problems": found})
    else:
        for name, problems in found.items():
            print_audit(name, problems, has_claims=layout.claims_file(name).exists())
    raise typer.Exit(0 if sound else 1)


@app.command()
def export(
    names: Names = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("claimlock-export.zip"),
) -> None:
    """Write one archive of plans, evidence and claims, which a reviewer can verify and rerun."""
    count = exporting.export(open_experiments(names), output)
    print(f"Wrote {output} ({count} files). Unzip it; there, run 'claimlock verify' or 'run'.")


@app.command()
def analyze(name: Name, file: Path, as_json: AsJson = False) -> None:
    """Run a registration's analysis and gates on evidence made elsewhere."""
    experiment = open_experiment(name)
    if experiment.study.importer is None:
        raise InputError(f"The study '{experiment.plan.study}' cannot import evidence from a file.")
    tables = experiment.study.function(experiment.study.importer)(file, experiment.design)
    code = digest(experiment.analysis_code())
    board = foreign_board(experiment, tables).model_copy(update={"code_sha256": code})
    if as_json:
        return print_json(board)
    print_board(board, standing="evidence made elsewhere")
