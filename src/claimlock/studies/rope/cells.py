"""What determines one measurement of the RoPE study."""

from typing import Literal

from pydantic import PositiveInt

from claimlock.evidence.cell import Cell, Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.records import Record

TaskKind = Literal["cued_recall", "cued_copy", "offset_copy", "key_match", "retrieval"]
Operator = Literal["ablate", "unrotate", "matched", "dct"]
Band = Literal["high", "low", "random", "all", "each"]


class Generator(Record):
    kind: TaskKind
    #: Questions a sequence. Cued tasks ask as many as fit.
    targets: PositiveInt | None = None
    #: Key-value pairs a sequence, for `key_match`.
    pairs: PositiveInt | None = None


class PoolSizes(Record):
    """How many of the vocabulary's ids each part of a task draws from. The rest are fillers."""

    key: PositiveInt
    value: PositiveInt
    marker: PositiveInt


class HeadGroup(Record):
    """Heads picked by their R² in the kernel study, among some layers."""

    #: The kernel study's heads.csv, and the rows of it to use.
    table: DataFile
    corpus: str
    length: PositiveInt
    #: `early` is layers 0 and 1, and `late` the last quarter.
    layers: Literal["early", "late"]
    quartile: Literal["top", "bottom"]


class Intervention(Record):
    operator: Operator
    band: Band
    #: The share of the band that each severity takes, from the lightest up to this one.
    shares: tuple[float, ...] = ()
    #: What is left of the pairs: 0 removes them.
    gain: float = 0.0
    draw: int = 0
    heads: HeadGroup | None = None
    #: The model's name in the table of heads.
    heads_of: str = ""


class RopeCell(Cell):
    model: Model
    precision: Precision
    #: None for a baseline.
    intervention: Intervention | None
    seed: int
    length: int
    #: A larger count keeps the same first sequences, so that controls pair with the baseline.
    sequences: int

    @property
    def cost(self) -> float:
        return self.sequences * self.length


class TaskCell(RopeCell):
    measure = ".measure.tasks:measure"

    generator: Generator
    pools: PoolSizes
    #: Offsets, gaps or windows, which the sequences take in turn.
    spans: tuple[int, ...]
    #: Sequences of different streams are independent: choices are made on one, tests on another.
    stream: str
    #: How many of the first sequences also give each head's R².
    kernel_sequences: int


class CentredCell(TaskCell):
    measure = ".measure.centred:measure"


class TextCell(RopeCell):
    measure = ".measure.text:measure"

    corpus: DataFile
    #: A baseline also records the attention that its first layers pay to this many last keys.
    windows: tuple[int, ...] = ()
    layers: int = 0
