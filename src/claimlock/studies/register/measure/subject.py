"""What the mechanistic analysis needs of a model, and the activations that it records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..cells import Language, Site
from ..language import FIRST_CONTROL, Sentence

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]
#: `(residual, rows, positions) -> residual`. Each vector belongs to one sentence and one position.
Edit = Callable[[Floats, Ints, Ints], Floats]


class Subject(Protocol):
    @property
    def language(self) -> Language: ...

    def residuals(self, sentences: Sequence[Sentence], depth: int) -> Floats:
        """[sentences, positions, width] at a depth, as it reads each prompt and true target."""

    def respond(
        self, sentences: Sequence[Sentence], depth: int = 0, edit: Edit | None = None
    ) -> list[list[str]]:
        """Its responses, with the residual at `depth` edited from the first control on."""


@dataclass(frozen=True)
class Recording:
    """A subject's residual stream at one site, on some sentences."""

    sentences: Sequence[Sentence]
    residuals: Floats
    #: [sentences, positions]: whether the position is in the site, and whether it is in the prompt.
    covered: NDArray[np.bool_]
    in_prompt: NDArray[np.bool_]

    @classmethod
    def of(cls, subject: Subject, sentences: Sequence[Sentence], site: Site) -> Recording:
        residuals = subject.residuals(sentences, site.depth)
        positions = np.arange(residuals.shape[1])
        sep = np.array([[len(s.prompt(subject.language)) - 1] for s in sentences])
        controls = (positions >= FIRST_CONTROL) & (positions < sep)
        covered = controls if site.span == "controls" else positions >= sep
        return cls(sentences, residuals, covered, positions <= sep)

    def features(self) -> Floats:
        """The mean over the site's prompt positions. Later ones would give the answer away."""
        mean: Floats = self.residuals.mean(axis=1, where=(self.covered & self.in_prompt)[..., None])
        return mean
