"""A checkpoint as a model that answers sentences, and its predictions on the test splits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from claimlock.evidence.cell import Bench, CellRef, Measured
from claimlock.models.cpu import use_cpu

from ..cells import Architecture, Language, Predictions
from ..language import FIRST_CONTROL, Sentence
from ..splits import TESTS, corpus, sentences_in, tokens_of
from .network import Hook, Transformer, decode
from .packing import Ints, encode, pack
from .subject import Edit, Floats
from .training import CHECKPOINT


@dataclass(frozen=True)
class Model:
    language: Language
    shape: Architecture
    tokens: list[str]
    net: Transformer
    #: Its unedited responses so far, which most edits leave as they are.
    usual: dict[Sentence, list[str]] = field(default_factory=dict)

    @classmethod
    def untrained(cls, language: Language, shape: Architecture, seed: int) -> Model:
        tokens = tokens_of(language)
        return cls(language, shape, tokens, Transformer(shape, len(tokens), seed))

    @classmethod
    def load(cls, language: Language, shape: Architecture, checkpoint: CellRef) -> Model:
        model = cls.untrained(language, shape, seed=0)
        model.net.load_state_dict(safetensors.torch.load_file(checkpoint.file(CHECKPOINT)))
        return model

    @torch.inference_mode()
    def residuals(self, sentences: Sequence[Sentence], depth: int) -> Floats:
        """Whole from the first control on, or from SEP on in the last block. Zero past the end."""
        prompts = [sentence.prompt(self.language) for sentence in sentences]
        texts = [prompt + s.target()[:-1] for prompt, s in zip(prompts, sentences, strict=True)]
        found = np.zeros((len(texts), self.shape.positions, self.shape.width), dtype=np.float32)

        def record(residual: Tensor, rows: Ints, positions: Ints) -> Tensor:
            found[rows, positions] = residual.numpy()
            return residual

        sequences = encode(texts, self.tokens, self.shape.positions)
        batch = pack(sequences, np.array([len(p) - 1 for p in prompts]), shared=FIRST_CONTROL)
        self.net(batch, Hook(depth, record))
        return found

    def respond(
        self, sentences: Sequence[Sentence], depth: int = 0, edit: Edit | None = None
    ) -> list[list[str]]:
        prompts = [sentence.prompt(self.language) for sentence in sentences]
        texts = [p + self.usual.get(s, [])[:-1] for p, s in zip(prompts, sentences, strict=True)]
        answers = decode(
            self.net,
            encode(texts, self.tokens, self.shape.positions),
            np.array([len(prompt) for prompt in prompts]),
            stop=self.tokens.index("EOS"),
            hook=None if edit is None else Hook(depth, _on_tensors(edit)),
            # An edit depends on the sentence, so no two may share a position that it can reach.
            shared=None if edit is None else FIRST_CONTROL,
        )
        said = [[self.tokens[token] for token in answer] for answer in answers]
        if edit is None:
            self.usual.update(zip(sentences, said, strict=True))
        return said


def _on_tensors(edit: Edit) -> Callable[[Tensor, Ints, Ints], Tensor]:
    return lambda x, rows, positions: torch.from_numpy(edit(x.numpy(), rows, positions)).float()


def predict(cells: list[Predictions], bench: Bench) -> Iterator[tuple[Predictions, Measured]]:
    use_cpu(bench)
    for cell in cells:
        rows = corpus(cell.language)
        rows = rows[rows.split.isin(TESTS)]
        model = Model.load(cell.language, cell.architecture, cell.checkpoint)
        said = [" ".join(response) for response in model.respond(sentences_in(rows))]
        yield cell, {"rows": rows.assign(response=said)}
