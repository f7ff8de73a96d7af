"""What the Snakefile asks of claimlock while it builds its graph of jobs.

Snakemake compares modification times, which copying and touching upset, and which miss imported
code. So each cheap rule also takes a stamp as input, and the stamp is renewed exactly when the
audit finds the rule's result out of date by content.
"""

import fcntl
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from claimlock import layout
from claimlock.errors import ClaimlockError, InputError
from claimlock.evidence.request import Job, Request
from claimlock.pipeline.audit import Problem, audit, refuse_if_broken
from claimlock.pipeline.experiment import Experiment
from claimlock.study import Measure, Study

STAMPS = Path(".snakemake/claimlock")


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with one message, in place of a traceback."""
    try:
        yield
    except ClaimlockError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


class Wiring:
    def __init__(self, find_study: Callable[[str], Study], *, is_main_process: bool) -> None:
        self._find_study, self._is_main = find_study, is_main_process
        self._experiments: dict[str, Experiment] = {}
        self._requests: dict[tuple[Path, int], Request] = {}
        self._lock: IO[str] | None = None

    def experiment(self, name: str) -> Experiment:
        """A registration that is valid, whose results are untouched, and whose stamps are set."""
        if name not in self._experiments:
            with plain_errors():
                experiment = Experiment.open(name, self._find_study)
                if self._is_main:
                    self.renew_stamps(name, audit(experiment))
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
        for step in {problem.step for problem in problems}:
            Path(self.stamp(folder, step)).write_text(uuid.uuid4().hex)

    def stamp(self, folder: str, step: str) -> str:
        path = STAMPS / folder / step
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
                jobs = self._request(name, earlier.name).jobs
                files.append(layout.request_file(name, earlier.name))
                files += [layout.manifest_file(name, earlier.name, job.id) for job in jobs]
            else:
                files.append(layout.findings_file(name, earlier.name))
        return [str(file) for file in files]

    def job(self, name: str, step: str, job_id: str) -> Job | None:
        return next((job for job in self._request(name, step).jobs if job.id == job_id), None)

    def threads(self, name: str, step: str, cores: int) -> int:
        """A job's share of the cores: one-core jobs side by side beat one job on many cores."""
        measure = self.experiment(name).step(step)
        limit = measure.max_threads if isinstance(measure, Measure) else None
        return max(1, min(cores // max(1, len(self._request(name, step).jobs)), limit or cores))

    def priority(self, name: str, step: str, job_id: str) -> int:
        """Long jobs start first, so that short ones fill the gaps."""
        job = self.job(name, step, job_id)
        return int(job.cost * max(job.source_bytes, 1)).bit_length() if job else 0

    def _request(self, name: str, step: str) -> Request:
        path = layout.request_file(name, step)
        if not path.exists():
            return Request()
        if (version := (path, path.stat().st_mtime_ns)) not in self._requests:
            self._requests[version] = Request.read(path)
        return self._requests[version]

    def _take_lock(self) -> None:
        """Snakemake's own lock outlives a `kill -9`; the kernel releases this one."""
        if self._lock is None:
            STAMPS.mkdir(parents=True, exist_ok=True)
            self._lock = (STAMPS / ".lock").open("w")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError("Another run is using this folder. Wait for it to end.") from error
            except OSError:
                pass  # some cluster file systems have no locks; cells are written atomically anyway
