"""What the cells that remain will cost in time and memory."""

import sys
from collections.abc import Sequence
from typing import Literal

from claimlock.evidence.cell import Bench
from claimlock.evidence.sources import sources_in
from claimlock.pipeline.experiment import Experiment
from claimlock.pipeline.machine import GPU_FLOPS
from claimlock.pipeline.probe import PATIENCE_SECONDS, Cost, matrix_flops, time_job
from claimlock.pipeline.progress import duration
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.survey import StepSurvey
from claimlock.pipeline.workload import Workload, workloads
from claimlock.records import Record

#: `matrix` goes by the models' sizes and a timed matrix product; `cells` times real cells.
Probe = Literal["matrix", "cells"]

#: The share of a bare matrix product's speed that a decoder reaches.
_EFFICIENCY = 0.8
#: Starting Python, importing torch and loading a model.
_STARTING_SECONDS = 5


class JobForecast(Record):
    step: str
    job: str
    cells: int
    #: On this machine, with one job at a time. Null where there is nothing to go by.
    seconds: float | None
    memory_gb: float | None


class Forecast(Record):
    probe: Probe
    seconds: float | None
    #: The peak of the largest job.
    memory_gb: float | None
    #: On one GPU of the speed that the SLURM requests assume.
    gpu_seconds: float | None
    jobs: tuple[JobForecast, ...]
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        if self.seconds is None or self.memory_gb is None:
            return list(self.notes)
        where = "on this machine's CPUs" if self.probe == "matrix" else "on this machine"
        total = f"Remaining: about {duration(self.seconds)} {where}"
        if self.gpu_seconds:
            total += f" ({duration(self.gpu_seconds)} on a {GPU_FLOPS / 1e12:.0f} TFLOP/s GPU)"
        return [f"{total}, with up to {self.memory_gb:.1f} GB of memory a job.", *self.notes]


def forecast(
    experiment: Experiment, surveyed: Sequence[StepSurvey], probe: Probe
) -> Forecast | None:
    """None if no cell remains. Only the probe `cells` fetches or loads a model."""
    remaining = [
        (item.step, work)
        for item in surveyed
        for work in workloads(item.evidence.request, item.evidence.hashes)
        if work.cells
    ]
    if not remaining:
        return None
    timed = probe == "cells"
    sized = [work for _, work in remaining if work.size]
    flops = matrix_flops() * _EFFICIENCY if sized and not timed else 0
    jobs = []
    for step, work in remaining:
        cost = _timed(step, work) if timed else _reckoned(work, flops)
        jobs.append(
            JobForecast(
                step=step,
                job=work.cells[0].job,
                cells=len(work.cells),
                seconds=cost.seconds if cost else None,
                memory_gb=cost.memory_bytes / 1e9 if cost else None,
            )
        )

    notes = []
    if unplanned := [item.step for item in surveyed if not item.exact and not item.cells]:
        notes.append(f"Not counted until earlier steps have run: {', '.join(unplanned)}.")
    if unknown := list(dict.fromkeys(job.step for job in jobs if job.seconds is None)):
        why = f"gave no cell in {PATIENCE_SECONDS} s" if timed else "have no model of known size"
        notes.append(f"Not counted: jobs of {', '.join(unknown)} that {why}.")
    if not timed:
        if any(work.size.nominal for work in sized if work.size):
            notes.append("Models that are not downloaded are sized by their names.")
        notes.append(f"To time real cells: claimlock status {experiment.name} --probe")
    return Forecast(
        probe=probe,
        seconds=sum(job.seconds or 0 for job in jobs) or None,
        memory_gb=max(job.memory_gb or 0 for job in jobs) or None,
        gpu_seconds=None if timed else _gpu_seconds(sized),
        jobs=tuple(jobs),
        notes=tuple(notes),
    )


def _reckoned(work: Workload, flops: float) -> Cost | None:
    return Cost(_STARTING_SECONDS + work.flop / flops, work.memory_bytes) if work.size else None


def _gpu_seconds(sized: Sequence[Workload]) -> float | None:
    return sum(_STARTING_SECONDS + work.flop / GPU_FLOPS for work in sized) or None


def _timed(step: str, work: Workload) -> Cost | None:
    print(f"Timing {step} {work.cells[0].job}", file=sys.stderr)
    for source in sources_in(work.cells).values():
        source.fetch()
    settings, threads = Settings.load(), Bench.whole_machine().threads
    return time_job(work.cells, Bench(settings.device, threads, settings.batch_tokens))
