"""The commands behind the workflow's rules."""

import typer

from claimlock.cli.common import open_experiment

app = typer.Typer()


@app.command()
def sources(name: str) -> None:
    from claimlock.pipeline import steps

    steps.pin_sources(open_experiment(name))


@app.command()
def request(name: str, step: str, shard_token_gb: float = 0) -> None:
    from claimlock.pipeline import steps

    steps.request(open_experiment(name), step, shard_bytes=shard_token_gb * 1e9)


@app.command()
def measure(
    name: str, step: str, job: str, threads: int = 1, device: str = "auto", batch_tokens: int = 0
) -> None:
    from claimlock.evidence.cell import Bench
    from claimlock.pipeline import measuring

    bench = Bench(device=device, threads=threads, batch_tokens=batch_tokens or None)
    measuring.measure(open_experiment(name), step, job, bench)


@app.command()
def analyze(name: str, step: str) -> None:
    from claimlock.pipeline import steps

    steps.analyze(open_experiment(name), step)


@app.command()
def gate(name: str) -> None:
    from claimlock.pipeline import steps

    steps.adjudicate(open_experiment(name))
