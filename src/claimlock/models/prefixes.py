"""Batches of short prompts in which a shared prefix runs once, and no prompt is padded.

Sorted prompts are laid into rows as a tree of tokens. Each token keeps its position in its own
prompt and attends to its ancestors alone, so the unmodified model computes what it would compute
for each prompt by itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

Prompt = Sequence[int]

#: Longer rows repeat fewer prefixes, but their attention costs more.
_ROW_TOKENS = 64


@dataclass(frozen=True)
class Rows:
    """Rows of tokens, and where in them each prompt ends."""

    #: [rows, length]
    tokens: Tensor
    #: [rows, length]: the number of the prompt that ends at each token, or -1.
    ends: Tensor
    #: [rows, length, length]: true at a token's ancestors and itself. None for a prompt a row.
    ancestry: Tensor | None = None

    def __getitem__(self, rows: slice) -> Rows:
        ancestry = None if self.ancestry is None else self.ancestry[rows]
        return Rows(self.tokens[rows], self.ends[rows], ancestry)

    def model_inputs(self, device: torch.device, dtype: torch.dtype) -> dict[str, Any]:
        inputs = {"input_ids": self.tokens.to(device), "use_cache": False}
        if self.ancestry is None:
            return inputs
        seen = self.ancestry.to(device)
        mask = torch.zeros_like(seen, dtype=dtype).masked_fill_(~seen, torch.finfo(dtype).min)
        return inputs | {"attention_mask": mask[:, None], "position_ids": seen.sum(-1) - 1}


@dataclass
class _Tree:
    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    #: Where the tokens of the latest prompt lie.
    path: list[int] = field(default_factory=list)

    def shared(self, prompt: Prompt) -> int:
        same = [
            self.tokens[place] == token for place, token in zip(self.path, prompt, strict=False)
        ]
        return [*same, False].index(False)

    def add(self, prompt: Prompt, number: int) -> None:
        del self.path[self.shared(prompt) :]
        for token in prompt[len(self.path) :]:
            self.parents.append(self.path[-1] if self.path else len(self.tokens))
            self.path.append(len(self.tokens))
            self.tokens.append(token)
            self.ends.append(-1)
        self.ends[self.path[-1]] = number


def as_trees(prompts: Sequence[Prompt]) -> Iterator[Rows]:
    """Distinct prompts as one block of rows."""
    longest = max(map(len, prompts))
    trees = [_Tree()]
    for number in sorted(range(len(prompts)), key=prompts.__getitem__):  # type: ignore[arg-type]
        prompt, tree = prompts[number], trees[-1]
        if len(tree.tokens) + len(prompt) - tree.shared(prompt) > max(_ROW_TOKENS, longest):
            trees.append(_Tree())
        trees[-1].add(prompt, number)

    length = max(len(tree.tokens) for tree in trees)
    parents = torch.tensor([[*t.parents, *range(len(t.parents), length)] for t in trees])
    ancestry = torch.zeros(len(trees), length, length, dtype=torch.bool)
    reached = torch.arange(length).expand_as(parents)
    for _ in range(longest):
        ancestry.scatter_(2, reached[..., None], True)
        reached = parents.gather(1, reached)
    tokens = torch.tensor([t.tokens + t.tokens[:1] * (length - len(t.tokens)) for t in trees])
    ends = torch.tensor([t.ends + [-1] * (length - len(t.ends)) for t in trees])
    yield Rows(tokens, ends, ancestry)


def by_length(prompts: Sequence[Prompt]) -> Iterator[Rows]:
    """A block of rows for each length of prompt: for models that do not follow a given mask."""
    numbers = sorted(range(len(prompts)), key=lambda number: len(prompts[number]))
    for _, same_length in groupby(numbers, key=lambda number: len(prompts[number])):
        group = list(same_length)
        tokens = torch.tensor([prompts[number] for number in group])
        ends = torch.full_like(tokens, -1)
        ends[:, -1] = torch.tensor(group)
        yield Rows(tokens, ends)
