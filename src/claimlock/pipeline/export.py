"""One archive for reviewers. Unpacked, it is a project that verifies and reruns with no model."""

import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib.metadata import distributions
from pathlib import Path

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence.cell import cell_folder
from claimlock.evidence.kept import KEPT_FILE
from claimlock.evidence.precision import choice_file
from claimlock.evidence.provenance import code_file, environment
from claimlock.pipeline.audit import audit, refuse_if_broken
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.receipts import Receipt
from claimlock.pipeline.survey import recorded_survey
from claimlock.records import Scalar, Stored, now, to_json


class Environment(Stored):
    """environment.json. It holds no variable, path or URL, so no token can be in it."""

    time: str
    machine: dict[str, Scalar]
    packages: dict[str, str]


def export(experiments: Sequence[Experiment], archive: Path) -> int:
    """Write the archive, and return the number of files in it."""
    if archive.exists():
        raise InputError(f"{archive} exists. Delete it, or choose another name with --output.")
    for experiment in experiments:
        problems = audit(experiment, reread=True)
        refuse_if_broken(problems)
        stale = next((problem.message for problem in problems if problem.kind == "stale"), "")
        if stale or not layout.claims_file(experiment.name).exists():
            name = experiment.name
            raise InputError(f"'{name}' is not up to date. {stale} First run: claimlock run {name}")

    # A plan may extend one that ships with claimlock, which goes in under the project's folder.
    files = {layout.PREREG / file.name: file for e in experiments for file in e.registration.files}
    files |= {path: path for e in experiments for path in _files(e) if path.is_file()}
    packages = {d.name: d.version for d in distributions(path=sys.path)}
    written = {
        layout.CONFIG: to_json({"registrations": [experiment.name for experiment in experiments]}),
        Path("environment.json"): to_json(
            Environment(time=now(), machine=environment(), packages=dict(sorted(packages.items())))
        ),
    }
    archive.parent.mkdir(parents=True, exist_ok=True)
    partial = archive.with_name(f".{archive.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for member, path in sorted(files.items()):
                zipped.write(path, member)
            for member, content in written.items():
                zipped.writestr(member.as_posix(), content)
        partial.replace(archive)
    finally:
        partial.unlink(missing_ok=True)
    return len(files) + len(written)


def _files(experiment: Experiment) -> Iterator[Path]:
    name = experiment.name
    yield from (layout.freeze_file(name), layout.history_file(name), KEPT_FILE)
    yield from (choice_file(pin.digest) for pin in experiment.known_pins().values())
    yield from (source.pin_file for source in experiment.sources.values())
    yield from (layout.OWN_STUDIES / experiment.plan.study).rglob("*.py")
    for receipt in layout.receipt_file(name, "any").parent.glob("*.json"):
        yield receipt
        yield from map(Path, Receipt.read(receipt).outputs)
    for item in recorded_survey(experiment):
        yield from item.evidence.manifests
        yield from map(code_file, {cell.code for cell in item.evidence.request.cells})
        for key in item.evidence.hashes:
            yield from cell_folder(key).iterdir()
