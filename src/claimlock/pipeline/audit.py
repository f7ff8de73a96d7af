"""Re-hashing the chain from plan to claim. Every run, `verify` and `status` start here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from claimlock import layout
from claimlock.chain import WAY_OUT, read_chain
from claimlock.errors import IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import cell_folder
from claimlock.evidence.code import code_digest, drop_stale_bytecode
from claimlock.evidence.kept import KEPT_FILE, Kept, accepted_digests
from claimlock.evidence.precision import PrecisionChoice, choice_file
from claimlock.evidence.provenance import CodeCopy, code_file
from claimlock.evidence.request import Manifest, Request
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.history import lagging_copies, read_history
from claimlock.pipeline.receipts import Receipt
from claimlock.pipeline.results import Sources
from claimlock.records import REBUILD, file_sha256, to_json
from claimlock.registration.freeze import require_unchanged
from claimlock.study import Measure


@dataclass(frozen=True)
class Problem:
    #: `broken` stops a run. The others are mended by running `step` again: `stale` is a link that
    #: no longer holds, `behind` is a sound result from older code, and `incomplete` a failed cell.
    kind: Literal["broken", "stale", "behind", "incomplete"]
    step: str
    message: str

    @property
    def is_fault(self) -> bool:
        """Whether `verify` fails on it."""
        return self.kind in ("broken", "stale")


CheckedCells = Callable[[str], store.CellRecord | None]


def checked_cells(*, reread: bool = False) -> CheckedCells:
    """Finds and re-hashes each cell once, for the audits of registrations that may share it."""

    @cache
    def checked(key: str) -> store.CellRecord | None:
        if record := store.find(key):
            store.check(record, reread=reread)
        return record

    return checked


def audit(experiment: Experiment, cells: CheckedCells | None = None) -> list[Problem]:
    """Every problem in an experiment's results. A step that has never run is not one."""
    name, cells = experiment.name, cells or checked_cells()
    main_outputs = {"sources": layout.sources_file(name)}
    for step in experiment.steps:
        file_of = layout.request_file if isinstance(step, Measure) else layout.findings_file
        main_outputs[step.name] = file_of(name, step.name)
    main_outputs["claims"] = layout.claims_file(name)

    problems = [
        *_caught("plan", partial(_plan_problems, experiment)),
        *_caught("sources", partial(_record_problems, experiment, main_outputs)),
        *receipt_problems(name, main_outputs),
    ]
    unreadable = {problem.step for problem in problems if problem.kind == "broken"}
    if "sources" not in unreadable:
        problems += _caught("sources", partial(_source_problems, experiment))
    for step in experiment.steps:
        if isinstance(step, Measure) and step.name not in unreadable:
            problems += _caught(step.name, partial(_evidence_problems, name, step.name, cells))
    return list(dict.fromkeys(problems))


def refuse_if_broken(problems: list[Problem]) -> None:
    if broken := [problem.message for problem in problems if problem.kind == "broken"]:
        raise IntegrityError("\n".join(dict.fromkeys(broken)))


def receipt_problems(folder: str, main_outputs: dict[str, Path]) -> Iterator[Problem]:
    """Compare the receipts of these steps under results/FOLDER with today's files and code."""

    @cache
    def current(module: str) -> str:
        drop_stale_bytecode(module)
        return code_digest(module)

    for step, output in main_outputs.items():
        if (path := layout.receipt_file(folder, step)).exists():
            yield from _caught(step, partial(_file_problems, step, path, current))
        elif output.exists():
            yield Problem("stale", step, f"{output} has no receipt.")


def _caught(step: str, look: Callable[[], Iterable[Problem]]) -> Iterator[Problem]:
    """What `look` finds. A file that it cannot read is one more problem, and hides no other."""
    try:
        yield from look()
    except IntegrityError as error:
        yield Problem("broken", step, str(error))


def _file_problems(step: str, path: Path, current: Callable[[str], str]) -> Iterator[Problem]:
    receipt = Receipt.read(path)
    for name, expected in receipt.outputs.items():
        if not Path(name).exists():
            yield Problem("stale", step, f"{name} is missing.")
        elif file_sha256(Path(name)) != expected:
            yield Problem("broken", step, f"{name} was edited or cut short. {REBUILD}")
    for name, expected in receipt.inputs.items():
        if not Path(name).exists():
            yield Problem("stale", step, f"{name} is missing.")
        elif file_sha256(Path(name)) != expected:
            yield Problem("stale", step, f"{name} has changed since '{step}' read it.")
    for module, expected in receipt.code.items():
        if current(module) != expected:
            yield Problem("behind", step, f"The code of {module}, or code it imports, has changed.")


