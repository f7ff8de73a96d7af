"""For a study's own networks, which are too small to gain from a GPU."""

import torch

from claimlock.evidence.cell import Bench


def use_cpu(bench: Bench, precision: str = "float32") -> None:
    torch.set_num_threads(bench.threads)
    bench.provenance |= {"device": "cpu", "precision": precision}
