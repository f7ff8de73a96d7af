"""The schema of a RoPE registration's design."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from claimlock.errors import suggest
from claimlock.evidence.cell import Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record
from claimlock.registration.fields import Distinct, Listed, Share
from claimlock.registration.schema import Name

from .cells import Generator, HeadGroup, PoolSizes
from .conditions import MAIN_CONDITIONS, parse_condition

MAIN, PILOT = "synthetic", "pilot"


def _known_condition(name: str) -> str:
    parse_condition(name)
    return name


Gain = Annotated[float, Field(ge=0, lt=1)]
Length = Annotated[int, Field(ge=8, le=131_072)]
Count = Annotated[int, Field(ge=1, le=100_000)]
ConditionName = Annotated[str, AfterValidator(_known_condition)]


class Task(Generator):
    #: The lock sets a long task's spans, and a panel those of a bridge task.
    role: Literal["short", "long", "bridge"]
    spans: tuple[NonNegativeInt, ...] = ()

    @property
    def generator(self) -> Generator:
        return Generator(kind=self.kind, targets=self.targets, pairs=self.pairs)

    @property
    def family(self) -> str:
        return "copy" if self.kind.endswith("copy") else "recall"

    def reach(self, span: int) -> tuple[int, int]:
        """The least and the greatest distance from a question back to its answer."""
        if self.kind.startswith("cued"):
            return span + 1, span + 29
        return 1 if self.kind == "key_match" else span, span

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.spans) != (self.role == "short"):
            raise ValueError("a short task needs 'spans', and no other task takes them")
        if bool(self.targets) == self.kind.startswith("cued"):
            raise ValueError("cued tasks take no 'targets', and the others need them")
        if bool(self.pairs) != (self.kind == "key_match"):
            raise ValueError("key_match needs 'pairs', and no other task takes them")
        return self


class Severities(Record):
    """The share of a band that each takes."""

    medium: Share
    strong: Share


class Sequences(Record):
    """Sequences a cell."""

    #: For the baseline and the strong targeted conditions.
    primary: Count
    controls: Count
    #: How many of a cell's first sequences also give each head's R².
    kernels: Count
    #: Separate sequences for floor decisions. With 0, the baseline's own decide.
    floor: NonNegativeInt


class Sweep(Record):
    offsets: Listed[PositiveInt]
    seeds: Listed[int]
    sequences: Count
    #: The share of seeds that a model must pass, and of models that a task must.
    min_pass_rate: Share
    min_offsets: PositiveInt
    policy: Literal["strict_two_task", "retrieval_fallback"]


class Titration(Record):
    """For each model and band, the lowest gain at which the short tasks keep enough headroom."""

    gains: Listed[Gain]
    keep: Share
    sequences: Count


class Floor(Record):
    threshold: Share
    #: With a pilot: what to try next if too few of its baselines pass, and how many must.
    lower_thresholds: tuple[Share, ...] = ()
    min_pass_rate: Share = 0


class Inference(Record):
    resamples: Annotated[int, Field(ge=100, le=1_000_000)]
    flips: Annotated[int, Field(ge=100, le=1_000_000)]
    seed: NonNegativeInt
    alpha: Share
    power: Share


class Criteria(Record):
    """What one model must show to count towards a criterion, and the diagnostics' limits."""

    safeguard: float
    advantage: float
    spared_drop: float
    spared_ratio: float
    #: Accuracy within this of chance is at chance.
    chance_margin: Share
    #: Long over short headroom.
    min_headroom_ratio: float
    max_headroom_ratio: float
    #: What a later phase needs to be promoted.
    min_seeds: PositiveInt


class KernelShift(Record):
    """H3: targeted shift T passes if T > R and, once R reaches `noise`, T / (R + noise) ≥ ratio."""

    min_seeds: PositiveInt
    noise: float
    ratio: float
    #: Whether the gate waits for centred kernels too.
    centred: bool = False


class Panel(Record):
    """Cells beside the main matrix. What it leaves out is as in the design."""

    phase: str = "exploratory"
    tasks: Listed[Name]
    #: The baseline is always measured.
    conditions: Distinct[ConditionName] = MAIN_CONDITIONS
    #: A cell for each, in place of the task's own or the locked ones.
    spans: Listed[NonNegativeInt] | None = None
    models: Listed[Model] | None = None
    seeds: Listed[int] | None = None
    length: Length | None = None
    gain: Gain | None = None
    heads: HeadGroup | None = None
    #: For a baseline with no positions: its models run with their rotation stopped.
    unrotated: bool = False

    @model_validator(mode="after")
    def _options_suit_the_conditions(self) -> Self:
        if self.unrotated and self.conditions:
            raise ValueError("an unrotated panel has baselines alone: set 'conditions: []'")
        parsed = [parse_condition(name) for name in self.conditions]
        if self.heads and any(c.operator != "ablate" or c.band == "each" for c in parsed):
            raise ValueError("'heads' limits the ablate and random conditions, and no others")
        return self


