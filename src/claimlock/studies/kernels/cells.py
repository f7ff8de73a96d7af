"""What determines one survey of a model's heads, and one ablation of some of them."""

from typing import Annotated, Literal

from pydantic import PositiveInt, StringConstraints

from claimlock.evidence.cell import Cell, Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record

Variant = Annotated[
    str, StringConstraints(pattern=r"^(per_position|canonical|bucket_[1-9]\d*|shared)$")
]
RandomIds = Literal["ordinary", "all"]
Task = Literal["recall", "copy"]


class Estimator(Record):
    """Plain means by lag of the causal entries, unless one of the published choices is made."""

    #: First subtract row and column means, taken over the whole square.
    double_centring: bool = False
    #: Keep only this many of the kernel's strongest frequencies, beside its mean.
    top_frequencies: PositiveInt | None = None
    #: Subtract the kernel's mean from the kernel, but not from the logits.
    remove_mean: bool = False


class Survey(Cell):
    """Every fit to every head of one model, on one corpus at one length."""

    measure = ".measure:survey"

    model: Model
    precision: Precision
    stop_rotation: bool
    estimator: Estimator
    #: A file, or the ids from which random tokens are drawn.
    corpus: DataFile | RandomIds
    length: int
    seed: int
    sequences: int
    centring_sequences: int
    variants: tuple[Variant, ...]
    boundary: int
    averaged_gram: bool
    taxonomy: bool

    @property
    def job(self) -> str:
        return self.model.name

    @property
    def cost(self) -> float:
        return self.length * (self.sequences + self.centring_sequences)


class Ablation(Cell):
    """One task at one distance, with the fastest pairs of some heads removed."""

    measure = ".ablate:ablate"

    model: Model
    precision: Precision
    #: Each is (layer, query head). With none, this is the baseline.
    heads: tuple[tuple[int, int], ...]
    share_of_pairs: float
    task: Task
    gap: int
    length: int
    pools: int
    seed: int
    sequences: int

    @property
    def cost(self) -> float:
        return self.length * self.sequences
