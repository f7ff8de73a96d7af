"""A scratch project that tests drive as a user would, or, for speed, inside the test's process."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import yaml

from claimlock import cli, layout
from claimlock.cli.common import open_experiment
from claimlock.evidence.cell import Bench
from claimlock.evidence.request import Request
from claimlock.gates.board import Board
from claimlock.pipeline import measuring, steps
from claimlock.pipeline.audit import audit, refuse_if_broken
from claimlock.study import Measure

REPO = Path(__file__).parents[1]
DATA = Path(__file__).parent / "data"
#: Published results of the original studies. They are not part of the project, and may be absent.
PUBLISHED = Path(os.environ.get("CLAIMLOCK_PUBLISHED", REPO / "published")).resolve()


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        assert self.code == 0, self.text
        return json.loads(self.out)


def claimlock(*words):
    """Run the command line in this process."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    argv = mock.patch.object(sys, "argv", ["claimlock", *map(str, words)])
    with argv, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            cli.main()
        except SystemExit as stop:
            code = stop.code or 0
    return Outcome(code, out.getvalue(), err.getvalue())


class Project:
    """The project in the working directory."""

    def __init__(self, root):
        self.root = Path(root)

    def register(self, name, plan):
        """Write a registration, and configure it. `extends` reaches the shipped ones."""
        (self.root / layout.PREREG).mkdir(parents=True, exist_ok=True)
        (self.root / layout.plan_file(name)).write_text(yaml.safe_dump(plan, sort_keys=False))
        names = sorted(path.stem for path in (self.root / layout.PREREG).glob("*.yaml"))
        (self.root / layout.CONFIG).write_text(yaml.safe_dump({"registrations": names}))

    def add_coin_study(self):
        """The registration `coin`, of a study that needs no model."""
        shutil.copytree(DATA / "studies", self.root / "studies", ignore=lambda *_: ["__pycache__"])
        (self.root / "a.txt").write_text("0.7")
        (self.root / "b.txt").write_text("0.8")
        self.register("coin", yaml.safe_load((DATA / "coin.yaml").read_text()))
        return self

    def edit(self, path, old, new):
        """Replace text in a file, and leave the file looking old. Edited code is imported anew."""
        file = self.root / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, (1e9, 1e9))
        if file.suffix == ".py":
            self.forget_studies()
            shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)

    def forget_studies(self):
        own = {path.stem for path in self.root.glob("studies/*")}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]

    def claimlock(self, *words):
        """A command that must succeed."""
        outcome = claimlock(*words)
        assert outcome.code == 0, outcome.text
        return outcome

    def status(self, name):
        return claimlock("status", name, "--json").json["registrations"][0]

    def run(self, name, **bench):
        """Every rule of a registration in order, without Snakemake or new processes."""
        experiment = open_experiment(name)
        refuse_if_broken(audit(experiment))
        steps.pin_sources(experiment)
        for step in experiment.steps:
            if isinstance(step, Measure):
                steps.request(experiment, step.name)
                for job in Request.read(layout.request_file(name, step.name)).jobs:
                    measuring.measure(experiment, step.name, job.id, Bench(**bench))
            else:
                steps.analyze(experiment, step.name)
        steps.adjudicate(experiment)
        return self.board(name)

    def snakemake(self, *words, env=None, check=True):
        """The real workflow, through `claimlock run`."""
        done = subprocess.run(
            [sys.executable, "-m", "claimlock", "run", *map(str, words)],
            cwd=self.root,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        outcome = Outcome(done.returncode, done.stdout, done.stderr)
        assert outcome.code == 0 or not check, outcome.text
        return outcome

    def board(self, name):
        return Board.read(self.root / layout.claims_file(name))

    def document(self, name, document):
        return json.loads((self.root / layout.document_file(name, document)).read_text())

    def cell_keys(self):
        return {path.parent.name for path in (self.root / layout.STORE).glob("cells/*/*/cell.json")}

    def measured(self):
        """What the coin study has measured since this was last called."""
        log = self.root / "measured.log"
        lines = sorted(log.read_text().splitlines()) if log.exists() else []
        log.unlink(missing_ok=True)
        return lines
