"""How far an experiment has come, worked out from the store without loading or fetching a model."""

from dataclasses import dataclass

from claimlock.evidence import store
from claimlock.evidence.request import Request
from claimlock.evidence.sources import Pin
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.planning import plan_cells, why_skipped
from claimlock.pipeline.results import Results, StoredEvidence
from claimlock.study import Measure


@dataclass(frozen=True)
class StepSurvey:
    step: str
    evidence: StoredEvidence
    #: False where earlier steps are unfinished, so that the request is an upper bound or empty.
    exact: bool = True

    @property
    def cells(self) -> int:
        return len(self.evidence.keys)

    @property
    def stored(self) -> int:
        return len(self.evidence.hashes)


def survey(experiment: Experiment) -> list[StepSurvey]:
    """Walk the steps as a run would, as far as the store allows. Nothing is written."""
    unknown = {name: Pin(digest=f"unknown:{name}", size=0) for name in experiment.sources}
    pins = unknown | experiment.known_pins()
    results, found = Results(experiment), []
    for position, step in enumerate(experiment.steps):
        exact = all(item.complete for item in results.inputs(step.name).evidence.values())
        if isinstance(step, Measure):
            skipped = why_skipped(step, results) if exact else None
            request = Request(skipped=skipped) if skipped else plan_cells(step, results, pins)
            records = (store.find(cell.key) for cell in request.cells)
            evidence = StoredEvidence(request, {r.key: r.sha256 for r in records if r})
            results.evidence[step.name] = evidence
            found.append(StepSurvey(step.name, evidence, exact))
        elif exact and any(isinstance(later, Measure) for later in experiment.steps[position:]):
            analyze = experiment.study.function(step.function)
            results.findings[step.name] = analyze(results.inputs(step.name))
    return found


def recorded_survey(experiment: Experiment) -> list[StepSurvey]:
    """The same, read from results that are known to be finished and up to date."""
    steps = (step.name for step in experiment.steps if isinstance(step, Measure))
    return [StepSurvey(step, StoredEvidence.read(experiment.name, step)) for step in steps]
