"""The cheap rules of the workflow. Each reads files, writes files, and leaves a receipt."""

from collections.abc import Mapping
from typing import Any

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence import store
from claimlock.evidence.findings import Estimate, Findings
from claimlock.evidence.provenance import keep_copy_of_code
from claimlock.evidence.request import Manifest, Request
from claimlock.evidence.sources import sources_in, watching_data
from claimlock.pipeline import history
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.planning import plan_cells, why_skipped
from claimlock.pipeline.receipts import Outputs, receipted, require_one_plan
from claimlock.pipeline.results import Results, Sources, StoredFindings
from claimlock.pipeline.verdicts import stored_board
from claimlock.records import plain, to_json
from claimlock.registration.freeze import require_unchanged

_OWN_DOCUMENTS = ("claims", "history", "sources")


def pin_sources(experiment: Experiment) -> None:
    """Download and hash the models and data, and hold a frozen plan to what it pinned."""
    pins = experiment.pin_sources()
    if experiment.versions:
        require_unchanged(experiment.versions[-1], experiment.registration, digests(pins))
    with receipted(experiment, "sources", inputs=[], code=[]) as outputs:
        outputs.history = history.record_start(experiment)
        outputs.write(layout.sources_file(experiment.name), to_json(Sources(pins=pins)))


def request(experiment: Experiment, name: str, *, shard_bytes: float | None = None) -> None:
    """Say which cells a measuring step needs, and in which jobs."""
    require_one_plan(experiment, name)
    step, sources = experiment.step(name), layout.sources_file(experiment.name)
    results = Results.read(experiment, experiment.before(name))
    with watching_data() as opened:
        if skipped := why_skipped(step, results):
            wanted = Request(skipped=skipped)
        else:
            wanted = plan_cells(step, results, Sources.read(sources).pins, shard_bytes=shard_bytes)
    _prepare_jobs(experiment, name, wanted)

    code = [*experiment.modules(step.function), *wanted.code]
    with receipted(experiment, name, inputs=[sources, *results.files], code=code) as outputs:
        outputs.data |= opened
        outputs.write(layout.request_file(experiment.name, name), to_json(wanted))


def analyze(experiment: Experiment, name: str) -> None:
    """Turn earlier results into estimates, tables and documents."""
    require_one_plan(experiment, name)
    step, sources = experiment.step(name), layout.sources_file(experiment.name)
    results = Results.read(experiment, experiment.before(name))
    basis = results.basis(step, Sources.read(sources).pins)
    code = experiment.modules(step.function)
    with receipted(experiment, name, inputs=[sources, *results.files], code=code) as outputs:
        findings: Findings = experiment.study.function(step.function)(results.inputs(name))
        tables = {}
        for table, rows in findings.tables.items():
            path = layout.table_file(experiment.name, name, table)
            outputs.write(path, rows.to_parquet(index=False))
            tables[table] = outputs.hashes[path.as_posix()]
        _write_documents(experiment, findings.documents, outputs)
        stored = StoredFindings(
            basis=basis,
            estimates={key: Estimate.of(value) for key, value in findings.estimates.items()},
            trivial=findings.measured_trivial,
            documents=plain(findings.documents),
            tables=tables,
        )
        outputs.write(layout.findings_file(experiment.name, name), to_json(stored))


def adjudicate(experiment: Experiment) -> None:
    """Judge every claim, add the verdicts to the history, and write claims.json."""
    require_one_plan(experiment, None)
    results = Results.read(experiment, experiment.steps)
    code = [*experiment.analysis_code(), "claimlock.pipeline.verdicts"]
    with receipted(experiment, "claims", inputs=results.files, code=code) as outputs:
        board = stored_board(results)
        outputs.history = history.record_verdicts(experiment, board)
        board = history.with_earlier_verdicts(board)
        if experiment.study.documents:
            documents = experiment.study.function(experiment.study.documents)
            _write_documents(experiment, documents(results.inputs(None), board), outputs)
        outputs.write(layout.claims_file(experiment.name), to_json(board))


def _prepare_jobs(experiment: Experiment, step: str, wanted: Request) -> None:
    """Check the stored cells, fetch what the others need, and drop manifests that lack any."""
    missing = {}
    for cell in wanted.cells:
        if record := store.find(cell.key):
            store.check(record)
        else:
            missing[cell.key] = cell.cell()
    for source in sources_in(list(missing.values())).values():
        source.fetch()  # here, since compute nodes may be offline
    for module, code in wanted.code.items():
        keep_copy_of_code(module, code)
    for job in wanted.jobs:
        path = layout.manifest_file(experiment.name, step, job.id)
        listed = Manifest.read(path).cells if path.exists() else {}
        if any(sha256 is None or key in missing for key, sha256 in listed.items()):
            path.unlink()


def _write_documents(
    experiment: Experiment, documents: Mapping[str, Any], outputs: Outputs
) -> None:
    for name, content in documents.items():
        if name in _OWN_DOCUMENTS:
            raise InputError(
                f"The study '{experiment.plan.study}' cannot call a document '{name}'."
            )
        path = layout.document_file(experiment.name, name)
        if hasattr(content, "to_csv"):
            outputs.write(path.with_suffix(".csv"), content.to_csv(index=False).encode())
        else:
            outputs.write(path, to_json(content))
