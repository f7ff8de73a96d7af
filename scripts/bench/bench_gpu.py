"""Where there is a GPU: the ablation cell on Llama-3.2-1B's shape, and the hours for `rope-1b`."""

import tempfile
from collections.abc import Iterator

import torch
from bench_ablation import model_rows
from harness import Row
from projection import MODELS, projected_row
from random_models import save_random_model


def rows() -> Iterator[Row]:
    if not torch.cuda.is_available():
        return
    with tempfile.TemporaryDirectory() as parent:
        folders = {name: save_random_model(name, parent, "cuda") for name in MODELS}
        for precision in ("bfloat16", "float32"):
            yield from model_rows(folders["llama-3.2-1b"], precision, "cuda", tokens=32_768)
            yield projected_row(folders, precision, "cuda")
