"""The commands behind the workflow's rules."""

import typer

from claimlock.cli.common import open_experiment

app = typer.Typer()


@app.command()
def sources(name: str) -> None:
    from claimlock.pipeline import fetching, steps

    experiment = open_experiment(name)
    fetching.require_available([experiment])
    steps.pin_sources(experiment)


@app.command()
def request(name: str, step: str, shard_token_gb: float = 0) -> None:
    from claimlock import layout
    from claimlock.evidence import store
    from claimlock.evidence.cell import Bench
    from claimlock.evidence.request import Request
    from claimlock.pipeline import measuring, steps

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
    from claimlock.evidence.cell import Bench
    from claimlock.pipeline import gpus, measuring

    bench = Bench(device=device, threads=threads, batch_tokens=batch_tokens or None)
    with gpus.lease(lease_gpus):
        measuring.measure(open_experiment(name), step, job, bench)


@app.command()
def analyze(name: str, step: str) -> None:
    from claimlock.pipeline import steps

    steps.analyze(open_experiment(name), step)


@app.command()
def gate(name: str) -> None:
    from claimlock.pipeline import steps

    steps.adjudicate(open_experiment(name))
