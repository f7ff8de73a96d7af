"""Classing labelled features by the spelling of their outputs and entities.

Cutoffs are searched on a grid. Those that class every anchor rightly are feasible, and the one
that leaves the fewest features borderline is chosen. Nothing here knows the predicted shares.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .design import Audit, Class, Version
from .spelling import bimodality, coherence, similarities

CLASSES: tuple[Class, ...] = get_args(Class)
INSUFFICIENT = "METRICS_INSUFFICIENT"
METRICS = ["r", "mean_token_length", "d", "b", "n", "e", "b_e"]
_SHORTEST_WORD = 3
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Search:
    #: The feasible cutoffs in the grid's order, each with the number of features in each class.
    feasible: pd.DataFrame
    #: Why there are none, if so.
    insufficient: str = ""

    @property
    def chosen(self) -> pd.DataFrame:
        """One row. The first wins a tie."""
        return self.feasible.iloc[[int(self.feasible.borderline.argmin())]]


def is_real_word(token: str, non_words: Collection[str]) -> bool:
    return token.isalpha() and len(token) >= _SHORTEST_WORD and token.lower() not in non_words


def metrics(
    outputs: Sequence[Sequence[str]],
    entities: Sequence[Sequence[str]],
    version: Version,
    audit: Audit,
) -> pd.DataFrame:
    """A row for each feature, given its output tokens and its entities."""
    non_words = {*audit.non_words, *(audit.v1.non_words if version == "v1" else ())}
    rows = []
    for tokens, subjects in zip(outputs, entities, strict=True):
        words = [token for token in tokens if is_real_word(token, non_words)]
        of_words = similarities(words)
        of_entities = similarities(sorted(subjects)[: audit.most_entities])
        rows.append(
            {
                "r": len(words) / max(len(tokens), 1),
                "mean_token_length": sum(map(len, tokens)) / max(len(tokens), 1),
                "d": coherence(of_words),
                "b": bimodality(of_words),
                "n": len(of_entities),
                "e": coherence(of_entities),
                "b_e": bimodality(of_entities),
            }
        )
    return pd.DataFrame(rows, columns=METRICS)


def grid(version: Version, audit: Audit) -> pd.DataFrame:
    """Every combination of cutoffs, the first column changing slowest."""
    one, two = audit.v1, audit.v2
    if version == "v1":
        axes = {"R0": one.R, "D0": one.D, "R1": one.R, "D1": one.D, "B": one.B}
    else:
        axes = {"E0": two.E0, "D0": two.D, "N": two.N, "E1": two.E1, "R1": two.R1}
        axes |= {"D1": two.D, "B": two.B}
    points = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    ordered = points.R1 >= points.R0 if version == "v1" else points.E1 >= points.E0
    return points[ordered & (points.D1 >= points.D0)].reset_index(drop=True)


def classify(features: pd.DataFrame, cutoffs: pd.DataFrame, version: Version) -> NDArray[np.int8]:
    """[cutoffs, features]: places in `CLASSES`. The first class that fits wins."""
    m: dict[Any, Any] = {name: column.to_numpy() for name, column in features.items()}
    c: dict[Any, Any] = {name: column.to_numpy()[:, None] for name, column in cutoffs.items()}
    monosemantic = (m["r"] >= c["R1"]) | (m["d"] >= c["D1"])
    if version == "v1":
        fits = [(m["r"] < c["R0"]) & (m["d"] < c["D0"]), m["b"] > c["B"], monosemantic]
    else:
        fits = [
            (m["e"] < c["E0"]) & (m["d"] < c["D0"]) & (m["n"] <= c["N"]),
            (m["b"] > c["B"]) | (m["b_e"] > c["B"]),
            (m["e"] >= c["E1"]) | monosemantic,
        ]
    return np.select(fits, list(np.arange(3, dtype=np.int8)), np.int8(3))


def search(features: pd.DataFrame, anchors: pd.DataFrame, version: Version, audit: Audit) -> Search:
    """`anchors` has their metrics, and the class that each is `expected` in."""
    points = grid(version, audit)
    expected = [CLASSES.index(name) for name in anchors.expected]
    feasible = points[(classify(anchors, points, version) == expected).all(axis=1)]
    if feasible.empty:
        return Search(feasible, "no cutoffs class every anchor rightly")
    counts = []
    step = max(1, _CELLS_AT_ONCE // max(len(features), 1))
    for start in range(0, len(feasible), step):
        classes = classify(features, feasible.iloc[start : start + step], version)
        counts.append(np.stack([(classes == i).sum(axis=1) for i in range(len(CLASSES))], axis=1))
    by_class = dict(zip(CLASSES, np.concatenate(counts).T, strict=True))
    return Search(feasible.assign(**by_class).reset_index(drop=True))


def anchored_search(features: pd.DataFrame, version: Version, audit: Audit) -> Search:
    """The search on a table of metrics, indexed by the features' names, with the plan's anchors."""
    anchors = []
    for anchor in audit.anchors:
        if anchor.feature is None:
            found = metrics([anchor.outputs], [anchor.entities], version, audit)
        elif anchor.feature in features.index:
            found = features.loc[[anchor.feature]]
        else:
            return Search(pd.DataFrame(), f"the anchor {anchor.feature} has no label")
        anchors.append(found.assign(expected=anchor.expected))
    return search(features, pd.concat(anchors), version, audit)


def classes_of(features: pd.DataFrame, found: Search, version: Version) -> NDArray[np.str_]:
    """Each feature's class under the chosen cutoffs; empty if there are none."""
    if found.insufficient:
        return np.full(len(features), "")
    names: NDArray[np.str_] = np.array(CLASSES)[classify(features, found.chosen, version)[0]]
    return names


def counts_of(found: Search) -> Mapping[str, int]:
    return {name: int(found.chosen[name].iloc[0]) for name in CLASSES}
