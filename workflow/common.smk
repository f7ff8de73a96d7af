# Wiring that all studies share. The logic is in claimlock.pipeline.wiring.

import re
import shlex
import sys

from claimlock import layout
from claimlock.gates.board import Board
from claimlock.pipeline.settings import Settings
from claimlock.pipeline.wiring import Wiring, plain_errors
from claimlock.registration.loading import registered_names, study_of
from claimlock.registration.schema import NAME_PATTERN
from claimlock.report.terminal import print_board
from claimlock.studies import find_study, study_names
from claimlock.study import Measure

with plain_errors():
    SETTINGS = Settings.load(config)
    STUDY_OF = {name: study_of(name) for name in registered_names()}
    STUDIES = {name: find_study(name) for name in study_names()}

WIRING = Wiring(find_study, is_main_process=workflow.is_main_process)

CONDA = str(layout.BUNDLE / "envs/claimlock.yaml")


wildcard_constraints:
    name=NAME_PATTERN,
    step=r"\w+",
    job=r"[\w.-]+",


# Snakemake does not track a param whose function takes `resources`, so moving the installation or
# changing the machine reruns nothing.
def launcher(wildcards, resources):
    return f"{shlex.quote(sys.executable)} -m claimlock"


def machine(wildcards, resources):
    return f"--device {SETTINGS.device} --batch-tokens {SETTINGS.batch_tokens or 0}"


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
    return lambda w: WIRING.threads(w.name, step, workflow.cores)


def priority_of(step):
    return lambda wildcards: WIRING.priority(wildcards.name, step, wildcards.job)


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
