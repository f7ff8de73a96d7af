"""What determines a corpus, a trained model, its predictions and its mechanistic analysis."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from claimlock.evidence.cell import Cell, CellRef
from claimlock.records import Record

#: The longest sentence, from BOS to EOS.
LONGEST = 14

#: A request's register as its L, D and M bits. Quote it in YAML: "011".
Register = Annotated[str, StringConstraints(pattern="^[01]{3}$")]
#: A control token that carries the XOR of the named dimensions.
RequestParity = Literal["L", "D", "M", "LD", "LM", "DM", "LDM"]
AssertionParity = Literal["L", "E", "LE"]
#: A speaker's rank and an addressee's, as two digits.
RolePair = Literal[11, 12, 13, 21, 22, 23, 31, 32, 33]


class Layout(Record):
    """The random choices behind a corpus, written out so as to rebuild a published one."""

    lexical_contents: tuple[int, ...]
    request_pairs: tuple[RolePair, ...]
    assertion_pairs: tuple[RolePair, ...]
    #: Each form's place among the forms: informal, formal and fixed, content by content.
    form_offsets: tuple[int, ...]


class Language(Record):
    """The synthetic language, and how its sentences are split."""

    contents_per_act: int = Field(ge=3, le=49)
    lexical_per_act: PositiveInt
    #: One control token for each parity, or one opaque token for each register.
    request_controls: tuple[RequestParity, RequestParity, RequestParity] | Literal["opaque"]
    assertion_controls: tuple[AssertionParity, AssertionParity] | Literal["opaque"]
    #: Registers with their complements. Request contents take turns to withhold one pair each.
    withheld: tuple[tuple[Register, Register], ...] = Field(min_length=1)
    #: How the lexical contents enter training in a sentence, if at all.
    bridges: Literal["none", "pairs", "neutral"]
    #: The share of training sentences whose dimensions are all on or all off; balanced if left out.
    bundled: float | None = Field(default=None, ge=0.5, le=1)
    split_seed: int
    layout: Layout | None = None

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.contents_per_act - self.lexical_per_act < 2:
            raise ValueError("lexical_per_act must leave two contents of each act to train on")
        controls = (*self.request_controls, *self.assertion_controls)
        if self.bridges == "neutral" and sorted(controls) != sorted("LDMLE"):
            raise ValueError("neutral bridges need the controls [L, D, M] and [L, E]")
        for first, second in self.withheld:
            if int(first, 2) + int(second, 2) != 0b111:
                raise ValueError(
                    f"withheld: {first} must go with its complement, not {second}, so that each "
                    "dimension stays balanced in training"
                )
            if self.bundled and "000" in (first, second):
                raise ValueError("a bundled regime cannot withhold the bundles 000 and 111")
        return self

    @model_validator(mode="after")
    def _layout_fits(self) -> Self:
        if (layout := self.layout) is None:
            return self
        size = self.contents_per_act
        acts = sorted((content - 1) // size for content in set(layout.lexical_contents))
        if acts != [0] * self.lexical_per_act + [1] * self.lexical_per_act:
            raise ValueError(f"layout.lexical_contents needs {self.lexical_per_act} of each act")
        orders = (layout.request_pairs, layout.assertion_pairs)
        if any(not len(pairs) == len(set(pairs)) == 9 for pairs in orders):
            raise ValueError("the layout must list each of the nine role pairs once for each act")
        if sorted(layout.form_offsets) != list(range(6 * size)):
            raise ValueError(f"layout.form_offsets must hold each of 0 to {6 * size - 1} once")
        return self


class Architecture(Record):
    blocks: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    mlp_width: PositiveInt
    positions: int = Field(ge=LONGEST)
    #: The standard deviation of the token and position embeddings at the start.
    embedding_scale: PositiveFloat

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class Schedule(Record):
    """Stage A learns the forms alone. Stage B learns sentences, and keeps its best epoch."""

    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    clip: PositiveFloat
    batch: PositiveInt
    stage_a_epochs: NonNegativeInt
    stage_b_epochs: PositiveInt
    #: From this epoch, stage B stops after `patience` epochs that gain less than `min_gain`.
    stop_from: PositiveInt
    patience: PositiveInt
    min_gain: NonNegativeFloat


class Site(Record):
    """The residual stream at one depth, over a span of positions."""

    #: 0 is the embeddings. Each block adds two: one for its attention, and one for its MLP.
    depth: NonNegativeInt
    #: The control tokens, or SEP and all that follows it.
    span: Literal["controls", "response"]

    @property
    def name(self) -> str:
        layer = f"{'attention' if self.depth % 2 else 'MLP'} {(self.depth + 1) // 2}"
        return f"{self.span} after {layer if self.depth else 'embedding'}"


class Methods(Record):
    """The settings of the mechanistic analysis."""

    #: The candidates, of which validation data choose one.
    sites: tuple[Site, ...] = Field(min_length=1)
    probe_penalty: PositiveFloat
    random_directions: PositiveInt


class Corpus(Cell):
    """The splits that training may see: no test sentence is stored here."""

    measure = ".measure.corpus:write"

    language: Language


class Seeded(Cell):
    architecture: Architecture
    seed: int

    @property
    def job(self) -> str:
        return f"seed-{self.seed}"


class Training(Seeded):
    """It names a stored corpus and no language, so it cannot rebuild the test splits."""

    measure = ".measure.training:train_cells"

    corpus: CellRef
    schedule: Schedule

    @property
    def cost(self) -> float:
        """About 600 tokens in an epoch of stage A and 10,000 in one of stage B, thrice over."""
        return 3 * (600 * self.schedule.stage_a_epochs + 10_000 * self.schedule.stage_b_epochs)


class Predictions(Cell):
    measure = ".measure.trained:predict"

    language: Language
    architecture: Architecture
    checkpoint: CellRef


class Mechanism(Seeded):
    measure = ".measure.mechanism:investigate_cells"

    language: Language
    checkpoint: CellRef
    methods: Methods
