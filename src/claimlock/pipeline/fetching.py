"""Getting models and data before any work starts."""

from collections.abc import Sequence
from pathlib import Path

from claimlock.errors import InputError
from claimlock.evidence import hub
from claimlock.evidence.sources import Model
from claimlock.pipeline.experiment import Experiment


def require_available(experiments: Sequence[Experiment]) -> None:
    """Name every gated or missing model at once, before gigabytes of the others are downloaded."""
    faults = [
        f"{experiment.registration.files[0]}: {refusal}"
        for experiment in experiments
        for source in experiment.sources.values()
        if isinstance(source, Model)
        and source.known_pin() is None
        and not Path(source.source).expanduser().is_dir()
        and (refusal := hub.refusal(source.source, source.revision))
    ]
    if faults:
        raise InputError("\n".join(faults))
