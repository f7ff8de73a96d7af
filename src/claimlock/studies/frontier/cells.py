"""What determines one measurement of the frontier study."""

from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, PositiveInt

from claimlock.evidence.cell import Cell, CellRef
from claimlock.evidence.sources import DataFile
from claimlock.records import Record

Head = Literal["mlp", "static_kan", "hyperkan"]
#: An epoch, or the one that search on the validation problems selects.
Checkpoint = PositiveInt | Literal["selected"]
Weight = Annotated[FiniteFloat, Field(ge=0)]
Positive = Annotated[FiniteFloat, Field(gt=0)]


class Draw(Record):
    """The coefficients of one trajectory."""

    name: str
    family: str
    parameters: tuple[int, ...]


class Problem(Record):
    state: str
    goal: str


class Search(Record):
    """One way to search. A width of 1 is greedy."""

    width: int = Field(ge=1, le=256)
    rounds: int = Field(ge=1, le=32)
    value_weight: Weight
    revisit_penalty: Weight
    #: How many actions count as early, for the bonuses and for access.
    window: PositiveInt
    root_penalty: Weight = 0
    hidden_bonus: Weight = 0
    frontier_bonus: Weight = 0
    early_access: Literal["free", "forced", "forbidden"] = "free"


class BreadthFirst(Record):
    actions: Literal["all", "non_root"]
    #: The most children that it may generate.
    budget: PositiveInt


class Training(Record):
    epochs: PositiveInt
    batch: PositiveInt
    rate: Positive
    decay: Weight
    clip: Positive
    value_weight: Weight
    entropy_weight: Weight


class Rewrites(Cell):
    #: The CPU seconds that one SymPy operation may take.
    seconds: float

    @property
    def job(self) -> str:
        return str(self.labels.get("job", "problems"))


class Generated(Rewrites):
    """The guided paths of one split."""

    measure = ".measure.problems:generate"

    draws: tuple[Draw, ...]


class Supplied(Rewrites):
    """A user's test problems."""

    measure = ".measure.problems:copy"

    file: DataFile


class Survey(Rewrites):
    """The shortest distances of one trajectory, and the transitions met on the way."""

    measure = ".measure.survey:survey"

    problems: tuple[Problem, ...]
    rounds: int
    budget: int
    controls: dict[str, BreadthFirst]


class Trained(Rewrites):
    """One network's checkpoints."""

    measure = ".measure.training:train"

    head: Head
    seed: int
    training: Training
    keep: tuple[Checkpoint, ...]
    train_rows: CellRef
    validation_rows: CellRef
    validation_search: Search


class Weights(Record):
    trained: CellRef
    head: Head
    checkpoint: Checkpoint


class Attempts(Rewrites):
    """One policy's searches from each state of one trajectory."""

    measure = ".measure.attempts:attempt"

    #: A checkpoint, or the seed that breaks the ties of a uniform policy.
    policy: Weights | int
    problems: tuple[Problem, ...]
    conditions: dict[str, Search]
    survey: CellRef
    #: Whether to store every beam, for drawing.
    trace: bool = False

    @property
    def cost(self) -> float:
        return len(self.problems) * len(self.conditions)
