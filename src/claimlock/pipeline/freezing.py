"""The decisions that a researcher puts on record: freezing, amending and keeping evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from claimlock import layout
from claimlock.chain import read_chain
from claimlock.errors import InputError
from claimlock.evidence import store
from claimlock.evidence.code import code_digest
from claimlock.evidence.kept import KEPT_FILE, Kept, accepted_digests
from claimlock.evidence.precedents import Precedents
from claimlock.evidence.provenance import code_file
from claimlock.evidence.request import Request, measuring_module
from claimlock.pipeline.audit import audit, refuse_if_broken
from claimlock.pipeline.experiment import Experiment, digests
from claimlock.pipeline.history import read_history
from claimlock.pipeline.survey import survey
from claimlock.registration.credentials import refuse_credentials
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
    seen = _seen_steps(experiment, sources, unknown_is_seen=True)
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

    seen = _seen_steps(experiment, sources, unknown_is_seen=False)
    seen |= {step for version in experiment.versions for step in version.seen_steps}
    seen |= {step for step, r in _requests(experiment) if any(store.find(c.key) for c in r.cells)}
    verdicts = (v for entry in read_history(name) if entry.freeze for v in entry.verdicts)
    outcomes = {verdict.id: verdict.outcome for verdict in verdicts if verdict.outcome}
    amendment = {"why": why, "changes": changes, "seen_outcomes": outcomes}
    version = _version(experiment, sources, seen).model_copy(update=amendment)
    return version.append_to(layout.freeze_file(name))


def keep(experiment: Experiment, why: str, before: str = "") -> list[Kept]:
    """Let stored cells stand for those that today's measuring code would give.

    They are those of the last run, or of the code whose digest starts with `before`.
    """
    why = _reason(why)
    refuse_if_broken(audit(experiment))
    last_run = {code for _, request in _requests(experiment) for code in request.code.values()}
    chosen = {}
    for module, cells in sorted(_older_evidence(experiment).items()):
        # Code that was itself vouched for comes first, so that each reason stays on the board.
        vouched = (kept.after for kept in read_chain(KEPT_FILE, Kept))
        supply = {
            c: sum(cells[old] for old in set(accepted_digests(c))) for c in (*cells, *vouched)
        }
        codes = [code for code in supply if supply[code] and code.startswith(before)]
        superseded = {old for code in codes for old in accepted_digests(code)[1:]}
        codes = [c for c in codes if c in last_run] or [c for c in codes if c not in superseded]
        if len(codes) > 1:
            listed = "".join(f"\n  {c[:12]}: {supply[c]} cells, by {code_file(c)}" for c in codes)
            raise InputError(
                f"Several versions of {module} left evidence. Name one with --from:{listed}"
            )
        if codes:
            chosen[module] = codes[0]
    if not chosen:
        raise InputError(
            f"There is nothing to keep: no cell that '{experiment.name}' lacks was measured by "
            + (f"code {before}." if before else "other code.")
        )
    return [
        Kept(module=module, before=code, after=code_digest(module), why=why).append_to(KEPT_FILE)
        for module, code in chosen.items()
    ]


def _seen_steps(
    experiment: Experiment, sources: dict[str, str], *, unknown_is_seen: bool
) -> set[str]:
    """The measuring steps that the store has evidence for, from any registration or code."""
    seen: set[str] = set()
    for item in survey(experiment, Precedents(sources)):
        # Behind an unfinished step the cells are unknown. If the way to them has been started,
        # some may have been seen under another name.
        started = any(step.name in seen for step in experiment.before(item.step))
        if item.stored or (unknown_is_seen and started and not item.exact):
            seen.add(item.step)
    return seen


def _older_evidence(experiment: Experiment) -> dict[str, Counter[str]]:
    """For each measuring module, how many of the missing cells each older code could supply."""
    pins = {name: f"unknown:{name}" for name in experiment.sources}
    precedents = Precedents(pins | digests(experiment.known_pins()))
    found: dict[str, Counter[str]] = defaultdict(Counter)
    modules: dict[str, tuple[str, list[str]]] = {}
    for item in survey(experiment, precedents):
        for cell in item.evidence.request.cells:
            if cell.kind not in modules:
                module = measuring_module(type(cell.cell()))
                modules[cell.kind] = module, accepted_digests(code_digest(module))
            module, accepted = modules[cell.kind]
            epoch = experiment.plan.evidence_epoch
            codes = {old.code for old in precedents.of(cell) if old.identity["epoch"] == epoch}
            if codes.isdisjoint(accepted):
                found[module].update(sorted(codes))
    return found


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
    refuse_credentials(why, "--why")
    return why.strip()
