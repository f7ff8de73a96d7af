"""What strategies that ignore a task's rule score on it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from claimlock.tasks.tokens import Example


def shortcut_scores(examples: Sequence[Example]) -> dict[str, float]:
    """The accuracy of picking a candidate by each shortcut. A tie among n earns 1/n.

    `majority` picks the commonest answer of the other sequences, `recency` the candidate seen last,
    and `frequency` the one seen most often so far.
    """
    answers = [Counter(example.candidates[:, 0].tolist()) for example in examples]
    overall: Counter[int] = Counter()
    for counts in answers:
        overall.update(counts)

    scores: dict[str, list[float]] = {"majority": [], "recency": [], "frequency": []}
    for example, own in zip(examples, answers, strict=True):
        place = np.arange(1, len(example.tokens) + 1)
        visible = place <= example.positions[:, None, None] + 1
        seen = (example.candidates[..., None] == example.tokens) & visible
        elsewhere = [[overall[c] - own[c] for c in row] for row in example.candidates.tolist()]
        scores["majority"].append(_accuracy(elsewhere))
        scores["recency"].append(_accuracy((seen * place).max(-1)))
        scores["frequency"].append(_accuracy(seen.sum(-1)))
    return {name: float(np.mean(values)) for name, values in scores.items()}


def _accuracy(preferences: ArrayLike) -> float:
    values = np.asarray(preferences)
    best = values == values.max(-1, keepdims=True)
    return float((best[:, 0] / best.sum(-1)).mean())
