"""What determines each measurement of the polysemy study."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, FiniteFloat, PositiveInt

from claimlock.evidence.cell import Cell, Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record

SLOT = "{X}"


def _has_a_slot(template: str) -> str:
    if SLOT not in template:
        raise ValueError(f"a prompt needs {SLOT} where the subject goes")
    return template


def _rises(zone: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= zone[0] < zone[1] <= 1:
        raise ValueError("a zone is two rising fractions of depth from 0 to 1, such as [0, 0.4]")
    return zone


Template = Annotated[str, AfterValidator(_has_a_slot)]
#: Fractions of depth: the first layer, and the one after the last.
Zone = Annotated[tuple[float, float], AfterValidator(_rises)]


def layers_in(zone: Zone, depth: int) -> range:
    """Both ends are rounded down, and a zone always has a layer."""
    start, stop = (int(round(fraction * depth, 9)) for fraction in zone)
    return range(start, max(stop, start + 1))


class Scoring(Record):
    """How a subject selects neurons."""

    #: `activation` is what the neuron multiplies its output column by. `residual` is the output of
    #: its block times its gate row, which already holds the neuron's own output.
    score: Literal["activation", "residual"] = "activation"
    #: Without the sign, a suppressed neuron is selected as readily as an active one.
    signed: bool = True
    prompt: Template
    #: A layer's `top` scores are selected, if they reach `floor`.
    top: PositiveInt
    floor: FiniteFloat


class Sample(Record):
    """Which pairs a pilot scans."""

    pairs: tuple[DataFile, ...] = Field(min_length=1)
    #: Each relation with the most pairs to take from each table. A pair belongs to its first
    #: relation here, so this is a list: a mapping's order is no part of any hash.
    relations: tuple[tuple[str, PositiveInt], ...] = Field(min_length=1)
    order: Literal["stratified", "first"] = "stratified"
    #: Leave out pairs whose target is not a single token, since these can never hit.
    reachable_only: bool = True
    #: Keep subjects of at least this many tokens, from the first `pool` pairs of each relation.
    min_tokens: PositiveInt = 1
    pool: PositiveInt | None = None

    @property
    def sizes(self) -> dict[str, int]:
        return dict(self.relations)


class _OnModel(Cell):
    model: Model
    precision: Precision


class Outputs(_OnModel):
    """The tokens that each neuron of a zone promotes most."""

    measure = ".measure:measure"

    zone: Zone
    count: int

    @property
    def cost(self) -> float:
        return 15_000 * (self.zone[1] - self.zone[0])


class Links(_OnModel):
    """The lexicon's pairs of words that a model has single tokens for."""

    measure = ".measure:measure"

    lexicon: DataFile


class _Scan(_OnModel):
    scoring: Scoring
    zone: Zone


class Pilot(_Scan):
    """A sample of pairs, and the neurons that each of its subjects selects."""

    measure = ".measure:measure"

    name: str
    seed: int
    sample: Sample
    #: Pilots whose pairs this one leaves out, by name.
    excluded: dict[str, Sample]
    lexicon: DataFile

    @property
    def cost(self) -> float:
        return sum(self.sample.sizes.values()) * len(self.sample.pairs) * self.zone[1]


class Subjects(_Scan):
    """The neurons that given subjects select."""

    measure = ".measure:measure"

    subjects: tuple[str, ...]

    @property
    def cost(self) -> float:
        return 2 * len(self.subjects) * self.zone[1]


class Prompts(_OnModel):
    """Given neurons' scores on their own entities, under each condition's prompts."""

    measure = ".measure:measure"

    score: Literal["activation", "residual"]
    conditions: dict[str, tuple[str, ...]]
    #: Layer, neuron, entity, and the entity's target.
    items: tuple[tuple[int, int, str, str], ...]

    @property
    def cost(self) -> float:
        return 6 * len(self.items) * sum(map(len, self.conditions.values()))
