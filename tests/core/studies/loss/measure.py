from pathlib import Path

import pandas as pd
import torch

from claimlock.evidence.cell import rng_for
from claimlock.models.batching import in_batches
from claimlock.models.loading import load_decoder

from .cells import Windows

ROWS, LENGTH = 8, 16


def score(cells: list[Windows], bench):
    decoder = load_decoder(cells[0].model, "float32", bench)
    for cell in cells:
        with Path("measured.log").open("a") as log:
            log.write(f"{cell.model.name} {cell.seed}\n")
        text = torch.tensor(decoder.tokenizer(cell.corpus.fetch().read_text()).input_ids)
        starts = rng_for(cell.seed).integers(len(text) - LENGTH, size=ROWS)
        windows = torch.stack([text[start : start + LENGTH] for start in starts])
        yield cell, {"rows": pd.DataFrame({"loss": _losses(decoder.net, windows, bench)})}


def _losses(net, windows, bench):
    def run(rows):
        logits = net(windows[rows, :-1].to(net.device)).logits[:, -1].cpu()
        return torch.nn.functional.cross_entropy(logits, windows[rows, -1], reduction="none")

    return torch.cat(in_batches(run, ROWS, length=LENGTH, device=net.device, bench=bench)).numpy()