def _plan_problems(experiment: Experiment) -> Iterable[Problem]:
    if experiment.versions:
        pins = digests(experiment.known_pins())
        require_unchanged(experiment.versions[-1], experiment.registration, pins)
    return ()


def _record_problems(experiment: Experiment, steps: Iterable[str]) -> Iterator[Problem]:
    """The freeze record, the history and the receipts must each hold what the others cite."""
    name, freeze_file = experiment.name, layout.freeze_file(experiment.name)
    versions, history = experiment.versions, read_history(name)
    read_chain(KEPT_FILE, Kept)
    paths = {step: layout.receipt_file(name, step) for step in steps}
    receipts = {step: Receipt.read(path) for step, path in paths.items() if path.exists()}

    cited = {entry.freeze for entry in history} | {r.freeze for r in receipts.values()}
    if cited - {None, *(version.sha256 for version in versions)}:
        state = "lacks the entry under which" if versions else "is missing, but under it"
        raise IntegrityError(f"{freeze_file} {state} results were made. {WAY_OUT}")
    if {r.history for r in receipts.values()} - {None, *(entry.sha256 for entry in history)}:
        lost = f"{layout.history_file(name)} lacks an entry that these results rest on."
        raise IntegrityError(f"{lost} {WAY_OUT}")
    for path in lagging_copies(name):
        yield Problem("stale", "claims", f"{path} is missing, or lacks its last entries.")
    for step, receipt in receipts.items():
        if receipt.registration_sha256 != experiment.registration.sha256:
            yield Problem("stale", step, f"{experiment.registration.files[0]} has changed.")
        elif receipt.freeze != experiment.freeze:
            yield Problem("stale", step, f"{freeze_file} has a new entry.")


def _source_problems(experiment: Experiment) -> Iterator[Problem]:
    name = experiment.name
    if not (layout.sources_file(name).exists() and layout.receipt_file(name, "sources").exists()):
        return
    recorded, known = Sources.read(layout.sources_file(name)).pins, experiment.known_pins()
    for source in sorted(recorded.keys() & experiment.sources.keys()):
        pin_file = experiment.sources[source].pin_file
        if source in known and known[source].digest != recorded[source].digest:
            yield Problem("stale", "sources", f"The content of '{source}' has changed.")
        elif not pin_file.exists() or pin_file.read_bytes() != to_json(recorded[source]):
            yield Problem("stale", "sources", f"{pin_file} is missing or out of date.")
        if (choice := choice_file(recorded[source].digest)).exists():
            PrecisionChoice.read(choice, way_out=WAY_OUT)


def _evidence_problems(name: str, step: str, cells: CheckedCells) -> Iterator[Problem]:
    if not layout.receipt_file(name, step).exists() or not layout.request_file(name, step).exists():
        return
    request = Request.read(layout.request_file(name, step))
    kept = tuple(code for own in request.code.values() for code in accepted_digests(own)[1:])
    if kept != request.kept:
        yield Problem("stale", step, f"{KEPT_FILE} has changed.")
    for code in sorted({cell.code for cell in request.cells}):
        yield from _caught(step, partial(_copy_problems, step, code, code not in request.kept))
    for job in request.jobs:
        path = layout.manifest_file(name, step, job.id)
        yield from _caught(step, partial(_job_problems, step, job.keys, path, cells))


def _copy_problems(step: str, code: str, can_be_rebuilt: bool) -> Iterator[Problem]:
    if code_file(code).exists():
        CodeCopy.read(code_file(code), way_out=REBUILD if can_be_rebuilt else WAY_OUT)
    elif can_be_rebuilt:
        yield Problem("stale", step, f"{code_file(code)} is missing.")


def _job_problems(
    step: str, keys: Iterable[str], manifest: Path, cells: CheckedCells
) -> Iterator[Problem]:
    listed = Manifest.read(manifest).cells if manifest.exists() else None
    for key in keys:
        yield from _caught(step, partial(_cell_problems, step, key, manifest, listed, cells))


def _cell_problems(
    step: str, key: str, manifest: Path, listed: dict[str, str | None] | None, cells: CheckedCells
) -> Iterator[Problem]:
    record = cells(key)
    if listed is None:
        return
    if listed.get(key) is None:
        yield Problem("incomplete", step, f"{manifest} lists cells that failed.")
    elif record is None:
        yield Problem("stale", step, f"{cell_folder(key)} is missing, or lacks a file.")
    elif record.sha256 != listed[key]:
        raise IntegrityError(
            f"{cell_folder(key)} is not the cell that {manifest} lists. Restore the cell or, if "
            "you had it measured again, delete that manifest."
        )
