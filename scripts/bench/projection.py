"""The hours that `rope-1b` would take, from a sample of its cells on random models of its shapes.

Every cell counts, as if no gate shut. Starting a job and storing a cell are left out.
"""

import contextlib
import pkgutil
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import yaml
from harness import Row

from claimlock import layout
from claimlock.cli.common import open_experiment
from claimlock.cli.project import init
from claimlock.evidence.cell import Bench
from claimlock.evidence.request import calls, measure_reference
from claimlock.pipeline.survey import survey
from claimlock.studies.rope.cells import RopeCell

MODELS = ("llama-3.2-1b", "olmo-1b", "tinyllama-1.1b")
AUTHORS_HOURS = 200
#: Timed for each model and kind of cell, with this many sequences: one batch on a GPU.
_CELLS, _SEQUENCES = 6, 32


def projected_row(folders: Mapping[str, str], precision: str, device: str) -> Row:
    """`folders` has a stand-in for each of `MODELS`."""
    bench, hours = replace(Bench.whole_machine(), device=device), defaultdict[str, float](float)
    with tempfile.TemporaryDirectory() as project, contextlib.chdir(project):
        _register(folders, precision)
        requests = [step.evidence.request for step in survey(open_experiment("rope-1b"))]
        wanted = {cell.key: cell.cell() for request in requests for cell in request.cells}
        for cells in calls(wanted.values()):
            seconds = _seconds_a_token(cells, bench) * sum(cell.cost for cell in cells)
            hours[type(cells[0]).__name__] += seconds / 3600
    total = sum(hours.values())
    name = f"rope-1b, {len(wanted):,} cells in {total:.1f} hours, {precision}, {device}"
    return Row(name, AUTHORS_HOURS / total, 2, notes={"hours": total, **hours})


def _register(folders: Mapping[str, str], precision: str) -> None:
    """The shipped plan with the stand-ins, and with the corpora that need no download."""
    init()
    plan, transfer = (
        yaml.safe_load(layout.plan_file(name).read_text()) for name in ("rope-1b", "rope-transfer")
    )
    design = plan["design"]
    for part in (design, design["pilot"], design["option_a"]):
        for model in part["models"]:
            model["source"] = folders[model["name"]]
    design["precision"] = precision
    design["transfer"]["corpora"] = transfer["design"]["transfer"]["corpora"]
    layout.plan_file("rope-1b").write_text(yaml.safe_dump(plan))


def _seconds_a_token(cells: list[RopeCell], bench: Bench) -> float:
    """After a first cell, which loads the model."""
    sample = [
        cell.model_copy(update={"sequences": min(cell.sequences, _SEQUENCES)})
        for cell in random.Random(0).choices(cells, [cell.cost for cell in cells], k=1 + _CELLS)
    ]
    measure = pkgutil.resolve_name(measure_reference(type(sample[0])))
    done = [time.perf_counter() for _ in measure(sample, bench)]
    return (done[-1] - done[0]) / sum(cell.cost for cell in sample[1:])
