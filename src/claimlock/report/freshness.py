"""Whether the report is up to date. Every run asks, so this imports nothing heavy."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence.code import code_digest
from claimlock.pipeline.audit import Problem
from claimlock.pipeline.calibrating import calibration_file
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.wiring import Wiring
from claimlock.records import Sealed, digest, file_sha256

PAGE = layout.REPORT / "index.html"
CONTENTS = layout.REPORT / "contents.json"
TEMPLATES = Path(__file__).with_name("templates")


class Contents(Sealed):
    """contents.json: what the report was made from, and the hash of each of its files."""

    fingerprint: str | None = None
    files: dict[str, str] = {}

    @classmethod
    def stored(cls) -> Contents:
        try:
            return cls.read(CONTENTS)
        except FileNotFoundError, IntegrityError:
            return cls()


def calibrations(experiments: Sequence[Experiment]) -> list[Path]:
    """The calibration that the report shows, of each study that has a simulator."""
    return [calibration_file(e) for e in experiments if e.study.simulate and any(e.study.effects)]


def fingerprint(experiments: Sequence[Experiment]) -> str:
    """The receipt of a board holds the hash of every result behind it, so it stands for them."""
    files = [layout.receipt_file(e.name, "claims") for e in experiments] + calibrations(experiments)
    files += sorted(TEMPLATES.iterdir())
    modules = ["claimlock.report.build"]
    modules += [module for e in experiments for module in e.modules(e.study.figures)]
    return digest(
        [
            [(e.name, e.registration.sha256) for e in experiments],
            [_sha256(path) for path in files],
            [code_digest(module) for module in modules],
        ]
    )


def is_fresh(experiments: Sequence[Experiment]) -> bool:
    contents = Contents.stored()
    return contents.fingerprint == fingerprint(experiments) and all(
        _sha256(layout.REPORT / name) == sha256 for name, sha256 in contents.files.items()
    )


@cache
def rule_inputs(wiring: Wiring, *names: str, is_main_process: bool) -> list[str]:
    """The calibrations, and a stamp that is renewed, once in a run, if the report is outdated."""
    experiments = [wiring.experiment(name) for name in names]
    if is_main_process and not is_fresh(experiments):
        wiring.renew_stamps("report", [Problem("stale", "report", f"{PAGE} is out of date.")])
    return [*map(str, calibrations(experiments)), wiring.stamp("report", "report")]


def _sha256(path: Path) -> str | None:
    return file_sha256(path) if path.is_file() else None
