"""The matrix of a design: its groups of cells, and the conditions of each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from claimlock.evidence.sources import Model
from claimlock.records import Scalar

from .cells import HeadGroup, Intervention, TaskCell
from .conditions import BASELINE, parse_condition
from .decisions import Doses, GroupId, Lock
from .design import Design, Panel


@dataclass(frozen=True)
class Treatment:
    """A condition at one gain and one draw."""

    condition: str = BASELINE
    gain: float = 0.0
    draw: int = 0

    @property
    def labels(self) -> dict[str, Scalar]:
        return {"condition": self.condition, "gain": self.gain, "draw": self.draw}

    @property
    def is_primary(self) -> bool:
        if self.condition == BASELINE:
            return True
        parsed = parse_condition(self.condition)
        return parsed.severity == "strong" and not parsed.is_drawn

    def intervention(
        self, design: Design, model: Model, heads: HeadGroup | None = None
    ) -> Intervention | None:
        if self.condition == BASELINE:
            return None
        parsed, ladder = parse_condition(self.condition), design.severities
        shares = {"medium": (ladder.medium,), "strong": (ladder.medium, ladder.strong)}
        return Intervention(
            operator=parsed.operator,
            band=parsed.band,
            shares=shares.get(parsed.severity, ()),
            gain=self.gain,
            draw=self.draw,
            heads=heads,
            heads_of=model.name if heads else "",
        )


def treatments(
    conditions: tuple[str, ...], draws: int, gains: Mapping[str, float]
) -> Iterator[Treatment]:
    """`gains` is by band. A random control runs at the gain of each band that it stands beside."""
    for name in conditions:
        parsed = parse_condition(name)
        if parsed.operator not in ("ablate", "matched") or parsed.band == "each":
            levels = {0.0}
        else:
            levels = {gain for band, gain in gains.items() if parsed.band in (band, "random")}
        for gain in sorted(levels):
            for draw in range(draws if parsed.is_drawn else 1):
                yield Treatment(name, gain, draw)


def gains_of(model: Model, doses: Doses, fixed: float | None = None) -> dict[str, float]:
    found = {dose.band: dose.gain for dose in doses.doses if dose.model == model.name}
    return {band: found.get(band, 0.0) if fixed is None else fixed for band in ("high", "low")}


@dataclass(frozen=True)
class Group:
    design: Design
    panel: Panel
    id: GroupId
    model: Model
    spans: tuple[int, ...]
    fallback: bool = False
    labels: dict[str, Scalar] = field(default_factory=dict)

    def at_fallback(self, lock: Lock) -> Group:
        return replace(self, spans=lock.fallback_spans, fallback=True)

    def cell(self, treatment: Treatment) -> TaskCell:
        """A cell of the matrix, on the sequences that the contrasts use."""
        sizes = self.design.sequences
        count = sizes.primary if treatment.is_primary else sizes.controls
        return self.side_cell(treatment, "contrast", count, kernel_sequences=sizes.kernels)

    def side_cell(
        self, treatment: Treatment, stream: str, sequences: int, *, kernel_sequences: int = 0
    ) -> TaskCell:
        design = self.design
        labels = {"phase": self.panel.phase, "stream": stream, "fallback": self.fallback}
        applied = Treatment("unrotate_all") if self.panel.unrotated else treatment
        return TaskCell(
            model=self.model,
            precision=design.precision,
            intervention=applied.intervention(design, self.model, self.panel.heads),
            seed=self.id.seed,
            length=self.panel.length or design.length,
            sequences=sequences,
            generator=design.tasks[self.id.task].generator,
            pools=design.pools,
            spans=self.spans,
            stream=stream,
            kernel_sequences=kernel_sequences,
            labels=self.id._asdict() | labels | treatment.labels | self.labels,
        )


def groups_of(design: Design, panels: Mapping[str, Panel], lock: Lock | None) -> Iterator[Group]:
    """Before there is a lock, every long task at every candidate offset."""
    locked: dict[str, Scalar] = {"lock_sha256": lock.file_sha256} if lock else {}
    for key, panel in panels.items():
        for name in panel.tasks:
            task, labels = design.tasks[name], {}
            if panel.spans:
                choices: dict[int, tuple[int, ...]] = {span: (span,) for span in panel.spans}
            elif task.role == "short" or lock is None:
                choices = {-1: task.spans or design.sweep.offsets}
            elif name in lock.active_long_tasks and lock.selected_long_offsets:
                choices, labels = {-1: lock.selected_long_offsets}, locked
            else:
                continue
            for model in panel.models or design.models:
                for span, spans in choices.items():
                    for seed in panel.seeds or design.seeds:
                        group = GroupId(key, model.name, name, span, seed)
                        yield Group(design, panel, group, model, spans, labels=labels)
