"""The commands behind the workflow's rules."""

import typer

from claimlock.cli.common import open_experiment
lazy from claimlock import layout
lazy from claimlock.evidence import store
lazy from claimlock.evidence.cell import Bench
lazy from claimlock.evidence.request import Request
lazy from claimlock.pipeline import fetching, gpus, measuring, steps

app = typer.Typer()


@app.command()
def sources(name: str) -> None:
    experiment = open_experiment(name)
    fetching.require_available([experiment])
    steps.pin_sources(experiment)


@app.command()
def request(name: str, step: str, shard_token_gb: float = 0) -> None:
    experiment = open_experiment(name)
    steps.request(experiment, step, shard_bytes=shard_token_gb * 1e9)
    # A job with nothing to measure gets its manifest here, and never waits in a cluster's queue.
    for job in Request.read(layout.request_file(name, step)).jobs:
        if not layout.manifest_file(name, step, job.id).exists() and all(map(store.find, job.keys)):
            measuring.measure(experiment, step, job.id, Bench())


@app.command()
def measure(
    name: str,
    step: str,
    job: str,
    threads: int = 1,
    device: str = "auto",
    batch_tokens: int = 0,
    lease_gpus: int = 0,
) -> None:
    bench = Bench(device=device, threads=threads, batch_tokens=batch_tokens or None)
    with gpus.lease(lease_gpus):
        measuring.measure(open_experiment(name), step, job, bench)


@app.command()
def analyze(name: str, step: str) -> None:
    steps.analyze(open_experiment(name), step)


@app.command()
def gate(name: str) -> None:
    steps.adjudicate(open_experiment(name))
