"""How close in meaning a neuron's output words are, by WordNet and not by spelling.

Two words are close if the lexicon links them, or links both to a third. Entities get no such
measure: they are linked to the outputs by the way in which they were chosen.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

_RANDOM_SETS = 999


def meaning(
    features: Sequence[int], words: pd.DataFrame, links: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """For each feature, the share of close pairs among those of its words that the lexicon knows.

    `meaning_by_chance` and `meaning_p` come from random sets of as many words, drawn from the
    outputs of all neurons. All three are NaN for fewer than two known words.
    """
    codes, lexicon = pd.factorize(pd.concat([links.subject, links.target]))
    shape = (len(lexicon),) * 2
    linked = sparse.coo_array((np.ones(len(links)), codes.reshape(2, -1)), shape=shape)
    reach = (linked + linked.T + sparse.eye_array(len(lexicon))).tocsr()
    known = words.assign(code=lexicon.get_indexer(pd.Index(words.target))).query("code >= 0")

    def closeness(sets: NDArray[np.intp]) -> NDArray[np.float64]:
        first, second = (sets[:, side].ravel() for side in np.triu_indices(sets.shape[1], 1))
        close = reach[first].multiply(reach[second]).sum(axis=1) > 0
        shares: NDArray[np.float64] = close.reshape(len(sets), -1).mean(axis=1)
        return shares

    columns = ["meaning", "meaning_by_chance", "meaning_p"]
    found = pd.DataFrame(np.nan, index=pd.Index(features), columns=columns)
    own = known[known.feature.isin(features)].sort_values("feature", kind="stable")
    for size, group in own.groupby(own.groupby("feature").code.transform("size")):
        if (count := int(str(size))) > 1:
            observed = closeness(group.code.to_numpy().reshape(-1, count))
            chance = closeness(rng.choice(known.code.to_numpy(), (_RANDOM_SETS, count)))
            p = (1 + (chance >= observed[:, None]).sum(axis=1)) / (1 + _RANDOM_SETS)
            values = np.stack([observed, np.full_like(p, chance.mean()), p], axis=1)
            found.loc[group.feature.unique()] = values
    return found
