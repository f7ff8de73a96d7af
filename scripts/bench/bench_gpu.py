"""The ablation cell on a GPU, where there is one, with a random model of Llama-3.2-1B's shape."""

import tempfile
from collections.abc import Iterator

import torch
from bench_ablation import model_rows
from harness import Row
from random_models import save_random_model


def rows() -> Iterator[Row]:
    if not torch.cuda.is_available():
        return
    with tempfile.TemporaryDirectory() as folder:
        model = save_random_model("llama-3.2-1b", folder, "cuda")
        for precision in ("bfloat16", "float32"):
            yield from model_rows(model, precision, "cuda", tokens=32_768)
