"""The sequences of a cell."""

from claimlock.evidence.cell import rng_for
from claimlock.tasks.cued import cued_copy, cued_recall
from claimlock.tasks.published import key_match, offset_copy, retrieval
from claimlock.tasks.tokens import Example, Pools

from .cells import TaskCell


def examples_of(cell: TaskCell, pools: Pools, weights: str) -> list[Example]:
    """Every condition of a seed gets the same ones. Models that share a tokenizer do not."""
    kind, length = cell.generator.kind, cell.length
    targets, pairs = cell.generator.targets or 0, cell.generator.pairs or 0
    examples = []
    for index in range(cell.sequences):
        span = cell.spans[(cell.seed + index) % len(cell.spans)]
        rng = rng_for(weights, cell.stream, kind, span, cell.seed, index)
        match kind:
            case "cued_recall":
                example = cued_recall(pools, rng, length=length, gap=span)
            case "cued_copy":
                example = cued_copy(pools, rng, length=length, gap=span)
            case "offset_copy":
                example = offset_copy(pools, rng, length=length, offset=span, targets=targets)
            case "retrieval":
                example = retrieval(pools, rng, length=length, gap=span, targets=targets)
            case "key_match":
                sizes = {"length": length, "targets": targets, "pairs": pairs}
                example = key_match(pools, rng, window=span, **sizes)
        examples.append(example)
    return examples
