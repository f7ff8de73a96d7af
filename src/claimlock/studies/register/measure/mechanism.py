"""The mechanistic analysis: fit on training data, choose a site on validation data, then test."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from claimlock.evidence.cell import Bench, Measured, rng_for
from claimlock.models.cpu import use_cpu

from ..cells import Mechanism, Methods, Site
from ..flips import flips, responses
from ..language import DIMENSIONS, Sentence
from ..splits import confirmation_items, deal
from .directions import OPERATIONS, Direction, dial, donor_patch, mean_difference, random_unit
from .probes import labels_of, probe
from .subject import Recording, Subject
from .trained import Model


def investigate_cells(cells: list[Mechanism], bench: Bench) -> Iterator[tuple[Mechanism, Measured]]:
    use_cpu(bench)
    for cell in cells:
        trained = Model.load(cell.language, cell.architecture, cell.checkpoint)
        untrained = Model.untrained(cell.language, cell.architecture, cell.seed)
        yield cell, investigate(trained, untrained, cell.methods, cell.seed)


def investigate(
    subject: Subject, untrained: Subject, methods: Methods, seed: int
) -> dict[str, pd.DataFrame]:
    """It fits on the balanced training split, whatever regime the subject was trained in."""
    splits = deal(subject.language)
    sites = pd.DataFrame(
        row
        for site in methods.sites
        for row in _steering(subject, splits["train"], splits["validation"], site)
    )
    # Clean flips find a family's best site. A dial has none anywhere, so all flips count as well.
    scores = (sites.flips + sites.clean_flips).groupby(sites.site, sort=False).sum()
    site = next(site for site in methods.sites if site.name == scores.idxmax())

    train, items = Recording.of(subject, splits["train"], site), confirmation_items(splits)
    found = {dimension: mean_difference(train, dimension) for dimension in DIMENSIONS}
    directions = {dimension: direction for dimension, (_, direction) in found.items()}
    runs = _intervene(subject, site, train, items, directions, methods.random_directions, seed)
    return {
        "sites": sites.assign(chosen=sites.site == site.name),
        "directions": pd.DataFrame(
            {"dimension": list(found), "vector": [vector for vector, _ in found.values()]}
        ),
        "probes": _probe(subject, untrained, site, train, items, methods.probe_penalty, seed),
        "rows": pd.concat(runs, ignore_index=True),
    }


def _steering(
    subject: Subject, train: Sequence[Sentence], validation: Sequence[Sentence], site: Site
) -> Iterator[dict[str, str | float]]:
    """How often interchange flips its dimension and keeps the content; clean if no other flips."""
    recording = Recording.of(subject, train, site)
    baseline = responses(validation, subject.respond(validation), "none")
    for dimension in DIMENSIONS:
        items, classes = _with_dimension(validation, dimension)
        _, direction = mean_difference(recording, dimension)
        edit = direction.edit(items, classes, OPERATIONS["interchange"])
        said = subject.respond(items, site.depth, edit)
        flipped = flips(responses(items, said, "interchange", dimension), baseline)
        hit = flipped[dimension] * flipped.content_kept
        clean = hit * (flipped[list(DIMENSIONS)].sum(axis=1) == 1)
        yield {
            "site": site.name,
            "dimension": dimension,
            "flips": hit.mean(),
            "clean_flips": clean.mean(),
        }


def _intervene(
    subject: Subject,
    site: Site,
    train: Recording,
    sentences: Sequence[Sentence],
    directions: Mapping[str, Direction],
    draws: int,
    seed: int,
) -> Iterator[pd.DataFrame]:
    yield responses(sentences, subject.respond(sentences), "none")
    interchange = OPERATIONS["interchange"]
    for dimension, direction in directions.items():
        items, classes = _with_dimension(sentences, dimension)
        edits = {(name, 0): direction.edit(items, classes, aim) for name, aim in OPERATIONS.items()}
        donors = [item.flipped(dimension) for item in items]
        edits["donor", 0] = donor_patch(Recording.of(subject, donors, site))
        for draw in range(draws):
            along = random_unit(len(direction.unit), rng_for("direction", seed, dimension, draw))
            edits["random", draw] = direction.edit(items, classes, interchange, along)
        for (name, draw), edit in edits.items():
            yield responses(items, subject.respond(items, site.depth, edit), name, dimension, draw)

    shared = dial(train, list(directions.values()))
    for name, away_from in (("dial low", 1), ("dial high", 0)):
        edit = shared.edit(sentences, [away_from] * len(sentences), interchange)
        yield responses(sentences, subject.respond(sentences, site.depth, edit), name)


def _probe(
    subject: Subject,
    untrained: Subject,
    site: Site,
    train: Recording,
    items: Sequence[Sentence],
    penalty: float,
    seed: int,
) -> pd.DataFrame:
    labels, test = labels_of(train.sentences), Recording.of(subject, items, site)
    shuffled = rng_for("labels", seed).permutation(labels)
    before = [Recording.of(untrained, sentences, site) for sentences in (train.sentences, items)]
    tables = {
        "model": probe(train, labels, test, penalty),
        "shuffled labels": probe(train, shuffled, test, penalty),
        "untrained model": probe(before[0], labels, before[1], penalty),
    }
    return pd.concat([t.assign(source=source) for source, t in tables.items()], ignore_index=True)


def _with_dimension(
    sentences: Sequence[Sentence], dimension: str
) -> tuple[list[Sentence], list[int | None]]:
    items = [sentence for sentence in sentences if sentence.bit(dimension) is not None]
    return items, [item.bit(dimension) for item in items]
