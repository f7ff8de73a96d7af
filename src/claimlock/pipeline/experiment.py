"""An experiment: a registration together with the study that it names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from claimlock.errors import InputError, suggest
from claimlock.evidence.code import code_digest
from claimlock.evidence.sources import Pin, Source, sources_in
from claimlock.registration.freeze import Version, read_versions
from claimlock.registration.loading import Registration, load_registration, validate
from claimlock.registration.schema import Plan
from claimlock.study import Analyze, Measure, Step, Study


@dataclass(frozen=True)
class Experiment:
    registration: Registration
    study: Study
    design: Any

    @classmethod
    def open(cls, name: str, find_study: Callable[[str], Study]) -> Experiment:
        registration = load_registration(name)
        plan, file = registration.plan, registration.files[0]
        try:
            study = find_study(plan.study)
        except LookupError as error:
            raise InputError(f"{file}: study: {error}") from error

        named = [(f"claims.{k}.evidence", claim.evidence) for k, claim in plan.claims.items()]
        named += [(f"gates.{k}.blocks", gate.blocks) for k, gate in plan.gates.items()]
        measuring = {step.name for step in study.steps if isinstance(step, Measure)}
        for field, steps in named:
            for step in set(steps) - measuring:
                hint = suggest(step, measuring)
                raise InputError(f"{file}: {field}: no measuring step is called '{step}'. {hint}")
        return cls(registration, study, validate(study.design, plan.design, file, under="design"))

    @property
    def name(self) -> str:
        return self.registration.name

    @property
    def plan(self) -> Plan:
        return self.registration.plan

    @cached_property
    def versions(self) -> list[Version]:
        return read_versions(self.name)

    @property
    def freeze(self) -> str | None:
        """The hash of the last entry of the freeze record; None for a draft."""
        return self.versions[-1].sha256 if self.versions else None

    @cached_property
    def sources(self) -> dict[str, Source]:
        return sources_in(self.design)

    def known_pins(self) -> dict[str, Pin]:
        """The sources whose content is known without a download."""
        pins = {name: source.known_pin() for name, source in self.sources.items()}
        return {name: pin for name, pin in pins.items() if pin}

    def pin_sources(self) -> dict[str, Pin]:
        """Every source's content, after any download and the study's check that they suit.

        In an export the sources are known but absent, and passed the check where it was made.
        """
        try:
            pins = {name: source.pin() for name, source in self.sources.items()}
            if self.study.check and all(source.local_files() for source in self.sources.values()):
                self.study.function(self.study.check)(self.design)
        except InputError as error:
            raise InputError(f"{self.registration.files[0]}: {error}") from error
        return pins

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for step in self.study.steps if step.when(self.design))

    def step(self, name: str) -> Step:
        return {step.name: step for step in self.steps}[name]

    def before(self, name: str | None) -> tuple[Step, ...]:
        """The steps whose results a step may read, in running order. With None, every step."""
        if name is None:
            return self.steps
        reached = {name}
        for step in reversed(self.study.steps):
            if step.name in reached:
                reached.update(step.after)
        return tuple(step for step in self.steps if step.name in reached - {name})

    def modules(self, *references: str | None) -> list[str]:
        """The modules behind some of the study's functions, and the one that lists its steps."""
        return [self.study.package, *(self.study.module(ref) for ref in references if ref)]

    def analysis_code(self) -> dict[str, str]:
        """The digest of each module that leads from evidence to verdicts."""
        functions = [step.function for step in self.steps if isinstance(step, Analyze)]
        modules = [*self.modules(*functions, self.study.documents), "claimlock.gates.adjudicate"]
        return {module: code_digest(module) for module in modules}


def digests(pins: Mapping[str, Pin]) -> dict[str, str]:
    return {name: pin.digest for name, pin in pins.items()}
