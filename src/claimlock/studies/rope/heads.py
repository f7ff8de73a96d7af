"""Picking heads by the kernel study's evidence, for Phase 2D."""

import math

from claimlock.errors import InputError, suggest
from claimlock.evidence.tables import read_table

from .cells import HeadGroup


def chosen_heads(group: HeadGroup, model: str) -> set[tuple[int, int]]:
    """The (layer, query head) of one quartile by mean R², ranked within the group's layers."""
    table = read_table(
        group.table.fetch(),
        labels=("model", "corpus"),
        numbers=("length", "layer", "head", "mean_r2"),
    )
    for column, wanted in (("model", model), ("corpus", group.corpus), ("length", group.length)):
        known = {f"{value:g}" if column == "length" else value for value in table[column]}
        if str(wanted) not in known:
            raise InputError(
                f"{group.table.id} has no heads whose {column} is {wanted}. "
                f"{suggest(str(wanted), known)}"
            )
        table = table[table[column] == wanted]

    depth = int(table["layer"].max()) + 1
    late = table["layer"] >= depth - math.ceil(depth / 4)
    scope = table[table["layer"] < 2 if group.layers == "early" else late]
    ranked = scope.sort_values(["mean_r2", "layer", "head"], ascending=group.quartile == "bottom")
    picked = ranked.head(math.ceil(len(ranked) / 4))
    return {(int(a), int(b)) for a, b in zip(picked["layer"], picked["head"], strict=True)}
