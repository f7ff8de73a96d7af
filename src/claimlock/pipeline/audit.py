"""Re-hashing the chain from plan to claim. Every run, `verify` and `status` start here."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from claimlock import layout
from claimlock.chain import WAY_OUT, read_chain
from claimlock.errors import IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import cell_folder
from claimlock.evidence.code import code_digest
from claimlock.evidence.kept import KEPT_FILE, Kept, accepted_digests
from claimlock.evidence.provenance import CodeCopy, code_file
from claimlock.evidence.request import Manifest, Request
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.history import read_history
from claimlock.pipeline.receipts import Receipt
from claimlock.pipeline.results import Sources
from claimlock.records import file_sha256
from claimlock.registration.freeze import require_unchanged
from claimlock.study import Measure


@dataclass(frozen=True)
class Problem:
    #: `broken` stops a run. The others are mended by running `step` again: `stale` is a link that
    #: no longer holds, and `behind` is a sound result from older code or incomplete evidence.
    kind: Literal["broken", "stale", "behind"]
    step: str
    message: str


def audit(experiment: Experiment, *, reread: bool = False) -> list[Problem]:
    """Every problem in an experiment's results. A step that has never run is not one."""
    try:
        problems = list(_plan_problems(experiment))
    except IntegrityError as error:
        return [Problem("broken", "sources", str(error))]
    name = experiment.name
    main_outputs = {"sources": layout.sources_file(name), "claims": layout.claims_file(name)}
    for step in experiment.steps:
        file_of = layout.request_file if isinstance(step, Measure) else layout.findings_file
        main_outputs[step.name] = file_of(name, step.name)
    # Receipts of steps that the design has since dropped are ignored.
    dropped = {step.name for step in experiment.study.steps} - main_outputs.keys()
    problems += receipt_problems(name, main_outputs, experiment, ignore=dropped)

    unreadable = {problem.step for problem in problems if problem.kind == "broken"}
    if "sources" not in unreadable:
        problems += _source_problems(experiment)
    for step in experiment.steps:
        if isinstance(step, Measure) and step.name not in unreadable:
            problems += _evidence_problems(name, step.name, reread=reread)
    return problems


def refuse_if_broken(problems: list[Problem]) -> None:
    if broken := [problem.message for problem in problems if problem.kind == "broken"]:
        raise IntegrityError("\n".join(dict.fromkeys(broken)))


def receipt_problems(
    folder: str,
    main_outputs: dict[str, Path],
    experiment: Experiment | None = None,
    *,
    ignore: set[str] | None = None,
) -> Iterator[Problem]:
    """Compare each receipt under results/FOLDER with the files, code and plan of today."""
    found = {path.stem for path in layout.receipt_file(folder, "any").parent.glob("*.json")}
    for step, output in main_outputs.items():
        if output.exists() and step not in found:
            yield Problem("stale", step, f"{output} has no receipt.")
    for step in sorted(found - (ignore or set())):
        try:
            receipt = Receipt.read(layout.receipt_file(folder, step))
        except IntegrityError as error:
            yield Problem("broken", step, str(error))
            continue
        yield from _file_problems(step, receipt)
        if experiment:
            yield from _version_problems(experiment, step, receipt)


def _file_problems(step: str, receipt: Receipt) -> Iterator[Problem]:
    for name, expected in receipt.outputs.items():
        if not Path(name).exists():
            yield Problem("stale", step, f"{name} is missing.")
        elif file_sha256(Path(name)) != expected:
            yield Problem(
                "broken", step, f"{name} was edited or cut short. Delete it to rebuild it."
            )
    for name, expected in receipt.inputs.items():
        if not Path(name).exists():
            yield Problem("stale", step, f"{name} is missing.")
        elif file_sha256(Path(name)) != expected:
            yield Problem("stale", step, f"{name} has changed since '{step}' read it.")
    for module, expected in receipt.code.items():
        if code_digest(module) != expected:
            yield Problem("behind", step, f"The code of {module}, or code it imports, has changed.")


def _version_problems(experiment: Experiment, step: str, receipt: Receipt) -> Iterator[Problem]:
    name, versions = experiment.name, experiment.versions
    if receipt.registration_sha256 != experiment.registration.sha256:
        yield Problem("stale", step, f"{experiment.registration.files[0]} has changed.")
    elif receipt.freeze != (versions[-1].sha256 if versions else None):
        yield Problem("stale", step, f"{layout.freeze_file(name)} has a new entry.")
    if receipt.history and receipt.history not in {entry.sha256 for entry in read_history(name)}:
        lost = f"{layout.history_file(name)} lacks an entry that these results rest on."
        yield Problem("broken", step, f"{lost} {WAY_OUT}")


def _plan_problems(experiment: Experiment) -> Iterator[Problem]:
    name, versions = experiment.name, experiment.versions
    read_chain(KEPT_FILE, Kept)
    used = {entry.freeze for entry in read_history(name) if entry.freeze}
    if used - {version.sha256 for version in versions}:
        state = "lacks the entry under which" if versions else "is missing, but under it"
        raise IntegrityError(f"{layout.freeze_file(name)} {state} results were made. {WAY_OUT}")
    pins = digests(experiment.known_pins())
    try:
        if versions:
            require_unchanged(versions[-1], experiment.registration, pins)
    except IntegrityError as error:
        yield Problem("broken", "plan", str(error))


def _source_problems(experiment: Experiment) -> Iterator[Problem]:
    if (path := layout.sources_file(experiment.name)).exists():
        recorded = Sources.read(path).pins
        for name, pin in experiment.known_pins().items():
            if name in recorded and recorded[name].digest != pin.digest:
                yield Problem("stale", "sources", f"The content of '{name}' has changed.")
            elif name in recorded and not experiment.sources[name].pin_file.exists():
                yield Problem(
                    "stale", "sources", f"{experiment.sources[name].pin_file} is missing."
                )


def _evidence_problems(name: str, step: str, *, reread: bool) -> Iterator[Problem]:
    if not layout.receipt_file(name, step).exists() or not layout.request_file(name, step).exists():
        return
    request = Request.read(layout.request_file(name, step))
    used = {cell.code for cell in request.cells}
    if used - {code for current in request.code.values() for code in accepted_digests(current)}:
        yield Problem("stale", step, f"{KEPT_FILE} no longer vouches for older evidence.")
    for code in used:
        try:
            if reread and code_file(code).exists():
                CodeCopy.read(code_file(code), way_out=WAY_OUT)
        except IntegrityError as error:
            yield Problem("broken", step, str(error))
    for job in request.jobs:
        path = layout.manifest_file(name, step, job.id)
        try:
            listed = Manifest.read(path).cells if path.exists() else None
        except IntegrityError as error:
            yield Problem("broken", step, str(error))
            continue
        for key in job.keys:
            try:
                yield from _cell_problems(step, key, path, listed, reread=reread)
            except IntegrityError as error:
                yield Problem("broken", step, str(error))


def _cell_problems(
    step: str, key: str, manifest: Path, listed: dict[str, str | None] | None, *, reread: bool
) -> Iterator[Problem]:
    if record := store.find(key):
        store.check(record, reread=reread)
    if listed is None:
        return
    if listed.get(key) is None:
        yield Problem("behind", step, f"{manifest} lists cells that failed.")
    elif record is None:
        yield Problem("stale", step, f"{cell_folder(key)} is missing, or lacks a file.")
    elif record.sha256 != listed[key]:
        raise IntegrityError(
            f"{cell_folder(key)} is not the cell that {manifest} lists. Restore the cell or, if "
            "you had it measured again, delete that manifest."
        )
