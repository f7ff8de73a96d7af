"""What the Snakefile asks of claimlock while it builds its graph of jobs.

Snakemake compares modification times, which copying and touching upset, and which miss imported
code. So each cheap rule also takes a stamp as input, and the stamp is renewed exactly when the
audit finds the rule's result out of date by content.
"""

import fcntl
import logging
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from claimlock import layout
from claimlock.errors import ClaimlockError, InputError
from claimlock.evidence.request import Request
from claimlock.evidence.sources import Model
from claimlock.pipeline.audit import Problem, audit, checked_cells, refuse_if_broken
from claimlock.pipeline.experiment import Experiment
from claimlock.study import Measure, Study


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with one message, in place of a traceback."""
    try:
        yield
    except ClaimlockError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


def is_news(record: logging.LogRecord) -> bool:
    """A filter for Snakemake's log, whose `--quiet` cannot drop these lines and keep the errors."""
    chatter = (
        "Select jobs to",
        "Execute ",
        "DAG of jobs will be",
        "Updating checkpoint",
        "Touching",
    )
    return not str(record.msg).startswith(chatter)


class Wiring:
    def __init__(self, find_study: Callable[[str], Study], *, is_main_process: bool) -> None:
        self._find_study, self._is_main = find_study, is_main_process
        self._experiments: dict[str, Experiment] = {}
        self._requests: dict[tuple[Path, int], Request] = {}
        self._outdated: set[str] = set()
        self._cells = checked_cells()
        self._started = time.time()
        self._lock: IO[str] | None = None

    def experiment(self, name: str) -> Experiment:
        """A registration that is valid, whose results are untouched, and whose stamps are set."""
        if name not in self._experiments:
            with plain_errors():
                experiment = Experiment.open(name, self._find_study)
                if self._is_main:
                    problems = audit(experiment, self._cells)
                    self.renew_stamps(name, _with_readers(experiment, problems))
                    (layout.STATE / name / "turn").unlink(missing_ok=True)
            # All at once: Snakemake lists a folder one time, and misses what is added later.
            for step in ("sources", *(step.name for step in experiment.steps), "claims"):
                self.stamp(name, step)
            self._experiments[name] = experiment
        return self._experiments[name]

    @property
    def opened(self) -> list[str]:
        return list(self._experiments)

    def renew_stamps(self, folder: str, problems: Iterable[Problem]) -> None:
        problems = list(problems)
        with plain_errors():
            self._take_lock()
            refuse_if_broken(problems)
        if problems:
            self._outdated.add(folder)
        for step in {problem.step for problem in problems}:
            Path(self.stamp(folder, step)).write_text(uuid.uuid4().hex)

    def stamp(self, folder: str, step: str) -> str:
        path = layout.STATE / folder / step
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(uuid.uuid4().hex)
        return str(path)

    def plan_inputs(self, name: str, step: str) -> list[str]:
        """The registration's files, and the step's stamp."""
        return [*map(str, self.experiment(name).registration.files), self.stamp(name, step)]

    def earlier_outputs(
        self, name: str, step: str | None, await_request: Callable[..., object]
    ) -> list[str]:
        """The findings and manifests that a step reads. With None, those of every step."""
        files = []
        for earlier in self.experiment(name).before(step):
            if isinstance(earlier, Measure):
                await_request(name=name, step=earlier.name)
                jobs = self.request(name, earlier.name).jobs
                files.append(layout.request_file(name, earlier.name))
                files += [layout.manifest_file(name, earlier.name, job.id) for job in jobs]
            else:
                files.append(layout.findings_file(name, earlier.name))
        return [str(file) for file in files]

    def waits_for(self, name: str) -> list[str]:
        """The unfinished registrations in this run that `name` extends and may share cells with.

        Snakemake asks only behind a checkpoint, and by then it has opened every target.
        """
        child = self.experiment(name)
        parents = (self._experiments.get(file.stem) for file in child.registration.files[1:])
        return [p.name for p in parents if p and self._unfinished(p.name) and _overlap(child, p)]

    def under_way(self) -> list[str]:
        """The registrations in this run that have work left, and wait for no other."""
        return [name for name in self.opened if self._unfinished(name) and not self.waits_for(name)]

    def last_words(self) -> Iterator[str]:
        """How the log of each measuring job ends that began and left no manifest."""
        for name, experiment in self._experiments.items():
            for step in (step.name for step in experiment.steps if isinstance(step, Measure)):
                for job in self.request(name, step).jobs:
                    log = Path("logs", name, step, f"{job.id}.log")
                    if log.exists() and not layout.manifest_file(name, step, job.id).exists():
                        lines = log.read_text(errors="replace").splitlines()
                        yield f"{log} ends: {lines[-1] if lines else '(nothing)'}"

    def _unfinished(self, name: str) -> bool:
        try:
            judged = layout.claims_file(name).stat().st_mtime
        except FileNotFoundError:
            return True
        return name in self._outdated and judged < self._started

    def request(self, name: str, step: str) -> Request:
        path = layout.request_file(name, step)
        if not path.exists():
            return Request()
        if (version := (path, path.stat().st_mtime_ns)) not in self._requests:
            self._requests[version] = Request.read(path)
        return self._requests[version]

    def _take_lock(self) -> None:
        """Snakemake's own lock outlives a `kill -9`; the kernel releases this one."""
        if self._lock is None:
            layout.STATE.mkdir(parents=True, exist_ok=True)
            self._lock = (layout.STATE / ".lock").open("w")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError("Another run is using this folder. Wait for it to end.") from error
            except OSError:
                pass  # some cluster file systems have no locks; cells are written atomically anyway


def _with_readers(experiment: Experiment, problems: list[Problem]) -> Iterator[Problem]:
    """A measuring step's problem is also one of each step that reads its manifests.

    Its request may come out the same, and Snakemake makes a missing manifest only for a job that
    has to run.
    """
    yield from problems
    faults = {problem.step: problem for problem in problems}
    for reader in (*(step.name for step in experiment.steps), None):
        for earlier in experiment.before(reader):
            if isinstance(earlier, Measure) and earlier.name in faults:
                yield replace(faults[earlier.name], step=reader or "claims")


def _overlap(child: Experiment, parent: Experiment) -> bool:
    """Registrations on different models share no cell."""
    models = {name for name, source in child.sources.items() if isinstance(source, Model)}
    return not models or not models.isdisjoint(parent.sources)
