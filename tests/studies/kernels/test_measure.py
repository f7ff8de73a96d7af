"""Every fit of a survey against a twin that builds whole matrices, as the method defines them."""

import numpy as np
import pytest
import torch

from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.loading import load_decoder
from claimlock.models.rotary import measure_rotary
from claimlock.models.rotation import StopRotation
from claimlock.models.tap import attach, tapped
from claimlock.studies.kernels.cells import Estimator, Survey
from claimlock.studies.kernels.matrices import moments
from claimlock.studies.kernels.measure import survey_heads
from claimlock.studies.kernels.sequences import survey_sequences

LENGTH, BOUNDARY = 70, 25
#: For each variant, the positions that share a mean.
BLOCKS = {"per_position": 1, "canonical": 1, "bucket_8": 8, "bucket_32": 32, "shared": LENGTH}


def double_centred(logits, estimator):
    if not estimator.double_centring:
        return logits
    rows, columns = logits.mean(2, keepdims=True), logits.mean(1, keepdims=True)
    return logits - rows - columns + logits.mean((1, 2), keepdims=True)


def diagonals(logits):
    return [logits.diagonal(-lag, 1, 2).ravel() for lag in range(1, logits.shape[1])]


def twin(logits, estimator):
    """R², kernel and total of one fit to matrices [sequences, queries, keys]."""
    entries = diagonals(logits)
    kernel = np.array([diagonal.mean() for diagonal in entries])
    if estimator.top_frequencies:
        spectrum = np.fft.rfft(kernel)
        spectrum[1 + np.argsort(-abs(spectrum[1:]))[estimator.top_frequencies :]] = 0
        kernel = np.fft.irfft(spectrum, len(kernel))
    if estimator.remove_mean:
        kernel -= kernel.mean()
    residual = sum(((d - g) ** 2).sum() for d, g in zip(entries, kernel, strict=True))
    total = np.concatenate(entries).var() * sum(map(len, entries))
    return max(0, 1 - residual / total), kernel, total


def taxonomy_twin(logits, content):
    def residual(a, c):
        design = np.stack([np.ones_like(c), c], 1)
        return ((a - design @ np.linalg.lstsq(design, a)[0]) ** 2).sum()

    a, c = diagonals(logits), diagonals(content)
    positional, _, total = twin(logits, Estimator())
    whole = residual(np.concatenate(a), np.concatenate(c))
    return [positional, 1 - whole / total, 1 - sum(map(residual, a, c, strict=True)) / total]


def unrotated(vectors, layer):
    still = vectors.copy()
    for (a, b), speed in zip(layer.rotary_pairs, layer.frequencies, strict=True):
        z = (vectors[..., a] + 1j * vectors[..., b]) * np.exp(-1j * speed * np.arange(LENGTH))
        still[..., a], still[..., b] = z.real, z.imag
    return still


def centred(vectors, size):
    block = np.arange(LENGTH) // size
    return vectors[3:] - np.stack([vectors[:3, block == b].mean((0, 1)) for b in block])


@pytest.mark.parametrize(
    ("architecture", "stop", "estimator"),
    [
        ("llama", False, Estimator()),
        ("llama", False, Estimator(double_centring=True, top_frequencies=8)),
        ("llama", True, Estimator(double_centring=True, remove_mean=True)),
        ("gpt_neox", False, Estimator(top_frequencies=8)),
        ("smollm3", False, Estimator(remove_mean=True)),
        ("gpt2", False, Estimator()),
    ],
)
def test_every_fit_equals_its_twin(tiny_model, architecture, stop, estimator):
    cell = Survey(
        model=Model.model_validate(str(tiny_model(architecture))),
        precision="float32",
        stop_rotation=stop,
        estimator=estimator,
        corpus={"path": "resource:corpora/code.LICENSE"},
        length=LENGTH,
        seed=0,
        sequences=3,
        centring_sequences=3,
        variants=tuple(BLOCKS),
        boundary=BOUNDARY,
        averaged_gram=True,
        taxonomy=True,
    )
    bench = Bench(batch_tokens=2 * LENGTH)
    decoder = load_decoder(cell.model, "float32", bench)
    attach(decoder)
    layers, seen = measure_rotary(decoder), []
    tables = survey_heads(cell, decoder, layers, bench)
    with tapped(*[StopRotation(layers)] * stop, seen.append):
        decoder.net(torch.from_numpy(np.vstack(survey_sequences(cell, decoder.tokenizer))))

    for layer, head in np.ndindex(2, 2):
        heads, here = seen[layer], f"layer == {layer} and head == {head}"
        q, k = (x[:, head].double().numpy() for x in (heads.query, heads.repeated(heads.key)))
        plain = q[3:] @ k[3:].mT * heads.scaling
        logits = double_centred(plain, estimator)
        rows, pooled = tables["rows"].query(here), tables["pooled"].query(here).iloc[0]

        windows = {"r2": np.s_[:], "boundary": np.s_[:BOUNDARY], "interior": np.s_[BOUNDARY:]}
        for column, window in windows.items():
            expected = [twin(one[None, window, window], estimator)[0] for one in logits]
            assert rows[column].tolist() == pytest.approx(expected, abs=1e-5), column
        _, kernels, totals = zip(*(twin(one[None], estimator) for one in logits), strict=True)
        assert rows.total.tolist() == pytest.approx(totals, rel=1e-4)

        pools = {"raw": logits, "gram": logits.mean(0, keepdims=True)}
        for variant, size in BLOCKS.items():
            pools[variant] = double_centred(centred(q, size) @ centred(k, size).mT, estimator)
        for name, matrices in pools.items():
            assert pooled[f"r2_{name}"] == pytest.approx(twin(matrices, estimator)[0], abs=1e-5)
        for name, kernel in {
            "raw": twin(logits, estimator)[1],
            "mean": np.mean(kernels, 0),
        }.items():
            stored = tables[f"kernels_{name}"].query(here).iloc[0]
            assert stored.kernel + stored.level == pytest.approx(kernel, abs=1e-4)

        found = pooled.reindex(["positional", "content", "product"])
        if stop or not layers[layer].rotary_pairs:
            assert found.isna().all()
        else:
            content = unrotated(q[3:], layers[layer]) @ unrotated(k[3:], layers[layer]).mT
            assert found.tolist() == pytest.approx(taxonomy_twin(plain, content), abs=1e-5)


def test_the_taxonomy_tells_position_from_content_from_their_product():
    sizes = torch.randn(2, 8, 1, 80, 1, generator=torch.Generator().manual_seed(0))
    still = sizes * torch.tensor([1.0, 0.0])
    angle = 0.7 * torch.arange(80)
    wave = torch.stack([angle.cos(), angle.sin()], -1).expand(8, 1, 80, 2)
    kinds = {
        (1, 0, 1): (wave, wave),
        (0, 1, 1): (still[0], still[1]),
        (0, 0, 1): (sizes[0] * wave, sizes[1] * wave),
    }
    for expected, rotated in kinds.items():
        found = [r2.item() for r2 in moments(*rotated, *still).r2().values()]
        assert found == pytest.approx(expected, abs=0.02)