class OptionA(Record):
    """A longer sweep that leaves the lock alone."""

    models: Listed[Model] | None = None
    offsets: Listed[PositiveInt]
    viable_from: PositiveInt


class Families(Record):
    """H4."""

    min_effect: float


class Transfer(Record):
    """H5, by perplexity on tokens that attend locally and tokens that do not."""

    corpora: dict[Name, DataFile] = Field(min_length=1)
    phase: str = "2B"
    seeds: Listed[int] | None = None
    length: Length
    sequences: Count
    layers: PositiveInt
    window: PositiveInt
    other_windows: tuple[PositiveInt, ...]
    min_locality_gap: Share
    min_agreement: Share
    #: In perplexity.
    min_effect: float
    min_advantage: float
    over_seeds: Literal["max", "mean"]


class Design(Record):
    models: Listed[Model]
    precision: Precision
    seeds: Listed[int]
    length: Length
    pools: PoolSizes
    tasks: dict[Name, Task]
    severities: Severities
    draws: Annotated[int, Field(ge=1, le=100)]
    sequences: Sequences
    sweep: Sweep
    #: Without one, pairs are removed whole.
    titration: Titration | None = None
    floor: Floor
    min_effect: float
    endpoint: Literal["raw_primary", "co_primary_raw_headroom"]
    inference: Inference
    criteria: Criteria
    kernel_shift: KernelShift
    pilot: Panel | None = None
    option_a: OptionA | None = None
    panels: dict[Name, Panel] = {}
    families: Families | None = None
    transfer: Transfer | None = None

    def tasks_of(self, *roles: str) -> tuple[str, ...]:
        return tuple(sorted(name for name, task in self.tasks.items() if task.role in roles))

    def panels_of(self, *, pilot: bool) -> dict[str, Panel]:
        if pilot:
            return {PILOT: self.pilot} if self.pilot else {}
        main = Panel(phase="2B", tasks=self.tasks_of("short", "long"))
        return {MAIN: main} | dict(sorted(self.panels.items()))

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if not (self.tasks_of("short") and self.tasks_of("long")):
            raise ValueError("tasks: the contrasts need a short task and a long one")
        if not self.severities.medium < self.severities.strong:
            raise ValueError("severities: strong must be above medium")
        if not self.sequences.kernels <= self.sequences.controls <= self.sequences.primary:
            raise ValueError("sequences: kernels may not exceed controls, nor controls primary")
        if taken := self.panels.keys() & {MAIN, PILOT}:
            raise ValueError(f"panels: the name '{min(taken)}' is taken")
        if (text := self.transfer) and max(text.window, *text.other_windows) + 32 > text.length:
            raise ValueError("transfer.length: leave at least 32 tokens beyond the widest window")
        for field, name, span, length in self._spans():
            task = self.tasks[name]
            if span < (least := {"retrieval": 2, "offset_copy": 1}.get(task.kind, 0)):
                raise ValueError(f"{field}: {name} needs a span of at least {least}")
            needed = task.reach(span)[1] + (5 if task.kind == "retrieval" else 2)
            if (needed := max(needed, 4 * (task.pairs or 0))) > length:
                raise ValueError(
                    f"{field}: {name} at offset {span} needs {needed} tokens, but a sequence has "
                    f"{length}. Shorten the offset, or raise the length"
                )
        return self

    def _spans(self) -> Iterator[tuple[str, str, int, int]]:
        """Each span that a task may be asked for, after its field and before its length."""
        for span in self.option_a.offsets if self.option_a else ():
            for name in self.tasks_of("long"):
                yield "option_a.offsets", name, span, self.length
        for key, panel in (self.panels_of(pilot=False) | self.panels_of(pilot=True)).items():
            where = key if key == PILOT else f"panels.{key}"
            for name in panel.tasks:
                if name not in self.tasks:
                    hint = suggest(name, self.tasks)
                    raise ValueError(f"{where}.tasks: no task is called '{name}'. {hint}")
                task = self.tasks[name]
                if task.role == "bridge" and not panel.spans:
                    raise ValueError(f"{where}: the bridge task {name} needs 'spans'")
                own = f"tasks.{name}.spans" if task.spans else "sweep.offsets"
                for span in panel.spans or task.spans or self.sweep.offsets:
                    yield own if key == MAIN else where, name, span, panel.length or self.length
