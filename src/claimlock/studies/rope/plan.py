"""The cells that each measuring step needs. Until a decision is made, the most that it could."""

from collections.abc import Iterator
from functools import partial

from claimlock.evidence.cell import Cell
from claimlock.records import Scalar
from claimlock.study import Inputs

from .cells import CentredCell, TaskCell, TextCell
from .conditions import HYPOTHESES, STRONG_CONDITIONS
from .decisions import Doses, FloorDecision, Lock, Screen
from .design import MAIN, Design, Panel
from .groups import Group, Treatment, gains_of, groups_of, treatments


def sweep(inputs: Inputs[Design]) -> Iterator[Cell]:
    """The long tasks at each candidate offset, and the short ones at each candidate gain."""
    design = inputs.design
    long = design.tasks_of("long")
    panel = Panel(phase="sweep", tasks=long, spans=design.sweep.offsets, seeds=design.sweep.seeds)
    for group in groups_of(design, {"offsets": panel}, None):
        yield group.side_cell(Treatment(), "sweep", design.sweep.sequences)

    if titration := design.titration:
        panel = Panel(phase="sweep", tasks=design.tasks_of("short"), seeds=design.sweep.seeds[:1])
        ladder = [Treatment(h.condition, gain) for h in HYPOTHESES for gain in titration.gains]
        for group in groups_of(design, {"doses": panel}, None):
            for treatment in (Treatment(), *ladder):
                yield group.side_cell(treatment, "titration", titration.sequences)


def extended_sweep(inputs: Inputs[Design]) -> Iterator[Cell]:
    design = inputs.design
    if option := design.option_a:
        panel = Panel(
            phase="option A",
            tasks=design.tasks_of("long"),
            spans=option.offsets,
            seeds=design.sweep.seeds,
            models=option.models,
        )
        for group in groups_of(design, {"offsets": panel}, None):
            yield group.side_cell(Treatment(), "sweep", design.sweep.sequences)


def baselines(inputs: Inputs[Design], *, pilot: bool = False) -> Iterator[Cell]:
    for group in _groups(inputs, pilot):
        yield from _baselines_of(group)


def fallback(inputs: Inputs[Design], *, pilot: bool = False) -> Iterator[Cell]:
    screen = Screen.model_validate(inputs.document("pilot_" * pilot + "screen") or {})
    if lock := _lock(inputs):
        retest = set(screen.retest)
        for group in _groups(inputs, pilot):
            if group.id in retest:
                for cell in _baselines_of(group.at_fallback(lock)):
                    yield cell.model_copy(update={"labels": cell.labels | {"phase": "fallback"}})


def ablations(inputs: Inputs[Design], *, pilot: bool = False) -> Iterator[TaskCell]:
    doses = _doses(inputs)
    for group in _above_the_floor(inputs, pilot):
        gains = gains_of(group.model, doses, group.panel.gain)
        for treatment in treatments(group.panel.conditions, inputs.design.draws, gains):
            yield group.cell(treatment)


def centred_kernels(inputs: Inputs[Design]) -> Iterator[Cell]:
    """The main matrix again, on the sequences that gave its raw kernels."""
    plain = [group.cell(Treatment()) for group in _above_the_floor(inputs, False)]
    for cell in (*plain, *ablations(inputs)):
        if cell.labels["panel"] == MAIN:
            labels = cell.labels | {"phase": "centred kernels"}
            yield CentredCell(**dict(cell) | {"sequences": cell.kernel_sequences, "labels": labels})


def perplexity(inputs: Inputs[Design]) -> Iterator[Cell]:
    design, doses = inputs.design, _doses(inputs)
    if not (text := design.transfer):
        return
    for model in design.models:
        ablated = list(treatments(STRONG_CONDITIONS, design.draws, gains_of(model, doses)))
        for name, corpus in sorted(text.corpora.items()):
            for seed in text.seeds or design.seeds:
                labels: dict[str, Scalar] = {"phase": text.phase, "panel": "tier1"}
                labels |= {"model": model.name, "corpus": name, "seed": seed}
                for treatment in (Treatment(), *ablated):
                    intervention = treatment.intervention(design, model)
                    yield TextCell(
                        model=model,
                        precision=design.precision,
                        intervention=intervention,
                        seed=seed,
                        length=text.length,
                        sequences=text.sequences,
                        corpus=corpus,
                        windows=() if intervention else (text.window, *text.other_windows),
                        layers=0 if intervention else text.layers,
                        labels=labels | treatment.labels,
                    )


pilot_baselines = partial(baselines, pilot=True)
pilot_fallback = partial(fallback, pilot=True)
pilot_ablations = partial(ablations, pilot=True)


def _lock(inputs: Inputs[Design]) -> Lock | None:
    document = inputs.document("long_offset_lock")
    return Lock.model_validate(document) if document else None


def _doses(inputs: Inputs[Design]) -> Doses:
    """Before the titration has run, a gain of its own for each band, which needs the most cells."""
    design, document = inputs.design, inputs.document("doses")
    if document is None and design.titration:
        ends = {"high": max(design.titration.gains), "low": min(design.titration.gains)}
        unknown = [
            {"model": model.name, "band": band, "gain": gain, "kept": None}
            for model in design.models
            for band, gain in ends.items()
        ]
        document = {"doses": unknown}
    return Doses.model_validate(document or {})


def _groups(inputs: Inputs[Design], pilot: bool) -> Iterator[Group]:
    return groups_of(inputs.design, inputs.design.panels_of(pilot=pilot), _lock(inputs))


def _baselines_of(group: Group) -> Iterator[TaskCell]:
    yield group.cell(Treatment())
    if count := group.design.sequences.floor:
        yield group.side_cell(Treatment(), "floor", count)


def _above_the_floor(inputs: Inputs[Design], pilot: bool) -> Iterator[Group]:
    floor = FloorDecision.model_validate(inputs.document("pilot_" * pilot + "floor") or {})
    limited, retested, lock = set(floor.floor_limited), set(floor.at_fallback), _lock(inputs)
    for group in _groups(inputs, pilot):
        if group.id not in limited:
            yield group.at_fallback(lock) if lock and group.id in retested else group
