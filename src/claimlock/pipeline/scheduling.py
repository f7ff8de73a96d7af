"""The threads, resources and priority of each measuring job, as the workflow asks for them."""

from claimlock import layout
from claimlock.evidence.cell import cell_folder
from claimlock.pipeline.machine import Machine, Needs
from claimlock.pipeline.wiring import Wiring
from claimlock.pipeline.workload import Workload, workloads
from claimlock.study import Measure

#: A job with this much of its step's work ends sooner on all the cores than beside the others.
_LIONS_SHARE = 0.75


class Scheduling:
    def __init__(self, wiring: Wiring, machine: Machine) -> None:
        self._wiring, self.machine = wiring, machine
        self._pending: dict[object, dict[str, Workload]] = {}

    def threads(self, name: str, step: str, job: str, *, cores: int) -> int:
        """One-core jobs side by side beat one job on many cores, so the cores are shared out."""
        if not (work := self._workloads(name, step, job).get(job)):
            return 1
        if self.machine.is_cluster:
            threads = self.machine.cluster_threads(work)
        else:
            peers = self._workloads(name, step, job).values()
            share = _weight(work) / (sum(map(_weight, peers)) or 1)
            cores //= max(1, len(self._wiring.under_way()))
            threads = cores if share >= _LIONS_SHARE else int(cores * share)
            if gpus := self.machine.gpus_for(work):
                threads = min(threads, 2 * gpus)
        measure = self._wiring.experiment(name).step(step)
        limit = measure.max_threads if isinstance(measure, Measure) else None
        return max(1, min(threads, limit or threads))

    def needs(self, name: str, step: str, job: str, threads: int, attempt: int) -> Needs:
        work = self._workloads(name, step, job).get(job, Workload())
        return self.machine.needs(work, threads=threads, attempt=attempt)

    def priority(self, name: str, step: str, job: str) -> int:
        """Long jobs start first, so that short ones fill the gaps."""
        found = (j for j in self._wiring.request(name, step).jobs if j.id == job)
        return next((int(j.cost * max(j.source_bytes, 1)).bit_length() for j in found), 0)

    def _workloads(self, name: str, step: str, job: str) -> dict[str, Workload]:
        """What each job of a step has left to measure. Nothing is read for a finished job."""
        if layout.manifest_file(name, step, job).exists():
            return {}
        request = self._wiring.request(name, step)
        # Read again once another registration has ended, since it may have measured shared cells.
        version = (name, step, *(job.id for job in request.jobs), *self._wiring.under_way())
        if version not in self._pending:
            stored = {cell.key for cell in request.cells if cell_folder(cell.key).exists()}
            found = zip(request.jobs, workloads(request, stored), strict=True)
            self._pending[version] = {job.id: work for job, work in found}
        return self._pending[version]


def _weight(work: Workload) -> float:
    return work.flop or work.tokens
