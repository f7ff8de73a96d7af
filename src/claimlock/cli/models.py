"""Looking inside a model."""

from itertools import groupby
from typing import Annotated

import typer

from claimlock.cli.common import AsJson, print_json
lazy from claimlock.evidence.cell import Bench
lazy from claimlock.evidence.sources import Model
lazy from claimlock.models.loading import load_decoder
lazy from claimlock.models.rotary import measure_rotary
lazy from claimlock.models.tap import attach
lazy from claimlock.report.terminal import print_table

app = typer.Typer()

ModelName = Annotated[str, typer.Argument(help="A hub name or a folder.")]


@app.command()
def inspect(model: ModelName, as_json: AsJson = False) -> None:
    """Measure a model's rotary pairs and frequencies, layer by layer."""
    source = Model.model_validate(model)
    source.fetch()

    decoder = load_decoder(source, "float32", Bench.whole_machine())
    attach(decoder)
    layers = measure_rotary(decoder)
    if as_json:
        return print_json({"model": model, "layers": layers})

    def describe(index: int) -> tuple[str, ...]:
        pairs, speeds = layers[index].rotary_pairs, layers[index].frequencies
        ends = (f"{pairs[i]} at {speeds[i]:.3g}" for i in (0, -1)) if pairs else ("-", "-")
        return str(len(pairs)), *ends

    runs = [(row, list(indices)) for row, indices in groupby(range(len(layers)), describe)]
    print_table(
        ("layers", "rotary pairs", "fastest (radians a position)", "slowest"),
        ((f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]), *row) for row, run in runs),
    )
