"""The cells that a kernels design needs."""

from collections.abc import Iterator
from itertools import product

from claimlock.evidence.sources import DataFile
from claimlock.study import Inputs

from .cells import Ablation, RandomIds, Survey
from .design import RANDOM, Design


def survey(inputs: Inputs[Design]) -> Iterator[Survey]:
    design = inputs.design
    corpora: list[tuple[str, DataFile | RandomIds, int]] = [
        (corpus.name, corpus.file, design.sequences) for corpus in design.corpora
    ]
    if design.random_tokens:
        corpora.append((RANDOM, design.random_tokens.ids, design.random_tokens.sequences))
    for subject, (name, corpus, count), length in product(design.subjects, corpora, design.lengths):
        centring = design.centring if name != RANDOM and subject.rotation != "stopped" else None
        yield Survey(
            model=subject.model,
            precision=design.precision,
            stop_rotation=subject.rotation != "kept",
            estimator=subject.estimator,
            corpus=corpus,
            length=length,
            seed=design.seed,
            sequences=count,
            centring_sequences=centring.sequences if centring else 0,
            variants=centring.variants if centring else (),
            boundary=design.boundary,
            averaged_gram=design.averaged_gram,
            taxonomy=design.taxonomy,
            labels={"model": subject.model.name, "corpus": name, "length": length},
        )


def ablation(inputs: Inputs[Design]) -> Iterator[Ablation]:
    design, groups = inputs.design, inputs.document("head_groups") or {}
    if not (test := design.ablation):
        return
    for model in (subject.model for subject in design.subjects if subject.model.name in groups):
        conditions = {"baseline": [], **groups[model.name]}
        distances = {"near": test.near, "far": test.far}
        for group, distance, task in product(conditions, distances, test.tasks):
            yield Ablation(
                model=model,
                precision=design.precision,
                heads=conditions[group],
                share_of_pairs=test.share_of_pairs if conditions[group] else 0,
                task=task,
                gap=distances[distance],
                length=test.length,
                pools=test.pools,
                seed=design.seed,
                sequences=test.sequences,
                labels={"model": model.name, "group": group, "distance": distance, "task": task},
            )
