"""Measuring each token's loss on a corpus, and at baseline how locally it attends."""

from collections.abc import Iterator
from functools import lru_cache, partial

import pandas as pd
import torch
from torch import Tensor

from claimlock.evidence.cell import Bench, Measured
from claimlock.models.batching import in_batches
from claimlock.models.scoring import vocabulary_logits
from claimlock.models.tap import Heads, tapped
from claimlock.tasks.corpora import corpus_sequences

from ..cells import TextCell
from .interventions import Variant, variants
from .subject import Subject


def measure(cells: list[TextCell], bench: Bench) -> Iterator[tuple[TextCell, Measured]]:
    """A row a sequence. Its columns are lists, with a value for each token that predicts one."""
    subject = Subject.of(cells[0], bench)
    sample = lru_cache(1)(partial(corpus_sequences, tokenizer=subject.decoder.tokenizer))
    for cell in cells:
        ids = sample(cell.corpus, length=cell.length, count=cell.sequences, seed=cell.seed)
        tokens = torch.from_numpy(ids)
        tables = [
            _score(subject, cell, tokens, v, bench) for v in variants(subject, cell, tokens[0])
        ]
        yield cell, {"rows": pd.concat(tables, ignore_index=True)}


def recent_attention(weights: Tensor, window: int) -> Tensor:
    """[batch, tokens]: the attention on the last `window` keys, self included, over all heads."""
    return weights.mean(1).triu(1 - window).sum(-1)


@torch.inference_mode()
def _score(
    subject: Subject, cell: TextCell, tokens: Tensor, variant: Variant, bench: Bench
) -> pd.DataFrame:
    net = subject.decoder.net

    def run(rows: slice) -> dict[str, Tensor]:
        seen: dict[int, list[Tensor]] = {window: [] for window in cell.windows}

        def watch(heads: Heads) -> None:
            if heads.layer < cell.layers:
                weights = heads.weights()
                for window, layers in seen.items():
                    layers.append(recent_attention(weights, window).cpu())

        context, following = tokens[rows, :-1], tokens[rows, 1:]
        with tapped(*variant.taps(), watch):
            logits = vocabulary_logits(net, context, torch.arange(cell.length - 1)[None])
        torch.log_softmax(logits, -1, out=logits)
        nll = -logits.take_along_dim(following.to(logits.device)[..., None], -1)[..., 0]
        locality = {f"locality_{w}": torch.stack(layers).mean(0) for w, layers in seen.items()}
        return {"nll": nll.cpu()} | locality

    batches = in_batches(run, len(tokens), length=cell.length, device=net.device, bench=bench)
    columns = {name: list(torch.cat([b[name] for b in batches]).numpy()) for name in batches[0]}
    return pd.DataFrame({"sequence": range(len(tokens))} | columns)
