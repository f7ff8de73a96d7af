"""R² for every head on 1,024 tokens, against TransformerLens's cached attention scores."""

from collections.abc import Iterator

import torch
from ablation_peers import headless_lens
from harness import GPT2, SMOL, Row, compare, folder_of

from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import DataFile, Model
from claimlock.models.loading import load_decoder
from claimlock.models.tap import attach
from claimlock.studies.kernels.profile import sequence_r2
from claimlock.tasks.corpora import corpus_sequences

PROSE = DataFile(path="resource:corpora/prose.txt")
LENGTH = 1024


def rows() -> Iterator[Row]:
    return map(row, (GPT2, SMOL))


def row(name: str, rounds: int = 3) -> Row:
    bench = Bench.whole_machine()
    decoder = load_decoder(Model.model_validate(name), "float32", bench)
    attach(decoder)
    ids = corpus_sequences(PROSE, decoder.tokenizer, length=LENGTH, count=1, seed=0)
    peer = headless_lens(folder_of(name), torch.float32)

    @torch.inference_mode()
    def cached() -> torch.Tensor:
        """At its quickest: nothing else is cached, and the logits are never computed."""
        _, cache = peer.run_with_cache(
            torch.from_numpy(ids),
            names_filter=lambda hook: hook.endswith("hook_attn_scores"),
        )
        layers = range(peer.cfg.n_layers)
        return torch.stack([r2(cache[f"blocks.{i}.attn.hook_attn_scores"][0]) for i in layers])

    return compare(
        f"kernels, {decoder.model.name}, {LENGTH} tokens",
        lambda: sequence_r2(decoder, ids.tolist(), bench)[0],
        {"TransformerLens": cached},
        agree=lambda ours, theirs: torch.allclose(ours, theirs, atol=1e-4),
        target=5,
        rounds=rounds,
    )


def r2(scores: torch.Tensor) -> torch.Tensor:
    """Of [heads, queries, keys], in place. A skewed view puts each lag in one column."""
    causal = scores.tril_(-1).flatten(1)
    sums = causal[:, 1:].view(-1, LENGTH - 1, LENGTH + 1).sum(1)[:, 1:LENGTH].double()
    squares, counts = causal.square_().sum(1).double(), torch.arange(1, LENGTH)
    level = sums.sum(1).square() / counts.sum()
    return ((sums.square() / counts).sum(1) - level) / (squares - level)
