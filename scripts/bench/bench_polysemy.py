"""Scanning subjects for their top neurons, against a plain loop and TransformerLens.

Both peers are given every easy saving: they stop after the last scanned layer and keep only the
neurons' activations, and TransformerLens gets batches of one length, so it pads nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import Row, compare
from transformer_lens import TransformerBridge
from transformers import AutoModel

from claimlock import layout
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.loading import load_decoder
from claimlock.studies.polysemy.cells import Scoring
from claimlock.studies.polysemy.measure import Scanner
from claimlock.studies.polysemy.pairs import read_pairs

MODEL = Model.model_validate("HuggingFaceTB/SmolLM2-135M")
SCORING = Scoring(prompt=" {X}", top=50, floor=-1e9)
LAYERS = range(12)
BATCH = 256


def rows() -> Iterator[Row]:
    bench = Bench(threads=torch.get_num_threads())
    scanner = Scanner(load_decoder(MODEL, "float32", bench), bench)
    tokenizer, width = scanner.decoder.tokenizer, scanner.neurons.width
    words = read_pairs(layout.RESOURCES / "wordnet" / "eng.parquet").subject.drop_duplicates()
    plain = AutoModel.from_pretrained(
        MODEL.fetch(), dtype=torch.float32, num_hidden_layers=len(LAYERS)
    )
    lens = TransformerBridge.boot_transformers(
        str(MODEL.fetch()), device="cpu", dtype=torch.float32
    )

    def encode(subjects: list[str]) -> list[list[int]]:
        encoded = tokenizer([f" {subject}" for subject in subjects]).input_ids
        return [[tokenizer.bos_token_id, *tokens] for tokens in encoded]

    def selected(activations: list[torch.Tensor]) -> torch.Tensor:
        best = [a[:, -1].topk(SCORING.top).indices + i * width for i, a in enumerate(activations)]
        return torch.cat(best, 1)

    def ours(subjects: list[str]) -> Any:
        return np.stack(list(scanner.scan(subjects, SCORING, LAYERS).features))

    seen: list[torch.Tensor] = []
    for block in plain.layers:
        block.mlp.down_proj.register_forward_pre_hook(lambda _, args: seen.append(args[0]))

    @torch.inference_mode()
    def loop(subjects: list[str]) -> Any:
        found = []
        for prompt in encode(subjects):
            seen.clear()
            plain(torch.tensor([prompt]), use_cache=False)
            found.append(selected(seen))
        return torch.cat(found).numpy()

    @torch.inference_mode()
    def cached(subjects: list[str]) -> Any:
        names = [f"blocks.{layer}.mlp.out.hook_in" for layer in LAYERS]
        prompts, by_length = encode(subjects), defaultdict(list)
        for number, prompt in enumerate(prompts):
            by_length[len(prompt)].append(number)
        found = torch.empty(len(prompts), len(LAYERS) * SCORING.top, dtype=torch.long)
        for numbers in by_length.values():
            for batch in torch.tensor(numbers).split(BATCH):
                tokens = torch.tensor([prompts[number] for number in batch])
                _, cache = lens.run_with_cache(
                    tokens, names_filter=names, stop_at_layer=LAYERS.stop
                )
                found[batch] = selected([cache[name] for name in names])
        return found.numpy()

    for peer, run, count, target in (("loop", loop, 300, 10), ("TransformerLens", cached, 1500, 2)):
        subjects = list(words.sample(count, random_state=0))
        yield compare(
            f"polysemy: scan of {count} subjects, against {peer}",
            partial(ours, subjects),
            {peer: partial(run, subjects)},
            agree=_agree,
            target=target,
        )


def _agree(ours: Any, theirs: Any) -> bool:
    """Rounding may swap a layer's 50th neuron with its 51st."""
    return bool(np.mean([np.isin(a, b).mean() for a, b in zip(ours, theirs, strict=True)]) > 0.999)
