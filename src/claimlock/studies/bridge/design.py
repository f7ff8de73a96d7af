"""The schema of a bridge registration."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from claimlock.errors import suggest
from claimlock.evidence.cell import Precision
from claimlock.evidence.sources import Model
from claimlock.models.completion import Decoding
from claimlock.models.served import Endpoint
from claimlock.records import Record
from claimlock.registration.fields import Share, require_distinct
from claimlock.registration.schema import Name

from .cells import Classes, Executor, Items

#: Estimates over several shapes go by these names.
SCOPES = ("new", "pooled", "weakest")


class Shape(Classes):
    items: Items
    decoding: Decoding
    #: The models that answer it; all of them if left out.
    models: tuple[Name, ...] = ()

    @property
    def classes(self) -> Classes:
        return Classes(kind=self.kind, modulus=self.modulus, labels=self.labels)


class Estimator(Record):
    """From answers to points, and from points to intervals."""

    seed: int
    #: Added to each count of the fit half.
    smoothing: PositiveFloat
    shuffles: PositiveInt
    resamples: Annotated[int, Field(ge=100, le=100_000)]
    #: What the registered intervals resample. Both kinds are reported.
    resample: Literal["models", "points"]
    #: Simulated ladders of noisy channels, for the band beside each slope.
    channels: Annotated[int, Field(ge=40, le=10_000)]


class Guards(Record):
    #: A run is excluded with a smaller share of its shape's items, or a larger share of `?`.
    min_answered: Share
    max_unparsed: Share
    #: A shape with fewer models, or a narrower range of accuracies, is uninformative.
    min_models: Annotated[int, Field(ge=3)]
    min_accuracy_span: Share


class Thresholds(Record):
    """Each is used in several places, by checks or by the analysis."""

    shape_spearman: Share
    pooled_spearman: Share
    #: A point stands above its null where I exceeds this many times the shuffled I.
    null_ratio: PositiveFloat
    #: The share of a shape's points that must do so.
    above_null: Share
    lowest_slope: float
    highest_slope: float
    #: For the number of models that an underpowered check would need.
    power: Annotated[float, Field(gt=0.5, lt=1)]


class Logs(Record):
    """How to read the logs of lm-eval and Inspect."""

    #: lm-eval's filter, or Inspect's scorer, for a log that has several.
    filter: str | None = None
    #: lm-eval's metric, for a log that has several. The default is its first.
    metric: str | None = None
    #: The shape that a task belongs to, by a pattern such as `mmlu_*`. Any other is its own shape.
    shapes: dict[str, str] = {}


class Design(Record):
    #: Run here.
    models: tuple[Model, ...] = ()
    precision: Precision = "float32"
    #: Asked at `endpoint`: the server's name for each, by the name that results use.
    served: dict[Name, str] = {}
    endpoint: Endpoint | None = None
    shapes: dict[Name, Shape] = Field(min_length=1)
    item_seed: int
    executor: Executor = Executor()
    estimator: Estimator
    guards: Guards
    thresholds: Thresholds
    logs: Logs = Logs()

    @property
    def ladder(self) -> list[str]:
        return [*(model.name for model in self.models), *self.served]

    def ladder_of(self, shape: str) -> list[str]:
        return list(self.shapes[shape].models) or self.ladder

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        if not self.ladder:
            raise ValueError("list some 'models', or some 'served' by an endpoint")
        require_distinct(self.ladder, "the models' names")
        if self.served and not self.endpoint:
            raise ValueError("'served' needs 'endpoint', with the server's 'url'")
        for name, shape in self.shapes.items():
            if name in SCOPES:
                raise ValueError(f"no shape may be called {', '.join(SCOPES)}. Rename '{name}'")
            for model in set(shape.models) - set(self.ladder):
                hint = suggest(model, self.ladder)
                raise ValueError(f"shapes.{name}.models: no model is called '{model}'. {hint}")
        return self
