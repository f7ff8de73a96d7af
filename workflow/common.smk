# Wiring that all studies share. The logic is in claimlock.pipeline: wiring and scheduling.

import gc
import re
from functools import cache

from snakemake.settings.types import DeploymentMethod

from claimlock import layout
from claimlock.gates.board import Board
from claimlock.pipeline.launcher import claimlock_command
from claimlock.pipeline.machine import Machine
from claimlock.pipeline.scheduling import Scheduling
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.wiring import Wiring, is_news, plain_errors
from claimlock.registration.loading import registered_names, study_of
from claimlock.registration.schema import NAME_PATTERN
from claimlock.report.terminal import print_board
from claimlock.studies import find_study, study_names
from claimlock.study import Measure

gc.set_threshold(100_000)  # the audit reads thousands of records, and leaves next to no garbage

with plain_errors():
    SETTINGS = Settings.load(config, as_module=not workflow.modifier.is_main_snakefile())
    STUDY_OF = {name: study_of(name) for name in (*registered_names(), *SETTINGS.registrations)}
    STUDIES = {name: find_study(name) for name in study_names() if name in STUDY_OF.values()}

WIRING = Wiring(find_study, is_main_process=workflow.is_main_process)
CONDA = str(SETTINGS.conda_env.resolve())
COMMAND = claimlock_command(
    in_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
)

# Local jobs run side by side only as far as memory and GPUs go. Clusters always set `--jobs`.
if workflow.nodes is None and workflow.is_main_process:
    for resource, limit in Machine(SETTINGS, is_cluster=False).limits().items():
        if resource not in workflow.global_resources:
            workflow.register_resource(resource, limit)


onstart:
    logger.addFilter(is_news)
    with plain_errors():
        scheduling().machine.require_device()


onerror:
    if scheduling().machine.is_cluster:  # local jobs have written to the terminal
        for line in WIRING.last_words():
            logger.error(line)


wildcard_constraints:
    name=NAME_PATTERN,
    step=r"\w+",
    job=r"[\w.-]+",


@cache
def scheduling():
    """Made on first use, since the executor is unknown while the workflow is parsed."""
    is_cluster = workflow.non_local_exec or workflow.remote_exec
    return Scheduling(WIRING, Machine(SETTINGS, is_cluster))


# Snakemake does not track a param whose function takes `resources`, so moving the installation or
# changing the machine reruns nothing.
def launcher(wildcards, resources):
    return COMMAND


def machine_options(wildcards, resources):
    lease = resources.get("gpu", 0) if scheduling().machine.gpus else 0
    batch = SETTINGS.batch_tokens or 0
    return f"--device {SETTINGS.device} --batch-tokens {batch} --lease-gpus {lease}"


def shard_size(wildcards):
    return scheduling().machine.shard_token_gb()


def registrations_of(study):
    """A pattern that matches the names of a study's registrations."""
    return "|".join(re.escape(name) for name in STUDY_OF if STUDY_OF[name] == study) or "$^"


def plan_of(step=None):
    """The registration and the step's stamp, which are inputs of every cheap rule."""
    return lambda w: WIRING.plan_inputs(w.name, step or w.step)


def results_before(step=None):
    return lambda w: WIRING.earlier_outputs(w.name, step or w.step, checkpoints.request.get)


def all_results(wildcards):
    return WIRING.earlier_outputs(wildcards.name, None, checkpoints.request.get)


def threads_of(step):
    return lambda w: scheduling().threads(w.name, step, w.job, cores=workflow.cores)


def need_of(step, resource):
    def need(wildcards, threads, attempt):
        name, job = wildcards.name, wildcards.job
        return getattr(scheduling().needs(name, step, job, threads, attempt), resource)

    return need


def priority_of(step):
    return lambda w: scheduling().priority(w.name, step, w.job)


def turn_of(step):
    """Waiting on a checkpoint orders jobs, and leaves no input that could later look changed."""

    def wait(w):
        if WIRING.waits_for(w.name) and not layout.manifest_file(w.name, step, w.job).exists():
            checkpoints.turn.get(name=w.name)
        return []

    return wait


def parents_claims(wildcards):
    return [str(layout.claims_file(name)) for name in WIRING.waits_for(wildcards.name)]


def claims_of(*names):
    """Opening a registration first turns any fault in it into one plain message."""
    return lambda w: [str(layout.claims_file(WIRING.experiment(n).name)) for n in names]


def sources_of(*names):
    return lambda w: [str(layout.sources_file(WIRING.experiment(n).name)) for n in names]


configured_claims = claims_of(*SETTINGS.registrations)


def print_boards():
    for name in WIRING.opened:
        if layout.claims_file(name).exists():
            print_board(Board.read(layout.claims_file(name)))
