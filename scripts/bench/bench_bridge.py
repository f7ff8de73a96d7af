"""Greedy answers to a shape's items, against lm-eval's Hugging Face back end.

Its batch size is the quickest of several, found beforehand. In float32 the text must be the same.
"""

import time
from collections.abc import Iterator
from functools import partial

from harness import GPT2, PYTHIA, SMOL, Row, compare, folder_of, is_emulated
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from claimlock.cli.common import open_experiment
from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import Model
from claimlock.models.generation import Writer
from claimlock.models.loading import load_decoder
from claimlock.studies.bridge.cells import ItemSet
from claimlock.studies.bridge.measure.items import build

#: Rounding to bfloat16 decides most of pythia's answers, so no two programs agree on it there.
MODELS = ((SMOL, "float32"), (SMOL, "bfloat16"), (PYTHIA, "float32"), (GPT2, "bfloat16"))
#: A shape, and how many worked examples its prompts share.
WORK = (("reason", 6), ("code", 0))
ITEMS = 64
BATCH_SIZES = (16, 32, 64)


def rows() -> Iterator[Row]:
    for name, precision in MODELS:
        bench = Bench.whole_machine()
        writer = Writer(load_decoder(Model.model_validate(name), precision, bench), bench)
        peer = HFLM(folder_of(name), dtype=precision, device="cpu")
        for shape, shots in WORK:
            yield _row(writer, peer, precision, shape, shots)


def _row(writer: Writer, peer: HFLM, precision: str, name: str, shots: int) -> Row:
    emulated = is_emulated(precision)
    count = min(BATCH_SIZES) if emulated else ITEMS
    shape = open_experiment("bridge").design.shapes[name]
    items = shape.items.model_copy(update={"count": count, "shots": shots})
    cell = ItemSet(items=items, classes=shape.classes, seed=9001)
    ((_, tables),) = build([cell], writer.bench)
    prompts = list(tables["rows"].examples + tables["rows"].question)
    decoding = shape.decoding

    def ours() -> list[str]:
        return [completion.text for completion in writer.complete(prompts, decoding)]

    def theirs(batch_size: int) -> list[str]:
        peer.batch_size_per_gpu = batch_size
        options = {"until": list(decoding.stop), "max_gen_toks": decoding.max_tokens}
        asked = [Instance("generate_until", {}, (prompt, options), 0) for prompt in prompts]
        return peer.generate_until(asked, disable_tqdm=True)

    def seconds(batch_size: int) -> float:
        start = time.perf_counter()
        theirs(batch_size)
        return time.perf_counter() - start

    def agree(first: list[str], second: list[str]) -> bool:
        same = sum(a == b for a, b in zip(first, second, strict=True))
        return same >= (count if precision == "float32" else count // 3)

    best = count if emulated else min(BATCH_SIZES, key=seconds)
    work = f"{name}, {shots} examples" + ", emulated" * emulated
    return compare(
        f"generation, {writer.decoder.model.name}, {precision}, {work}",
        ours,
        {f"lm-eval, batch {best}": partial(theirs, best)},
        agree=agree,
        target=2,
        rounds=1 if emulated and shots else 2,
    )
