"""The expensive rule: measure the cells of one job that the store lacks."""

import pkgutil
import sys
from collections.abc import Iterable

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import Bench, Cell
from claimlock.evidence.code import module_digests
from claimlock.evidence.provenance import environment, keep_copy_of_code
from claimlock.evidence.request import (
    Manifest,
    Request,
    calls,
    cell_key,
    measure_reference,
    measuring_module,
)
from claimlock.evidence.sources import sources_in
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.progress import Progress
from claimlock.records import digest, to_json, write_whole

_CHANGED = "the measuring code, a model or a data file changed after this job was planned"


def measure(experiment: Experiment, step: str, job_id: str, bench: Bench) -> None:
    """Write each cell as it is done, then the manifest. A cell that fails is listed as missing."""
    request = Request.read(layout.request_file(experiment.name, step))
    job = {job.id: job for job in request.jobs}[job_id]
    wanted = {cell.key: cell for cell in request.cells}
    missing, planned = [], set(job.keys)
    for key in job.keys:
        if record := store.find(key):
            store.check(record)
        else:
            missing.append(wanted[key].cell())

    title = f"{experiment.name} {step} {job_id.rpartition('-')[0]}"
    for cells in calls(missing):
        _measure_cells(cells, planned, bench, epoch=experiment.plan.evidence_epoch, title=title)

    hashes = {key: r.sha256 if (r := store.find(key)) else None for key in sorted(job.keys)}
    manifest = layout.manifest_file(experiment.name, step, job_id)
    write_whole(manifest, to_json(Manifest(cells=hashes).sealed()))


def _measure_cells(
    cells: list[Cell], planned: set[str], bench: Bench, *, epoch: int, title: str
) -> None:
    reference, module = measure_reference(type(cells[0])), measuring_module(type(cells[0]))
    function = pkgutil.resolve_name(reference)
    watch = _Watch(module, cells)
    code, pins = digest(watch.code), watch.pins
    if any(cell_key(cell, pins, code=code, epoch=epoch) not in planned for cell in cells):
        raise IntegrityError(f"{title}: {_CHANGED}. Run again.")
    keep_copy_of_code(module, code)

    progress = Progress(title, [cell.cost for cell in cells])
    for cell, measured in function(cells, bench):
        if watch.saw_a_change():
            raise IntegrityError(f"{title}: {_CHANGED}. Run again.")
        store.put(
            cell_key(cell, pins, code=code, epoch=epoch),
            measured,
            identity={"measure": reference, "epoch": epoch, "cell": cell.identity(pins)},
            code=code,
            provenance=environment() | bench.provenance,
        )
        progress.advance(cell.cost)
    progress.finish()


class _Watch:
    """What a job's keys stand for. An edit during the job would file a cell under a false key."""

    def __init__(self, module: str, cells: Iterable[Cell]) -> None:
        self._sources = sources_in(list(cells))
        self._files = [path for s in self._sources.values() for path in s.local_files().values()]
        self._times = self._change_times()
        self.pins = {name: source.pin().digest for name, source in self._sources.items()}
        self.code = module_digests(module)
        #: Code that is already imported cannot change.
        self._unimported = self.code.keys() - sys.modules.keys()

    def saw_a_change(self) -> bool:
        if imported := {name for name in self._unimported if name in sys.modules}:
            self._unimported -= imported
            if any(module_digests(name).get(name) != self.code[name] for name in imported):
                return True
        if (times := self._change_times()) == self._times:
            return False
        self._times = times
        return any(source.pin().digest != self.pins[name] for name, source in self._sources.items())

    def _change_times(self) -> list[int]:
        return [path.stat().st_ctime_ns for path in self._files if path.exists()]
