"""Fake evidence for `claimlock calibrate`.

Under the null every removal does the same harm at every distance, and moves the kernels as much as
a random one. The sweep is not simulated: a lock that failed would hide the gate's false passes.
"""

from functools import cache

import numpy as np
import pandas as pd

from claimlock.study import Tables
from claimlock.tasks.cued import cued_questions

from .conditions import (
    BASELINE,
    HYPOTHESES,
    STRONG_CONDITIONS,
    parse_condition,
)
from .design import Design, Task, Transfer
from .groups import Treatment, groups_of, treatments

_BASELINE, _HARM = 0.6, 0.15
#: The mean |ΔR²| of any removal. H3's rule is at its laxest just under its `noise`.
_SHIFT, _HEADS = 0.008, 8
_MOST_TOKENS = 2_000
_HURTS = {(hypothesis.band, hypothesis.hurts) for hypothesis in HYPOTHESES}


def simulate(design: Design, effect: float, rng: np.random.Generator) -> Tables:
    """`effect` is the contrast of both hypotheses. Every other planted effect grows with it."""
    tables = _stage(_layout(design.model_dump_json(), False), "", effect, rng)
    if design.pilot:
        tables |= _stage(_layout(design.model_dump_json(), True), "pilot_", effect, rng)
    if design.kernel_shift.centred:
        cells = [tables[step]["cell"] for step in ("baselines", "ablations")]
        tables["centred_kernels"] = {"cell": pd.concat(cells)}
    if design.transfer:
        tables["perplexity"] = {"rows": _text(design, design.transfer, effect, rng)}
    return tables


@cache
def _layout(design_json: str, pilot: bool) -> pd.DataFrame:
    """A row a cell, with its number of questions and its share of the planted effect."""
    design, rows = Design.model_validate_json(design_json), []
    norms = {m.name: ("rmsnorm", "layernorm")[i % 2] for i, m in enumerate(design.models)}
    rms_share = list(norms.values()).count("rmsnorm") / len(norms)
    for group in groups_of(design, design.panels_of(pilot=pilot), None):
        task, norm = design.tasks[group.id.task], norms.get(group.model.name, "rmsnorm")
        questions = _questions(task, group.spans, group.panel.length or design.length)
        # The families differ by the effect where H4 is asked, and the pooled contrast is the same.
        weight = 1 + ((norm == "rmsnorm") - rms_share) * bool(design.families)
        ablated = treatments(group.panel.conditions, design.draws, {"high": 0.0, "low": 0.0})
        for treatment in (Treatment(), *ablated):
            cell = group.cell(treatment)
            spec = cell.intervention
            aimed = spec is not None and not parse_condition(treatment.condition).is_drawn
            hurt = spec is not None and aimed and (spec.band, task.role) in _HURTS
            planted = {"aimed": aimed, "weight": weight * hurt, "norm": norm}
            rows.append(cell.labels | planted | {"questions": questions * cell.sequences})
    return pd.DataFrame(rows).assign(pair=-1, sequence=0)


def _stage(
    layout: pd.DataFrame, stage: str, effect: float, rng: np.random.Generator
) -> dict[str, dict[str, pd.DataFrame]]:
    ablated = (layout.condition != BASELINE).to_numpy()
    chance = np.clip(_BASELINE - _HARM * ablated - effect * layout.weight, 0.01, 1)
    accuracy = rng.binomial(layout.questions, chance) / layout.questions
    rows = layout.assign(accuracy=accuracy, nll=-np.log(accuracy.clip(lower=0.01)))
    shift = _SHIFT * ablated * (1 + 20 * effect * layout.aimed.to_numpy())
    r2 = 0.5 + shift[:, None] * rng.exponential(size=(len(layout), _HEADS))
    lengths = 1 + 0.01 * ablated[:, None] * rng.normal(size=(len(layout), 3))
    cells = layout.assign(r2=list(r2), lengths=list(lengths))
    return {
        f"{stage}baselines": {"rows": rows[~ablated], "cell": cells[~ablated]},
        f"{stage}ablations": {"rows": rows[ablated], "cell": cells[ablated]},
    }


def _questions(task: Task, spans: tuple[int, ...], length: int) -> int:
    return task.targets or round(np.mean([cued_questions(length, gap) for gap in spans]))


def _text(design: Design, rule: Transfer, effect: float, rng: np.random.Generator) -> pd.DataFrame:
    """Every removal adds noise to each token's loss. A planted one adds more on its own side."""
    size, rows = min(rule.length * rule.sequences, _MOST_TOKENS), []
    size += max(windows := (rule.window, *rule.other_windows))
    sides = {h.condition: 1 if h.hurts == "short" else -1 for h in HYPOTHESES}
    ablated = list(treatments(STRONG_CONDITIONS, design.draws, {"high": 0.0, "low": 0.0}))
    for model in design.models:
        for corpus in rule.corpora:
            for seed in rule.seeds or design.seeds:
                sample = {"model": model.name, "corpus": corpus, "seed": seed}
                nll, locality = rng.exponential(3, size), rng.random(size)
                localities = {f"locality_{window}": locality for window in windows}
                rows.append(sample | Treatment().labels | {"nll": nll} | localities)
                for treatment in ablated:
                    planted = effect * (sides.get(treatment.condition, 0) * (locality - 0.5) > 0)
                    changed = nll + rng.normal(0.1, 0.3, size) + planted
                    rows.append(sample | treatment.labels | {"nll": changed})
    return pd.DataFrame(rows)
