"""Refusing a table that cannot be read, or a relation that a pilot's tables lack."""

from claimlock.errors import InputError, suggest

from .design import Design
from .pairs import read_pairs


def check(design: Design) -> None:
    samples = design.all_pilots
    files = {file for sample in samples.values() for file in sample.pairs} | {design.lexicon}
    relations = {file: set(read_pairs(file.fetch()).relation.unique()) for file in files}
    for name, sample in samples.items():
        known = {relation for file in sample.pairs for relation in relations[file]}
        for relation in sample.sizes:
            if relation not in known:
                raise InputError(
                    f"No pair in the tables of the pilot '{name}' has the relation "
                    f"'{relation}'. {suggest(relation, known)}"
                )
