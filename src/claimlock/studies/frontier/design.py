"""The schema of a frontier registration's `design`."""

from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from claimlock.errors import suggest
from claimlock.evidence.sources import DataFile
from claimlock.records import Record
from claimlock.registration.fields import Listed, require_distinct
from claimlock.registration.schema import Name

from .actions import GUIDED
from .cells import BreadthFirst, Checkpoint, Head, Positive, Search, Training, Weight
from .families import MOST_TRAJECTORIES, split_draws

#: Put before a condition's name, for the same search under a policy that knows nothing.
UNIFORM = "uniform_"


class Problems(Record):
    seed: int
    #: Trajectories, taken from the four families in turn. The mixed ones are the test.
    count: int = Field(ge=len(GUIDED), le=MOST_TRAJECTORIES)
    #: Which of the others, counted from 0, are held out of training.
    validation: tuple[NonNegativeInt, ...] = Field(min_length=1)
    #: How many of the mixed ones to test on; all if left out.
    test: PositiveInt | None = None
    #: Further mixed trajectories, on which the penalty is chosen.
    tuning: int = Field(default=0, ge=0, le=1000)
    #: The user's own test problems, in place of the mixed ones.
    test_file: DataFile | None = None

    @model_validator(mode="after")
    def _splits_are_whole(self) -> Self:
        splits = split_draws(seed=self.seed, count=self.count, validation=self.validation, tuning=0)
        if len(splits["validation"]) != len(self.validation) or not splits["train"]:
            raise ValueError(
                f"'validation' must list distinct numbers below {self.count}, none of them mixed "
                "(3, 7, 11 and so on), and leave some to train on"
            )
        return self


class Condition(Search):
    """The design's `search`, with some settings changed."""

    #: Use the root penalty that was chosen on the tuning problems.
    tuned: bool = False
    #: Run it for every head and checkpoint, not only the first of each.
    every_model: bool = False
    #: Run it under a uniform policy too.
    uniform: bool = False

    def search(self, tuned_penalty: float) -> Search:
        settings = self.model_dump(include=set(Search.model_fields))
        return Search(**settings | ({"root_penalty": tuned_penalty} if self.tuned else {}))


class Design(Record):
    problems: Problems
    #: The CPU seconds that one SymPy operation may take.
    seconds: Positive
    #: The most children to generate in settling one problem's shortest distance.
    survey_budget: PositiveInt
    training: Training
    #: The first head at the first checkpoint is the main model.
    heads: Listed[Head]
    checkpoints: Listed[Checkpoint]
    seeds: Listed[Annotated[int, Field(ge=0, lt=2**63)]]
    search: Search
    #: The root penalties to choose among.
    penalties: tuple[Weight, ...] = ()
    conditions: dict[Name, Condition] = Field(min_length=1)
    breadth_first: dict[Name, BreadthFirst] = {}
    #: Paired comparisons: a condition or control, and the one that it is measured against.
    contrasts: dict[Name, tuple[Name, Name]] = {}
    #: The contrast that is the rescue. The report details it, and draws its search trees.
    rescue: Name
    #: A seed replicates a contrast if its solve rate gains at least this.
    min_gain: Positive

    @model_validator(mode="before")
    @classmethod
    def _conditions_start_from_search(cls, given: Any) -> Any:
        match given:
            case {"search": dict(search), "conditions": dict(conditions)}:
                filled = {
                    name: search | changes if isinstance(changes, dict) else changes
                    for name, changes in conditions.items()
                }
                return given | {"conditions": filled}
        return given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        arms = self.arms
        require_distinct((*arms, *self.contrasts), "conditions, breadth_first and contrasts")
        for name, pair in self.contrasts.items():
            for arm in set(pair) - set(arms):
                hint = suggest(arm, arms)
                raise ValueError(f"contrasts.{name}: no condition is called '{arm}'. {hint}")
        if not set(self.contrasts.get(self.rescue, [""])) <= self.conditions.keys():
            raise ValueError("'rescue' must name a contrast between two conditions")
        if any(epoch != "selected" and epoch > self.training.epochs for epoch in self.checkpoints):
            raise ValueError(f"checkpoints: training ends at epoch {self.training.epochs}")
        if self.tunes and not (self.penalties and self.problems.tuning):
            raise ValueError("a tuned condition needs 'penalties' and 'problems.tuning'")
        return self

    @property
    def arms(self) -> list[str]:
        """The conditions, and the controls that run beside them."""
        uniform = [UNIFORM + name for name, c in self.conditions.items() if c.uniform]
        return [*self.conditions, *uniform, *self.breadth_first]

    @property
    def tunes(self) -> bool:
        return any(condition.tuned for condition in self.conditions.values())
