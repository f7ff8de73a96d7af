"""The decisions that a researcher puts on record: freezing, amending and keeping evidence."""

from collections.abc import Iterator

from claimlock import layout
from claimlock.errors import InputError
from claimlock.evidence import store
from claimlock.evidence.code import code_digest
from claimlock.evidence.kept import KEPT_FILE, Kept, accepted_digests
from claimlock.evidence.request import Request
from claimlock.pipeline.audit import audit, refuse_if_broken
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.history import read_history
from claimlock.pipeline.survey import survey
from claimlock.registration.freeze import Version, changes_since, git_commit
from claimlock.study import Measure


def freeze(experiment: Experiment) -> Version:
    name = experiment.name
    refuse_if_broken(audit(experiment))
    if experiment.versions:
        raise InputError(
            f"'{name}' was frozen at {experiment.versions[0].time}. To change it, edit the plan "
            f"and run: claimlock amend {name} --why '...'"
        )
    sources = digests(experiment.pin_sources())
    seen: set[str] = set()
    for item in survey(experiment):
        # Behind an unfinished step the cells are unknown. If the way to them has been started,
        # some may have been seen under another name.
        started = any(step.name in seen for step in experiment.before(item.step))
        if item.stored or (started and not item.exact):
            seen.add(item.step)
    return _version(experiment, sources, seen).append_to(layout.freeze_file(name))


def amend(experiment: Experiment, why: str) -> Version:
    name, why = experiment.name, _reason(why)
    refuse_if_broken([problem for problem in audit(experiment) if problem.step != "plan"])
    if not experiment.versions:
        raise InputError(f"'{name}' is a draft: edit it freely, then run: claimlock freeze {name}")
    sources = digests(experiment.pin_sources())
    changes = changes_since(experiment.versions[-1], experiment.registration, sources)
    if not changes:
        raise InputError(f"{experiment.registration.files[0]} has not changed. Edit it first.")

    seen = {item.step for item in survey(experiment) if item.stored}
    seen |= {step for version in experiment.versions for step in version.seen_steps}
    seen |= {step for step, r in _requests(experiment) if any(store.find(c.key) for c in r.cells)}
    verdicts = (v for entry in read_history(name) if entry.freeze for v in entry.verdicts)
    outcomes = {verdict.id: verdict.outcome for verdict in verdicts if verdict.outcome}
    amendment = {"why": why, "changes": changes, "seen_outcomes": outcomes}
    version = _version(experiment, sources, seen).model_copy(update=amendment)
    return version.append_to(layout.freeze_file(name))


def keep(experiment: Experiment, why: str) -> list[Kept]:
    """Let the cells of the last run stand for those that today's measuring code would give."""
    why = _reason(why)
    last_run = {pair for _, request in _requests(experiment) for pair in request.code.items()}
    kept = [
        Kept(module=module, before=before, after=code_digest(module), why=why).append_to(KEPT_FILE)
        for module, before in sorted(last_run)
        if before not in accepted_digests(code_digest(module))
    ]
    if not kept:
        raise InputError(
            f"The measuring code of '{experiment.name}' is as it was on its last run, or is "
            "already vouched for, so there is nothing to keep."
        )
    return kept


def _version(experiment: Experiment, sources: dict[str, str], seen: set[str]) -> Version:
    return Version(
        registration_sha256=experiment.registration.sha256,
        plan=experiment.registration.content,
        sources=sources,
        git_commit=git_commit(),
        seen_steps=tuple(sorted(seen)),
    )


def _requests(experiment: Experiment) -> Iterator[tuple[str, Request]]:
    """What the last run asked for, under the plan and the code as they were then."""
    for step in experiment.study.steps:
        path = layout.request_file(experiment.name, step.name)
        if isinstance(step, Measure) and path.exists():
            yield step.name, Request.read(path)


def _reason(why: str) -> str:
    if not why.strip():
        raise InputError("--why is empty. Give the reason, which reviewers will read.")
    return why.strip()
