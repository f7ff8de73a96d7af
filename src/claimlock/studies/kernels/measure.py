"""Every fit to every head, from one pass over the centring set and one over the evaluation set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.centring import Means, centre, position_means
from claimlock.models.kernels import LagStatistics, lag_statistics
from claimlock.models.loading import Decoder, load_decoder
from claimlock.models.rotary import RotaryLayer, measure_rotary
from claimlock.models.rotation import StopRotation, rotate
from claimlock.models.scan import scan
from claimlock.models.tap import Heads, attach

from .cells import Survey
from .estimators import fit, prepared
from .matrices import Moments, matrix_statistics, moments, summed_logits
from .sequences import survey_sequences


@dataclass(frozen=True)
class Tally:
    """What one layer has shown over some sequences."""

    #: Track A, by column: [sequences, heads]
    fits: dict[str, Tensor]
    #: The sum of the sequences' kernels: [heads, lags]
    kernels: Tensor
    #: Track B, by variant.
    pooled: dict[str, LagStatistics]
    gram: Tensor | None
    moments: Moments | None
    scaling: float

    def merge(self, other: Tally) -> Tally:
        return Tally(
            {name: torch.cat([values, other.fits[name]]) for name, values in self.fits.items()},
            self.kernels + other.kernels,
            {name: pooled + other.pooled[name] for name, pooled in self.pooled.items()},
            None if self.gram is None or other.gram is None else self.gram.add_(other.gram),
            self.moments and other.moments and self.moments + other.moments,
            self.scaling,
        )


def survey(cells: list[Survey], bench: Bench) -> Iterator[tuple[Survey, Measured]]:
    decoder = load_decoder(cells[0].model, cells[0].precision, bench)
    attach(decoder)
    layers = measure_rotary(decoder)
    for cell in cells:
        yield cell, survey_heads(cell, decoder, layers, bench)


@torch.inference_mode()
def survey_heads(
    cell: Survey, decoder: Decoder, layers: Sequence[RotaryLayer], bench: Bench
) -> dict[str, pd.DataFrame]:
    centring, evaluation = survey_sequences(cell, decoder.tokenizer)
    taps = [StopRotation(layers)] if cell.stop_rotation else []
    in_effect = [RotaryLayer() if cell.stop_rotation else layer for layer in layers]
    means = position_means(decoder, centring, bench=bench, taps=taps) if cell.variants else []

    def read(heads: Heads) -> Tally:
        return _tally(cell, heads, in_effect[heads.layer], means[heads.layer] if means else None)

    tallies = scan(decoder, evaluation, read, Tally.merge, bench=bench, taps=taps)
    by_layer = [_tables(cell, tally, layer) for layer, tally in enumerate(tallies)]
    tables = {name: pd.concat([t[name] for t in by_layer]) for name in by_layer[0]}
    speeds = [(index, speed) for index, layer in enumerate(layers) for speed in layer.frequencies]
    return tables | ({"rotary": pd.DataFrame(speeds, columns=["layer", "speed"])} if speeds else {})


def _tally(cell: Survey, heads: Heads, layer: RotaryLayer, means: Means | None) -> Tally:
    estimator = cell.estimator
    query, key = prepared(heads.query, estimator), prepared(heads.key, estimator)
    raw = lag_statistics(query, key)
    whole = fit(raw, estimator)
    fits = {"r2": whole.r2, "residual": whole.residual, "total": whole.total}
    windows = {"boundary": slice(cell.boundary), "interior": slice(cell.boundary, None)}
    for name, window in windows.items():
        fits[name] = fit(lag_statistics(query[:, :, window], key[:, :, window]), estimator).r2

    pooled = {"raw": raw.pooled()}
    if means:
        for variant in cell.variants:
            pooled[variant] = lag_statistics(
                prepared(centre(heads.query, means.query, variant, layer), estimator),
                prepared(centre(heads.key, means.key, variant, layer), estimator),
            ).pooled()

    gram = summed_logits(query, heads.repeated(key)) if cell.averaged_gram else None
    taxonomy = None
    if cell.taxonomy and layer.rotary_pairs:
        rotated = (heads.query.float(), heads.repeated(heads.key).float())
        taxonomy = moments(*rotated, *(rotate(x, layer, direction=-1) for x in rotated))
    return Tally(fits, whole.kernel.sum(0), pooled, gram, taxonomy, heads.scaling)


def _tables(cell: Survey, tally: Tally, layer: int) -> dict[str, pd.DataFrame]:
    """Logits and kernels take the model's own scaling, usually 1/√dims."""
    sequence, head = np.indices(tally.fits["r2"].shape)
    rows = {name: values.cpu().numpy().ravel() for name, values in tally.fits.items()}
    rows |= {name: rows[name] * tally.scaling**2 for name in ("residual", "total")}
    tables = {"rows": {"head": head.ravel(), "sequence": sequence.ravel(), **rows}}

    fits = {variant: fit(pooled, cell.estimator) for variant, pooled in tally.pooled.items()}
    r2 = {f"r2_{variant}": pooled.r2[0] for variant, pooled in fits.items()}
    if tally.gram is not None:
        r2["r2_gram"] = fit(matrix_statistics(tally.gram / cell.sequences), cell.estimator).r2[0]
    if tally.moments:
        r2 |= tally.moments.r2()
    tables["pooled"] = {"head": head[0], **{name: x.cpu().numpy() for name, x in r2.items()}}

    frames = {name: pd.DataFrame({"layer": layer, **columns}) for name, columns in tables.items()}
    kernels = {variant: pooled.kernel[0] for variant, pooled in fits.items()}
    for name, kernel in (kernels | {"mean": tally.kernels / cell.sequences}).items():
        # The level is kept apart, as float32 would lose a small kernel on a large one.
        level = kernel.mean(-1, keepdim=True)
        shape = ((kernel - level) * tally.scaling).float().cpu().numpy()
        columns = {"level": (level[:, 0] * tally.scaling).cpu().numpy(), "kernel": list(shape)}
        frames[f"kernels_{name}"] = pd.DataFrame({"layer": layer, "head": head[0], **columns})
    return frames
