"""Requests, which say what a step needs measured, and manifests, which say what it got."""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.util import resolve_name
from itertools import islice
from typing import Any

from claimlock.errors import InputError
from claimlock.evidence import store
from claimlock.evidence.cell import Cell
from claimlock.evidence.code import code_digest, code_files
from claimlock.evidence.kept import accepted_digests
from claimlock.evidence.sources import Model, Pin, sources_in
from claimlock.records import Record, Scalar, Sealed, Stored, digest

#: The most cells in one step.
MAX_CELLS = 200_000


class Wanted(Record):
    """One cell of a request."""

    key: str
    #: The digest of the measuring code in `key`: an older one where its evidence was kept.
    code: str
    kind: str
    fields: dict[str, Any]
    labels: dict[str, Scalar]

    def cell(self) -> Cell:
        kind: type[Cell] = pkgutil.resolve_name(self.kind)
        return kind.model_validate(self.fields)


class Job(Record):
    #: Ends in a hash of its keys, so a manifest under this id never goes out of date.
    id: str
    keys: tuple[str, ...]
    cost: float
    source_bytes: int


class Request(Stored):
    #: Why the step measures nothing, if a gate stopped it.
    skipped: str | None = None
    #: The digest of each measuring module when the request was made.
    code: dict[str, str] = {}
    #: The older digests whose evidence could stand in for those, by `claimlock keep`.
    kept: tuple[str, ...] = ()
    jobs: tuple[Job, ...] = ()
    cells: tuple[Wanted, ...] = ()


class Manifest(Sealed):
    """The hash of each cell of a job, by key; null where measuring it failed."""

    cells: dict[str, str | None]


def measure_reference(kind: type[Cell]) -> str:
    """`Cell.measure` as an absolute `module:function`."""
    return resolve_name(kind.measure, kind.__module__.rpartition(".")[0])


def calls(cells: Iterable[Cell]) -> list[list[Cell]]:
    """A job's cells, by call of a measuring function. Each call has one model at one precision.

    A job goes by a model's name, which other weights may have too.
    """
    groups = defaultdict(list)
    for cell in cells:
        models = tuple(s.id for s in sources_in(cell).values() if isinstance(s, Model))
        precision = getattr(cell, "precision", None)
        groups[measure_reference(type(cell)), models, precision].append(cell)
    return list(groups.values())


def measuring_module(kind: type[Cell]) -> str:
    """The code in a cell's key: its measuring module, and its own if that does not import it."""
    module = measure_reference(kind).partition(":")[0]
    return module if kind.__module__ in code_files(module) else f"{module}+{kind.__module__}"


def cell_key(cell: Cell, pins: Mapping[str, str], *, code: str, epoch: int) -> str:
    return digest([measure_reference(type(cell)), code, epoch, cell.identity(pins)])


def make_request(
    cells: Iterable[Cell], pins: Mapping[str, Pin], *, epoch: int, shard_bytes: float | None = None
) -> Request:
    """Key the cells, and group them into jobs.

    A job's work is the cost of its cells times the size of its sources; `shard_bytes` caps it.
    """
    digests = {name: pin.digest for name, pin in pins.items()}
    cells = list(islice(cells, MAX_CELLS + 1))
    if len(cells) > MAX_CELLS:
        raise InputError(
            f"The design needs over {MAX_CELLS:,} cells in one step. Make it smaller, or split it "
            "into several registrations."
        )
    modules = {kind: measuring_module(kind) for kind in dict.fromkeys(map(type, cells))}
    accepted = {module: accepted_digests(code_digest(module)) for module in modules.values()}
    wanted = []
    job_of: dict[str, str] = {}
    groups: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        kind = type(cell)
        codes = accepted[modules[kind]]
        keys = [(cell_key(cell, digests, code=code, epoch=epoch), code) for code in codes]
        key, code = next((k for k in keys if len(keys) > 1 and store.find(k[0])), keys[0])
        wanted.append(
            Wanted(
                key=key,
                code=code,
                kind=f"{kind.__module__}:{kind.__qualname__}",
                fields=cell.model_dump(mode="json"),
                labels=cell.labels,
            )
        )
        # The same weights under two names give the same cell, which one job measures.
        groups[job_of.setdefault(key, cell.job)][key] = cell
    jobs = [job for name, group in groups.items() for job in _jobs(name, group, pins, shard_bytes)]
    current = {module: codes[0] for module, codes in accepted.items()}
    kept = tuple(code for codes in accepted.values() for code in codes[1:])
    return Request(code=current, kept=kept, jobs=tuple(jobs), cells=tuple(wanted))


def _jobs(
    name: str, cells: dict[str, Cell], pins: Mapping[str, Pin], shard_bytes: float | None
) -> list[Job]:
    size = sum(pins[source].size for source in sources_in(list(cells.values())))
    shards: dict[int, list[str]] = defaultdict(list)
    work = 0.0
    for key, cell in cells.items():
        shards[int(work // shard_bytes) if shard_bytes else 0].append(key)
        work += cell.cost * size
    label = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).lstrip(".-")[:100] or "cells"
    return [
        Job(
            id=f"{label}-{digest(sorted(keys))[:16]}",
            keys=tuple(keys),
            cost=sum(cells[key].cost for key in keys),
            source_bytes=size,
        )
        for keys in shards.values()
    ]
