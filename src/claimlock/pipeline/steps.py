"""The cheap rules of the workflow. Each reads files, writes files, and leaves a receipt."""

from pathlib import Path

from claimlock import layout
from claimlock.evidence import store
from claimlock.evidence.findings import Estimate, Findings
from claimlock.evidence.request import Manifest, Request
from claimlock.evidence.sources import sources_in
from claimlock.pipeline import history
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.planning import plan_cells, why_skipped
from claimlock.pipeline.receipts import receipted
from claimlock.pipeline.results import Results, Sources, StoredFindings
from claimlock.pipeline.verdicts import stored_board
from claimlock.records import plain, to_json
from claimlock.registration.freeze import require_unchanged


def pin_sources(experiment: Experiment) -> None:
    """Download and hash the models and data, and hold a frozen plan to what it pinned."""
    with receipted(experiment, "sources", inputs=[], code=[]) as outputs:
        pins = experiment.pin_sources()
        if experiment.versions:
            require_unchanged(experiment.versions[-1], experiment.registration, digests(pins))
        outputs.history = history.record_start(experiment)
        outputs.write(layout.sources_file(experiment.name), to_json(Sources(pins=pins)))


def request(experiment: Experiment, name: str, *, shard_bytes: float | None = None) -> None:
    """Say which cells a measuring step needs, and in which jobs."""
    step, sources = experiment.step(name), layout.sources_file(experiment.name)
    results = Results.read(experiment, experiment.before(name))
    if skipped := why_skipped(step, results):
        wanted = Request(skipped=skipped)
    else:
        wanted = plan_cells(step, results, Sources.read(sources).pins, shard_bytes=shard_bytes)

    # Compute nodes may be offline, so whatever the missing cells need is fetched here.
    missing = {cell.key: cell.cell() for cell in wanted.cells if store.find(cell.key) is None}
    for source in sources_in(list(missing.values())).values():
        source.fetch()
    for job in wanted.jobs:
        manifest = layout.manifest_file(experiment.name, name, job.id)
        if manifest.exists() and _is_outdated(manifest, set(missing)):
            manifest.unlink()

    code = [*experiment.modules(step.function), *wanted.code]
    with receipted(experiment, name, inputs=[sources, *results.files], code=code) as outputs:
        outputs.write(layout.request_file(experiment.name, name), to_json(wanted))


def analyze(experiment: Experiment, name: str) -> None:
    """Turn earlier results into estimates, tables and documents."""
    step = experiment.step(name)
    results = Results.read(experiment, experiment.before(name))
    code = experiment.modules(step.function)
    with receipted(experiment, name, inputs=results.files, code=code) as outputs:
        findings: Findings = experiment.study.function(step.function)(results.inputs(name))
        tables = {}
        for table, rows in findings.tables.items():
            path = layout.table_file(experiment.name, name, table)
            outputs.write(path, rows.to_parquet(index=False))
            tables[table] = outputs.hashes[path.as_posix()]
        for document, content in findings.documents.items():
            outputs.write(layout.document_file(experiment.name, document), to_json(content))
        stored = StoredFindings(
            estimates={key: Estimate.of(value) for key, value in findings.estimates.items()},
            trivial=findings.trivial,
            documents=plain(findings.documents),
            tables=tables,
        )
        outputs.write(layout.findings_file(experiment.name, name), to_json(stored))


def adjudicate(experiment: Experiment) -> None:
    """Judge every claim, add the verdicts to the history, and write claims.json."""
    results = Results.read(experiment, experiment.steps)
    code = [*experiment.analysis_code(), "claimlock.pipeline.verdicts"]
    with receipted(experiment, "claims", inputs=results.files, code=code) as outputs:
        board = stored_board(results)
        outputs.history = history.record_verdicts(experiment, board)
        board = history.with_earlier_verdicts(board)
        if experiment.study.documents:
            documents = experiment.study.function(experiment.study.documents)
            for document, content in documents(results.inputs(None), board).items():
                outputs.write(layout.document_file(experiment.name, document), to_json(content))
        outputs.write(layout.claims_file(experiment.name), to_json(board))


def _is_outdated(manifest: Path, missing: set[str]) -> bool:
    return any(h is None or key in missing for key, h in Manifest.read(manifest).cells.items())
