"""How one run of a program ended."""

from dataclasses import dataclass
from typing import Literal

#: `error` is the model's. `time`, `memory` and `output` are the executor's caps, and `unsupported`
#: is valid Python that the executor cannot run.
Status = Literal["ok", "error", "time", "memory", "output", "unsupported"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    #: The result as `values.spell` gives it, or the name of the exception.
    value: str = ""
