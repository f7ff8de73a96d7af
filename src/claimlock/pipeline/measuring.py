"""The expensive rule: measure the cells of one job that the store lacks."""

import pkgutil
from collections import defaultdict

from claimlock import layout
from claimlock.errors import IntegrityError
from claimlock.evidence import store
from claimlock.evidence.cell import Bench, Cell
from claimlock.evidence.code import code_digest
from claimlock.evidence.provenance import environment, keep_copy_of_code
from claimlock.evidence.request import Manifest, Request, cell_key, measure_reference
from claimlock.evidence.sources import sources_in
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.progress import Progress
from claimlock.records import to_json, write_whole


def measure(experiment: Experiment, step: str, job_id: str, bench: Bench) -> None:
    """Write each cell as it is done, then the manifest. A cell that fails is listed as missing."""
    request = Request.read(layout.request_file(experiment.name, step))
    job = {job.id: job for job in request.jobs}[job_id]
    wanted = {cell.key: cell for cell in request.cells}
    missing: dict[str, dict[str, Cell]] = defaultdict(dict)
    for key in job.keys:
        if record := store.find(key):
            store.check(record)
        else:
            cell = wanted[key].cell()
            missing[measure_reference(type(cell))][key] = cell

    title = f"{experiment.name} {step} {job_id.rpartition('-')[0]}"
    for reference, cells in missing.items():
        _measure_cells(reference, cells, bench, epoch=experiment.plan.evidence_epoch, title=title)

    hashes = {key: r.sha256 if (r := store.find(key)) else None for key in sorted(job.keys)}
    manifest = layout.manifest_file(experiment.name, step, job_id)
    write_whole(manifest, to_json(Manifest(cells=hashes).sealed()))


def _measure_cells(
    reference: str, cells: dict[str, Cell], bench: Bench, *, epoch: int, title: str
) -> None:
    module = reference.partition(":")[0]
    function = pkgutil.resolve_name(reference)
    code = code_digest(module)
    pins = {name: s.pin().digest for name, s in sources_in(list(cells.values())).items()}
    if any(cell_key(cell, pins, code=code, epoch=epoch) != key for key, cell in cells.items()):
        raise IntegrityError(
            f"{title}: the measuring code, a model or a data file changed after this job was "
            "planned. Run again."
        )
    keep_copy_of_code(module, code)

    progress = Progress(title, [cell.cost for cell in cells.values()])
    for cell, measured in function(list(cells.values()), bench):
        store.put(
            cell_key(cell, pins, code=code, epoch=epoch),
            measured,
            identity={"measure": reference, "epoch": epoch, "cell": cell.identity(pins)},
            code=code,
            provenance=environment() | bench.provenance,
        )
        progress.advance(cell.cost)
    progress.finish()
