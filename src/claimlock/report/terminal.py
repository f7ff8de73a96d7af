"""The claim board in a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from claimlock.gates.board import Board, Verdict
from claimlock.gates.checks import show
from claimlock.pipeline.audit import Problem
from claimlock.pipeline.status import PhaseStatus, Status, StepStatus

_MOST_REASONS = 8
#: An escape sequence in a plan or a model's output could repaint the verdicts on the screen.
_CONTROLS = dict.fromkeys((0x1B, *range(0x80, 0xA0)), "\N{REPLACEMENT CHARACTER}")


def console() -> Console:
    """Plans and models supply much of the text, so none of it is read as markup."""
    out = Console(markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = 120
    return out


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(cell.translate(_CONTROLS) for cell in row))
    console().print(table)


def print_board(board: Board, *, standing: str | None = None) -> None:
    """Each claim on a line of its own, with its reason beneath."""
    out = console()
    standing = standing or (f"frozen {board.freeze[0].time}" if board.freeze else "draft")
    out.print(
        f"\n{board.registration} ({standing}, plan {board.registration_sha256[:12]})", style="bold"
    )
    claims = [claim for claim in board.claims if claim.tier != "out_of_scope" or claim.earlier]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for claim in claims:
        style = "green" if claim.supported and claim.status == "adjudicated" else None
        table.add_row(claim.id, _headline(claim), style=style)
        table.add_row("", claim.reason.translate(_CONTROLS), style="dim")
        for earlier in claim.earlier:
            table.add_row("", f"Earlier, at {earlier.time}: {_headline(earlier)}", style="yellow")
    out.print(table)
    for event in board.freeze[1:]:
        fields = ", ".join(change.field for change in event.changes)
        _print_line(f"Amended {event.time} ({fields}): {event.why}")
    for kept in board.kept:
        _print_line(f"Evidence kept across a change to {kept.module}: {kept.why}")


def print_status(status: Status) -> None:
    out = console()
    if status.board:
        print_board(status.board)
    else:
        out.print(
            f"\n{status.registration} ({'frozen' if status.frozen else 'draft'})", style="bold"
        )
    out.print(f"State: {status.state}.")
    _print_reasons(status.reasons)
    if status.state != "up to date" and status.steps:
        print_table(("step", "cells", "remaining", "note"), map(_step_row, status.steps))
    if status.phases:
        out.print()
        rows = (row for phase in status.phases for row in _phase_rows(phase))
        print_table(("phase", "panel", "cells", "remaining", "note"), rows)
    for line in status.forecast.lines() if status.forecast else ():
        _print_line(line)


def print_audit(name: str, problems: Sequence[Problem], *, has_claims: bool) -> None:
    out = console()
    faults = list(dict.fromkeys(p.message for p in problems if p.is_fault))
    if faults:
        out.print(f"{name}: broken links:", style="bold red")
    elif has_claims:
        out.print(f"{name}: every link from plan to claim holds.")
    else:
        out.print(f"{name}: no claims yet; what exists is sound.")
    for message in faults:
        _print_line(f"  {message}")
    _print_reasons(list(dict.fromkeys(f"Note: {p.message}" for p in problems if not p.is_fault)))


def _print_reasons(reasons: Sequence[str]) -> None:
    for reason in reasons[:_MOST_REASONS]:
        _print_line(f"  {reason}")
    if len(reasons) > _MOST_REASONS:
        _print_line(f"  ... and {len(reasons) - _MOST_REASONS} more.")


def _print_line(text: str) -> None:
    console().print(text.translate(_CONTROLS), soft_wrap=True)


def _headline(verdict: Verdict) -> str:
    text = f"{verdict.status}: {verdict.outcome}" if verdict.outcome else verdict.status
    if verdict.estimate is not None:
        text += f"   effect {show(verdict.estimate)}"
    if verdict.ci:
        text += f"   95% CI [{show(verdict.ci[0])}, {show(verdict.ci[1])}]"
    return text.translate(_CONTROLS)


def _phase_rows(phase: PhaseStatus) -> Iterator[tuple[str, ...]]:
    """Its panels, then its total."""
    name, note = phase.phase or "", "" if phase.exact else "at most"
    if any(row.panel for row in phase.panels):
        for row in phase.panels:
            yield name, row.panel or "(other)", f"{row.cells:,}", f"{row.remaining:,}", ""
    yield name, "total", f"{phase.cells:,}", f"{phase.remaining:,}", note


def _step_row(step: StepStatus) -> tuple[str, ...]:
    if not step.exact and not step.cells:
        return step.step, "?", "?", "known once earlier steps have run"
    note = f"skipped, as {step.skipped}" if step.skipped else "" if step.exact else "at most"
    return step.step, f"{step.cells:,}", f"{step.remaining:,}", note
