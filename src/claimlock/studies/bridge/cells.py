"""What determines one measurement: a shape's items, a model's answers, or their execution."""

from collections.abc import Mapping
from string import Formatter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from claimlock.evidence.cell import Cell, Precision
from claimlock.evidence.sources import DataFile, Model
from claimlock.models.completion import Decoding
from claimlock.models.served import Served
from claimlock.records import Record


class Items(Record):
    """Where a shape's records come from, and how each becomes a prompt."""

    generator: Literal["sums", "register", "functions", "categories"] | None = None
    file: DataFile | None = None
    #: `gsm8k` and `mbpp` work the gold answer out from those data sets' own columns.
    format: Literal["table", "gsm8k", "mbpp"] = "table"
    #: A template over a record's fields, such as "Review: {text}\nSentiment:".
    prompt: str = "{prompt}"
    #: The field that holds the right answer.
    gold: str = "gold"
    #: All of a file's records if left out.
    count: Annotated[int, Field(gt=0, le=100_000)] | None = None
    #: `balanced` draws as many of each gold class.
    draw: Literal["first", "random", "balanced"] = "first"
    #: Further records, shown with their answers before every prompt.
    shots: NonNegativeInt = 0
    #: For the `register` generator.
    registers: Annotated[int, Field(ge=1, le=3)] = 1
    operations: PositiveInt = 5
    operators: tuple[Literal["+", "-", "*", "="], ...] = Field(("+", "-", "*"), min_length=1)

    @property
    def fields(self) -> list[str]:
        """Those that the template names."""
        return [field for _, field, _, _ in Formatter().parse(self.prompt) if field]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.generator is None) == (self.file is None):
            raise ValueError("give either 'file' or 'generator'")
        try:
            if not self.fields:
                raise ValueError("it names no field, as in '{text}'")
        except ValueError as error:
            raise ValueError(f"the 'prompt' template is faulty: {error}") from error
        if self.count is None and (self.generator or self.draw == "balanced"):
            raise ValueError("a generator, or a balanced draw, needs 'count'")
        return self


class Classes(Record):
    """How an answer becomes one of a few classes."""

    kind: Literal["reason", "seqstate", "code", "classification"]
    #: An integer, or the hash of a program's result, is taken modulo this.
    modulus: Annotated[int, Field(ge=2, le=1000)] | None = None
    #: For classification. Records with any other gold are left out.
    labels: tuple[Annotated[str, Field(min_length=1)], ...] = ()

    @model_validator(mode="after")
    def _suit_the_kind(self) -> Self:
        if self.kind != "classification":
            if self.modulus is None or self.labels:
                raise ValueError(f"a {self.kind} shape needs 'modulus', and takes no 'labels'")
        elif self.modulus or len(self.labels) < 2:
            raise ValueError("classification needs two or more 'labels', and takes no 'modulus'")
        elif len({"?", *(label.casefold() for label in self.labels)}) <= len(self.labels):
            raise ValueError("labels must differ by more than letter case, and none may be '?'")
        return self


class Executor(Record):
    """What runs model-written code, and its caps for one program."""

    name: Literal["monty", "cpython"] = "monty"
    seconds: PositiveFloat = 5
    memory_mb: int = Field(default=256, ge=64)
    output_kb: PositiveInt = 64


class ItemSet(Cell):
    measure = ".measure.items:build"

    items: Items
    classes: Classes
    seed: int


class LocalAnswers(Cell):
    """One model on all the items of one shape."""

    measure = ".measure.local:answer"

    model: Model
    precision: Precision
    decoding: Decoding
    examples: str
    questions: tuple[str, ...]

    @property
    def cost(self) -> float:
        """Tokens, roughly."""
        return sum(len(question) / 4 + self.decoding.max_tokens for question in self.questions)


class ServedAnswer(Cell):
    """One request, so that a failure or an added item costs no other."""

    measure = ".measure.served:answer"

    server: Served
    decoding: Decoding
    prompt: str

    @property
    def job(self) -> str:
        """One job a server, so that its concurrency holds for the whole run."""
        return self.server.url.partition("://")[2]

    def identity(self, pins: Mapping[str, str]) -> dict[str, Any]:
        """How patiently a request is sent cannot change its answer."""
        server = self.server.model_dump(include={"url", "model", "seed"})
        return super().identity(pins) | {"server": server}


class Program(Record):
    source: str
    call: str


class Runs(Cell):
    """The programs that one model wrote for one shape."""

    measure = ".measure.execution:execute"

    executor: Executor
    programs: tuple[Program, ...]
