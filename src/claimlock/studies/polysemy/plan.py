"""The cells of each measuring step."""

from collections.abc import Iterator
from typing import Any

from claimlock.evidence.cell import Cell
from claimlock.study import Inputs

from .cells import Links, Outputs, Pilot, Prompts, Subjects
from .design import COVERAGE, Design


def pilots(inputs: Inputs[Design]) -> Iterator[Cell]:
    design = inputs.design
    yield Outputs(**_model(design), zone=design.zone, count=design.labelling.outputs)
    yield Links(**_model(design), lexicon=design.lexicon)
    for name in design.audited:
        yield _pilot(design, name)


def coverage(inputs: Inputs[Design]) -> Iterator[Cell]:
    """The last pilot, and the output tokens of the layers that the others did not scan."""
    design = inputs.design
    for zone in ((0.0, design.zone[0]), (design.zone[1], 1.0)):
        if zone[0] < zone[1]:
            yield Outputs(**_model(design), zone=zone, count=design.labelling.outputs)
    yield _pilot(design, COVERAGE)


def followup(inputs: Inputs[Design]) -> Iterator[Cell]:
    """The labels' held-out subjects, and the selectivity prompts of the features in the zones."""
    design, wanted = inputs.design, inputs.document("followup")
    if wanted is None:
        return
    for scan, subjects in wanted["subjects"].items():
        yield Subjects(
            **_model(design),
            scoring=design.scoring,
            zone=design.zone if scan == "early" else (0.0, 1.0),
            subjects=subjects,
            labels={"scan": scan},
        )
    for name, probe in design.selectivity.probes.items():
        if items := wanted["items"][name]:
            conditions = probe.model_dump(exclude={"relation"}) | {"bare": [design.scoring.prompt]}
            yield Prompts(
                **_model(design),
                score=design.scoring.score,
                conditions=conditions,
                items=items,
                labels={"probe": name},
            )


def _pilot(design: Design, name: str) -> Pilot:
    pilot = design.all_pilots[name]
    return Pilot(
        **_model(design),
        scoring=design.scoring,
        zone=design.zone_of(name),
        name=name,
        seed=design.seed,
        sample=pilot.sample,
        excluded={other: design.audited[other].sample for other in pilot.excludes},
        lexicon=design.lexicon,
        labels={"pilot": name},
    )


def _model(design: Design) -> dict[str, Any]:
    return {"model": design.model, "precision": design.precision}
