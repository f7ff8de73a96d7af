"""One archive for reviewers. Unpacked, it is a project that verifies and reruns with no model."""

import shutil
import zipfile
from collections.abc import Iterator, Sequence
from importlib.metadata import distributions
from pathlib import Path

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence import store
from claimlock.evidence.cell import cell_folder
from claimlock.evidence.code import code_files
from claimlock.evidence.kept import KEPT_FILE
from claimlock.evidence.precision import choice_file
from claimlock.evidence.provenance import code_file, environment
from claimlock.pipeline.audit import audit, checked_cells, refuse_if_broken
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.history import history_files
from claimlock.pipeline.receipts import Receipt
from claimlock.pipeline.survey import recorded_survey
from claimlock.records import Scalar, Stored, now, to_json
from claimlock.registration.credentials import refuse_credentials

_README = """\
An export of claimlock {version}. Install that version, and from this folder run:

    claimlock verify    re-hashes every link from plan to claim
    claimlock status    shows the claim board
    claimlock run       repeats the analysis on the stored evidence, with no model

config/prereg holds the plans and freeze records, results/NAME/claims.json the claims,
results/store the evidence, and environment.json the versions of the packages.
If there is a folder studies/, these commands run the Python code in it: read it first.
"""
_PACKED = (".parquet", ".safetensors")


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
        _require_up_to_date(experiment)

    # A plan may extend one that ships with claimlock, which goes in under the project's folder.
    files = {layout.PREREG / file.name: file for e in experiments for file in e.registration.files}
    files |= {path: path for e in experiments for path in _files(e) if path.is_file()}
    for path in files.values():
        if path.suffix == ".py":
            refuse_credentials(path.read_text("utf-8"), path)
    machine, packages = environment(), dict(sorted((d.name, d.version) for d in distributions()))
    written = {
        layout.CONFIG: to_json({"registrations": [experiment.name for experiment in experiments]}),
        Path("environment.json"): to_json(
            Environment(time=now(), machine=machine, packages=packages)
        ),
        Path("README.txt"): _README.format(version=machine.get("claimlock")).encode(),
    }
    archive.parent.mkdir(parents=True, exist_ok=True)
    partial = archive.with_name(f".{archive.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as zipped:
            for member, path in sorted(files.items()):
                with path.open("rb") as source, zipped.open(_entry(member, path), "w") as target:
                    shutil.copyfileobj(source, target)
            for member, content in written.items():
                zipped.writestr(_entry(member), content)
        partial.replace(archive)
    finally:
        partial.unlink(missing_ok=True)
    return len(files) + len(written)


def _require_up_to_date(experiment: Experiment) -> None:
    """Results from older code would ask the reviewer for a model."""
    name, problems = experiment.name, audit(experiment, checked_cells(reread=True))
    refuse_if_broken(problems)
    reason = next((f" {p.message}" for p in problems if p.kind != "incomplete"), "")
    if reason or not layout.claims_file(name).exists():
        raise InputError(f"'{name}' is not up to date.{reason} First run: claimlock run {name}")


def _entry(member: Path, source: Path | None = None) -> zipfile.ZipInfo:
    """Dated 1980: zip stores local time, which in another time zone may lie in the future."""
    entry = zipfile.ZipInfo(member.as_posix())
    entry.compress_type = zipfile.ZIP_STORED if member.suffix in _PACKED else zipfile.ZIP_DEFLATED
    entry.external_attr = 0o100644 << 16
    entry.file_size = source.stat().st_size if source else 0
    return entry


def _files(experiment: Experiment) -> Iterator[Path]:
    name = experiment.name
    yield from (layout.freeze_file(name), *history_files(name), KEPT_FILE)
    yield from (choice_file(pin.digest) for pin in experiment.known_pins().values())
    yield from (source.pin_file for source in experiment.sources.values())
    yield from (layout.OWN_STUDIES / experiment.plan.study).rglob("*.py")
    for step in ("sources", *(step.name for step in experiment.steps), "claims"):
        yield (path := layout.receipt_file(name, step))
        receipt = Receipt.read(path)
        yield from map(Path, (*receipt.outputs, *receipt.data))
        for module in receipt.code:
            yield from (file for file in code_files(module).values() if not file.is_absolute())
    for item in recorded_survey(experiment):
        yield from item.evidence.manifests
        yield from map(code_file, {cell.code for cell in item.evidence.request.cells})
        for record in filter(None, map(store.find, item.evidence.hashes)):
            yield from (cell_folder(record.key) / file for file in ("cell.json", *record.files))
