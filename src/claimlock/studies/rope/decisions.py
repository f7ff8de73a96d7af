"""What the cheap steps decide for the measuring steps after them."""

import hashlib
from typing import Literal, NamedTuple

from claimlock.records import Record, Stored, to_json


class Lock(Stored):
    """long_offset_lock.json."""

    status: Literal["ok", "failed"]
    #: The digest of the sweep's cells.
    source_run_id: str
    threshold: float
    min_pass_rate: float
    lock_policy: str = "per_task_model_majority"
    long_task_policy: str
    lock_resolution_mode: Literal["strict_two_task", "retrieval_only_fallback"]
    candidate_order: tuple[int, ...]
    task_feasible_by_offset: dict[int, dict[str, bool]]
    selected_long_offsets: tuple[int, ...]
    fallback_spans: tuple[int, ...]
    active_long_tasks: tuple[str, ...]
    effective_models: tuple[str, ...]

    @property
    def file_sha256(self) -> str:
        return hashlib.sha256(to_json(self)).hexdigest()


class Dose(Record):
    model: str
    band: str
    gain: float
    #: The share of the short tasks' headroom left at that gain, on the titration's sequences.
    kept: float | None


class Doses(Stored):
    """doses.json."""

    doses: tuple[Dose, ...] = ()


class GroupId(NamedTuple):
    """Cells that share their sequences, and so their baseline and their floor decision."""

    panel: str
    model: str
    task: str
    #: -1 where the sequences take the task's own spans, or the locked ones, in turn.
    span: int
    seed: int


class Screen(Stored):
    """screen.json: the long tasks whose baselines get a second try at the fallback spans."""

    retest: tuple[GroupId, ...] = ()


class FloorDecision(Stored):
    """floor.json."""

    threshold: float | None = None
    #: Their ablations are pruned.
    floor_limited: tuple[GroupId, ...] = ()
    at_fallback: tuple[GroupId, ...] = ()
