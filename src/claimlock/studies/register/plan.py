"""The cells of each step: a corpus for each arm, and a model for each arm and seed."""

from collections.abc import Iterator

from claimlock.study import Inputs

from .cells import Corpus, Mechanism, Predictions, Training
from .design import Design


def corpus(inputs: Inputs[Design]) -> Iterator[Corpus]:
    for arm, language in inputs.design.arms.items():
        yield Corpus(language=language, labels={"arm": arm})


def train(inputs: Inputs[Design]) -> Iterator[Training]:
    design = inputs.design
    for stored, labels in inputs.cells("corpus"):
        for seed in design.seeds:
            yield Training(
                corpus=stored,
                architecture=design.architecture,
                schedule=design.schedule,
                seed=seed,
                labels={**labels, "seed": seed},
            )


def predict(inputs: Inputs[Design]) -> Iterator[Predictions]:
    design = inputs.design
    for checkpoint, labels in inputs.cells("train"):
        yield Predictions(
            checkpoint=checkpoint,
            architecture=design.architecture,
            language=design.arms[str(labels["arm"])],
            labels=labels,
        )


def mechanism(inputs: Inputs[Design]) -> Iterator[Mechanism]:
    """Every seed, whether or not it passed the gate itself."""
    design = inputs.design
    for checkpoint, labels in inputs.cells("train"):
        yield Mechanism(
            checkpoint=checkpoint,
            architecture=design.architecture,
            language=design.arms[str(labels["arm"])],
            methods=design.methods,
            seed=labels["seed"],
            labels=labels,
        )
