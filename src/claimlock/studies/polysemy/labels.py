"""From a pilot's scan to its labels, as observed and under two permutation nulls.

A hit is a feature that a subject selects, and that has one of the subject's targets among its
output tokens. The null `targets` deals the targets to other subjects of the same relation, table
and length in tokens, which stands for frequency. The null `pairing` gives each neuron's outputs
the activations of another neuron in its layer. Only the second keeps the clumps of hits that come
from subjects that are spelt alike.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from .design import Labelling
from .spelling import similarities

Ints = NDArray[np.intp]

OBSERVED, NULLS = "observed", ("targets", "pairing")
#: Where the saturation curve is read, as shares of the sample.
FRACTIONS = np.arange(1, 11) / 10
_LONG_SUBJECT = 4
_SHORTEST_OUTPUT = 2


@dataclass(frozen=True)
class Labelled:
    #: A row for each label in each draw: null, draw, feature, layer, relation, hits, surprise...
    labels: pd.DataFrame
    #: The observed labels' hits: feature, relation, subject, target.
    hits: pd.DataFrame
    #: The number of observed labels, and of stable ones, by `fraction` of the sample.
    saturation: pd.DataFrame


def output_words(outputs: pd.DataFrame) -> pd.DataFrame:
    """A row for each feature and `target` that it could hit."""
    words = outputs[["feature", "tokens"]].explode("tokens").dropna()
    words = words.assign(target=words.tokens.astype("str").str.lower())[["feature", "target"]]
    return words[words.target.str.len() >= _SHORTEST_OUTPUT].drop_duplicates()


class Scan:
    """A pilot's pairs, the features that their subjects select, and those features' outputs."""

    def __init__(
        self, pairs: pd.DataFrame, subjects: pd.DataFrame, words: pd.DataFrame, width: int
    ) -> None:
        self.pairs, self.width = pairs.reset_index(drop=True), width
        self.subject = pd.Index(subjects.subject).get_indexer(pd.Index(pairs.subject))
        self.relation, self.relations = pd.factorize(pairs.relation)
        self.synset = pd.factorize(pairs.synset.where(pairs.synset != ""))[0]
        length = subjects.tokens.to_numpy()[self.subject].clip(max=_LONG_SUBJECT)
        self.bin = self.pairs.groupby(["table", "relation", length]).ngroup().to_numpy()

        # Only a pair and a feature that outputs its target can hit, whatever is permuted.
        candidates = self.pairs[["target"]].reset_index().merge(words, on="target")
        self.pair, self.feature = candidates["index"].to_numpy(), candidates.feature.to_numpy()

        chosen = np.concatenate(subjects.features.to_numpy())
        chooser = np.repeat(np.arange(len(subjects)), subjects.features.map(len))
        last = max(chosen.max(initial=0), self.feature.max(initial=0))
        self.size = (int(last) // width + 1) * width
        self.selected = np.zeros((len(subjects), self.size // 8 + 1), np.uint8)
        np.bitwise_or.at(
            self.selected, (chooser, chosen >> 3), (1 << (chosen & 7)).astype(np.uint8)
        )

        #: [relation, feature]: the share of subjects that select it, and the pairs that it can hit.
        self.rate = np.zeros((len(self.relations), self.size))
        self.chances = np.zeros_like(self.rate, dtype=int)
        np.add.at(self.chances, (self.relation[self.pair], self.feature), 1)
        for relation, rate in enumerate(self.rate):
            member = np.isin(np.arange(len(subjects)), self.subject[self.relation == relation])
            rate += np.bincount(chosen[member[chooser]], minlength=self.size) / member.sum()

    def label(self, rule: Labelling, *, permutations: int, rng: np.random.Generator) -> Labelled:
        nulls = np.array([OBSERVED, *np.repeat(NULLS, permutations)])
        hits = self._table([self._hits(null, rng) for null in nulls])
        labels = self._labels(hits, rule)
        labels.insert(0, "null", nulls[labels.draw])

        seen = hits[hits.draw == 0]
        position = self.pairs.position.to_numpy()[seen.pair]
        parts = [seen[position <= share].assign(draw=i) for i, share in enumerate(FRACTIONS)]
        growth = self._labels(pd.concat(parts), rule).groupby("draw").stable.agg(["size", "sum"])
        growth = growth.reindex(range(len(FRACTIONS)), fill_value=0)
        saturation = growth.set_axis(["comparability", "stable"], axis=1).assign(fraction=FRACTIONS)

        matched = self.pairs.loc[seen.pair, ["relation", "subject", "target"]]
        matched = matched.assign(feature=seen.feature.to_numpy())
        own = matched.merge(labels.loc[labels.draw == 0, ["feature", "relation"]])
        return Labelled(labels, own, saturation)

    def _hits(self, null: str, rng: np.random.Generator) -> Ints:
        """[4, hits]: the target's pair and feature, and the subject's pair and feature."""
        row, source = self.pair, self.feature
        if null == "targets":
            dealt = np.empty(len(self.bin), np.intp)
            shuffled = np.argsort(self.bin + rng.random(len(self.bin)))
            dealt[np.argsort(self.bin, kind="stable")] = shuffled
            row = dealt[row]
        elif null == "pairing":
            source = rng.permuted(np.arange(self.size).reshape(-1, self.width), axis=1).ravel()[
                source
            ]
        hit = np.flatnonzero(self.selected[self.subject[row], source >> 3] >> (source & 7) & 1)
        return np.stack([self.pair[hit], self.feature[hit], row[hit], source[hit]])

    def _table(self, draws: list[Ints]) -> pd.DataFrame:
        pair, feature, row, source = np.concatenate(draws, axis=1)
        return pd.DataFrame(
            {
                "draw": np.repeat(np.arange(len(draws)), [hits.shape[1] for hits in draws]),
                "pair": pair,
                "feature": feature,
                "source": source,
                "relation": self.relation[pair],
                "subject": self.subject[row],
                "row": row,
                "synset": np.where(self.synset[row] < 0, np.nan, self.synset[row]),
            }
        )

    def _labels(self, hits: pd.DataFrame, rule: Labelling) -> pd.DataFrame:
        key = ["draw", "feature", "relation"]
        hits = hits.drop_duplicates([*key, "subject"])
        groups = hits.groupby(key)
        found = groups.agg(
            hits=("row", "size"),
            with_synset=("synset", "count"),
            synsets=("synset", "nunique"),
            source=("source", "first"),
        ).reset_index()
        found["confidence"] = found.hits / found.groupby(["draw", "feature"]).hits.transform("sum")
        found = found[(found.hits >= rule.min_hits) & (found.confidence > rule.min_confidence)]
        found = found.sort_values("hits", kind="stable").drop_duplicates(key[:2], keep="last")

        enough = found.hits >= rule.stable_hits
        found["stable"] = enough & (found.synsets >= rule.stable_synsets)
        found["by_ngrams"] = enough & ~found.stable & (found.with_synset < found.hits)
        if found.by_ngrams.any():
            undecided = hits.merge(found.loc[found.by_ngrams, key].reset_index())
            spelt = self.pairs.subject.iloc[undecided.row].groupby(undecided["index"].to_numpy())
            kinds = spelt.agg(lambda words: _spellings(sorted(words), rule.ngram_similarity))
            found.loc[kinds.index, "stable"] = kinds.astype(int) >= rule.stable_synsets

        chances = self.chances[found.relation, found.feature]
        tail = bdtrc(found.hits - 1, chances, self.rate[found.relation, found.source])
        found["surprise"] = -np.log10(np.maximum(tail, 1e-300))
        found["layer"] = found.feature // self.width
        found["relation"] = self.relations[found.relation]
        return found.drop(columns=["with_synset", "source"]).sort_values(key, ignore_index=True)


def _spellings(words: list[str], alike: float) -> int:
    """How many of the words are unlike every word before them."""
    return int((~np.tril(similarities(words) >= alike, -1).any(axis=1)).sum())
