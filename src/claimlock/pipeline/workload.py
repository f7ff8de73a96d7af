"""How large a job's work is: its model's size, and the tokens that it still has to read."""

import json
import math
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

lazy from safetensors import SafetensorError, safe_open

from claimlock.evidence.cell import Cell
from claimlock.evidence.request import Request
from claimlock.evidence.sources import Model, sources_in

#: Python, torch, and one batch's activations and cache.
_OVERHEAD_BYTES = 2e9
#: Loading converts weights a tensor at a time, and the allocator wastes some.
_HEADROOM = 1.3


@dataclass(frozen=True)
class ModelSize:
    parameters: int
    #: Those that every token is multiplied by: all but the embeddings and the head.
    active: int
    #: Whether the figures come from its name alone, as its weights are not here.
    nominal: bool = False


@dataclass(frozen=True)
class Workload:
    #: The cells of one job that the store lacks.
    cells: tuple[Cell, ...] = ()

    @cached_property
    def model(self) -> Model | None:
        sources = sources_in(self.cells[:1]).values()
        return next((source for source in sources if isinstance(source, Model)), None)

    @cached_property
    def size(self) -> ModelSize | None:
        return model_size(self.model) if self.model else None

    @cached_property
    def tokens(self) -> float:
        return sum(cell.cost for cell in self.cells)

    @cached_property
    def flop(self) -> float:
        """A multiplication and an addition for each weight and token. Attention is left out."""
        return 2 * size.active * self.tokens if (size := self.size) else 0

    @cached_property
    def memory_bytes(self) -> float:
        if not (size := self.size):
            return _OVERHEAD_BYTES
        # `auto` loads the model in float32 before it decides.
        halved = all(getattr(cell, "precision", None) == "bfloat16" for cell in self.cells)
        return _OVERHEAD_BYTES + _HEADROOM * size.parameters * (2 if halved else 4)


def workloads(request: Request, stored: Container[str]) -> Iterator[Workload]:
    wanted = {cell.key: cell for cell in request.cells}
    for job in request.jobs:
        yield Workload(tuple(wanted[key].cell() for key in job.keys if key not in stored))


def model_size(model: Model) -> ModelSize | None:
    """From the headers of its weights; failing those, from a name such as Llama-3.2-1B."""
    if files := model.local_files():
        return _counted(tuple((path, path.stat().st_mtime_ns) for path in files.values()))
    if named := re.search(r"[-_](\d+(?:\.\d+)?)([mb])(?![a-z])", Path(model.source).name.lower()):
        parameters = round(float(named[1]) * {"m": 1e6, "b": 1e9}[named[2]])
        return ModelSize(parameters, parameters, nominal=True)
    return None


@cache
def _counted(versions: tuple[tuple[Path, int], ...]) -> ModelSize | None:
    files = {path.name: path for path, _ in versions}
    shapes = []
    try:
        config = json.loads(files["config.json"].read_bytes())
        for path in (path for path in files.values() if path.suffix == ".safetensors"):
            with safe_open(path, "numpy") as weights:
                tensors = map(weights.get_slice, weights.keys())
                # Some checkpoints also hold attention masks, as bytes.
                shapes += [t.get_shape() for t in tensors if "F" in t.get_dtype()]
    except SafetensorError, ValueError:
        return None  # loading it will say what is wrong
    vocabulary = config.get("text_config", config).get("vocab_size")
    return ModelSize(
        parameters=sum(map(math.prod, shapes)),
        active=sum(math.prod(shape) for shape in shapes if vocabulary not in shape),
    )
