"""The schema of a kernels registration's `design`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from claimlock.evidence.cell import Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record
from claimlock.registration.fields import Listed, require_distinct
from claimlock.registration.schema import Name

from .cells import Estimator, RandomIds, Task, Variant

#: The corpus name of random tokens.
RANDOM = "random"
#: The tokens in one block of a cued task, of which ten are keys and ten are values.
_BLOCK = 30

PositiveShare = Annotated[float, Field(gt=0, le=1)]


class Subject(Record):
    model: Model
    #: Models between which recovery is compared, such as `layernorm` and `rmsnorm`.
    family: Name
    #: `stopped` is a control that was not trained so. `never_trained` is a checkpoint that was
    #: trained without the rotation that its architecture would apply.
    rotation: Literal["kept", "stopped", "never_trained"] = "kept"
    estimator: Estimator = Estimator()


class Corpus(Record):
    name: Name
    file: DataFile


class RandomTokens(Record):
    sequences: int = Field(ge=2)
    #: `all` draws special ids too, and adds no BOS.
    ids: RandomIds = "ordinary"


class Centring(Record):
    #: Held-out sequences that give the means. Random tokens and controls are not centred.
    sequences: PositiveInt
    #: From the finest to the coarsest, which is the order in which recovery should rise.
    variants: Listed[Variant]


class Spectrum(Record):
    #: Whose kernel is analysed.
    of: Literal["raw"] | Variant = "raw"
    #: The early-layer R² that a model needs, on a corpus at a length, to pass the gate.
    gate: float
    #: Periods in tokens: fast below the first, slow above the second.
    band_edges: tuple[PositiveInt, PositiveInt]
    peaks: PositiveInt
    #: How near a rotary frequency a peak must be, as a share of that frequency.
    tolerance: PositiveShare
    #: Frequencies with fewer cycles than this in a sequence are too slow to place.
    min_cycles: PositiveInt
    #: The tolerance of the published count of matching bins.
    bin_tolerance: PositiveShare
    null_draws: PositiveInt


class HeadAblation(Record):
    #: Of each layer's heads, in each group.
    share_of_heads: float = Field(gt=0, le=0.5)
    #: Of each head's rotary pairs, fastest first.
    share_of_pairs: PositiveShare
    tasks: Listed[Task]
    #: Tokens between a source and its cues.
    near: NonNegativeInt
    far: PositiveInt
    length: PositiveInt
    sequences: int = Field(ge=2)
    #: How many ids serve as keys, and how many as values.
    pools: PositiveInt

    @model_validator(mode="after")
    def _tasks_fit(self) -> Self:
        if not self.near < self.far < self.length - _BLOCK:
            raise ValueError(f"near must be under far, and far under length - {_BLOCK}")
        if self.pools < (needed := self.length // _BLOCK * 10):
            raise ValueError(f"this length needs pools of at least {needed}")
        return self


class Design(Record):
    subjects: tuple[Subject, ...] = Field(min_length=1)
    precision: Precision = "float32"
    #: The first is the one with which random tokens are compared.
    corpora: tuple[Corpus, ...] = ()
    random_tokens: RandomTokens | None = None
    lengths: Listed[PositiveInt]
    #: Evaluation sequences of each corpus.
    sequences: int = Field(ge=2)
    seed: NonNegativeInt
    #: How many layers, from the first, count as early.
    early_layers: PositiveInt
    #: The first position of the interior window.
    boundary: int = Field(ge=3)
    centring: Centring | None = None
    #: These two hold a matrix of length × length for each head.
    averaged_gram: bool = True
    taxonomy: bool = True
    spectrum: Spectrum
    ablation: HeadAblation | None = None

    @property
    def variants(self) -> tuple[str, ...]:
        return self.centring.variants if self.centring else ()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        require_distinct((subject.model for subject in self.subjects), "the models' names")
        require_distinct((RANDOM, *self.corpora), "the corpora and random tokens")
        if not self.corpora and not self.random_tokens:
            raise ValueError("give corpora, random_tokens or both")
        if min(self.lengths) < self.boundary + 3:
            raise ValueError("each length must exceed boundary by at least 3")
        if self.spectrum.of not in ("raw", *self.variants):
            raise ValueError("spectrum.of must be raw, or one of centring.variants")
        if self.spectrum.band_edges[0] >= self.spectrum.band_edges[1]:
            raise ValueError("spectrum.band_edges must rise")
        if self.ablation and not self.taxonomy:
            raise ValueError("the ablation chooses heads by the taxonomy: set taxonomy to true")
        return self
