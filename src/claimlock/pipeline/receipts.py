"""Receipts: for each cheap step, the hash of what it read, what it ran and what it wrote."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence.code import code_digest
from claimlock.evidence.sources import watching_data
from claimlock.pipeline.experiment import Experiment
from claimlock.records import Sealed, file_sha256, to_json, write_whole
from claimlock.registration.freeze import require_unchanged


class Receipt(Sealed):
    registration_sha256: str | None
    #: The last entry of the freeze record, and of the history, when the step ran.
    freeze: str | None
    history: str | None
    code: dict[str, str]
    inputs: dict[str, str]
    outputs: dict[str, str]
    #: The data files in the project's folder that the step opened.
    data: tuple[str, ...] = ()


@dataclass
class Outputs:
    """The files that one step writes."""

    hashes: dict[str, str] = field(default_factory=dict)
    #: The last entry of the history, for a step that adds to it.
    history: str | None = None
    #: Data files that the step opened before it began to write.
    data: set[Path] = field(default_factory=set)

    def write(self, path: Path, content: bytes) -> None:
        write_whole(path, content)
        self.hashes[path.as_posix()] = file_sha256(path)


@contextmanager
def receipted(
    owner: Experiment | str, step: str, *, inputs: Iterable[Path], code: Iterable[str]
) -> Iterator[Outputs]:
    """Run a step of an experiment, or of another folder under results/, and record it.

    The old receipt goes first and the new one comes last, so that the files of an interrupted
    step count as out of date, never as tampered with.
    """
    experiment = owner if isinstance(owner, Experiment) else None
    path = layout.receipt_file(owner if isinstance(owner, str) else owner.name, step)
    outdated = list(Receipt.read(path).outputs) if path.exists() else []
    path.unlink(missing_ok=True)
    for file in map(Path, outdated):
        if file.resolve().is_relative_to(path.parents[1].resolve()):
            file.unlink(missing_ok=True)

    read = {file.as_posix(): file_sha256(file) for file in inputs}
    ran = {module: code_digest(module) for module in code}
    outputs = Outputs()
    with watching_data() as fetched:
        yield outputs
    own = (f for f in fetched | outputs.data if not f.is_absolute() and ".." not in f.parts)
    receipt = Receipt(
        registration_sha256=experiment.registration.sha256 if experiment else None,
        freeze=experiment.freeze if experiment else None,
        history=outputs.history,
        code=ran,
        inputs=read,
        outputs=outputs.hashes,
        data=tuple(sorted(file.as_posix() for file in own)),
    )
    write_whole(path, to_json(receipt.sealed()))


def require_one_plan(experiment: Experiment, step: str | None) -> None:
    """Each rule reads the plan anew, so an edit during a run must not reach a later step."""
    if experiment.versions:
        require_unchanged(experiment.versions[-1], experiment.registration, {})
    current = (experiment.registration.sha256, experiment.freeze)
    for earlier in experiment.before(step):
        path = layout.receipt_file(experiment.name, earlier.name)
        receipt = Receipt.read(path) if path.exists() else None
        if receipt is None or (receipt.registration_sha256, receipt.freeze) != current:
            raise IntegrityError(
                f"{experiment.registration.files[0]} was edited, frozen or amended after step "
                f"'{earlier.name}' ran. Run again."
            )
