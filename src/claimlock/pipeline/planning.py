"""Which cells a measuring step needs, given the gates and the results before it."""

from collections.abc import Mapping

from claimlock.evidence.request import Request, make_request
from claimlock.evidence.sources import Pin
from claimlock.gates.adjudicate import judge_gate
from claimlock.pipeline.results import Results
from claimlock.study import Step


def why_skipped(step: Step, results: Results) -> str | None:
    """The gate, or the unfinished or skipped step, that stands in this step's way."""
    plan = results.experiment.plan
    inputs = results.inputs(step.name)
    for name in inputs.evidence:
        if skipped := results.evidence[name].request.skipped:
            return skipped
        if not results.evidence[name].complete:
            return f"step '{name}' is incomplete"
    for name, gate in plan.gates.items():
        if step.name in gate.blocks and gate.otherwise == "skip":
            judged = judge_gate(name, plan, inputs.estimates)
            if not judged.open:
                return judged.reason
    return None


def plan_cells(
    step: Step, results: Results, pins: Mapping[str, Pin], *, shard_bytes: float | None = None
) -> Request:
    experiment = results.experiment
    cells = experiment.study.function(step.function)(results.inputs(step.name))
    return make_request(cells, pins, epoch=experiment.plan.evidence_epoch, shard_bytes=shard_bytes)
