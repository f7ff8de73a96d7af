"""Receipts: for each cheap step, the hash of what it read, what it ran and what it wrote."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from claimlock import layout
from claimlock.evidence.code import code_digest
from claimlock.pipeline.experiment import Experiment
from claimlock.records import Sealed, file_sha256, to_json, write_whole


class Receipt(Sealed):
    registration_sha256: str | None
    #: The last entry of the freeze record, and of the history, when the step ran.
    freeze: str | None
    history: str | None
    code: dict[str, str]
    inputs: dict[str, str]
    outputs: dict[str, str]


@dataclass
class Outputs:
    """The files that one step writes."""

    hashes: dict[str, str] = field(default_factory=dict)
    #: The last entry of the history, for a step that adds to it.
    history: str | None = None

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
    yield outputs
    receipt = Receipt(
        registration_sha256=experiment.registration.sha256 if experiment else None,
        freeze=experiment.versions[-1].sha256 if experiment and experiment.versions else None,
        history=outputs.history,
        code=ran,
        inputs=read,
        outputs=outputs.hashes,
    )
    write_whole(path, to_json(receipt.sealed()))
