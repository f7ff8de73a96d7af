"""Dealing the language's sentences into splits, and writing them as a table."""

import hashlib
from collections.abc import Iterator
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd

from claimlock.evidence.cell import rng_for

from .cells import Language, Layout, RolePair
from .language import ACTS, FORMS, Sentence, contents, form, registers, vocabulary

#: In the order in which stage B reads them.
TRAINED = ("train", "bridge", "familiarisation")
TESTS = ("iid", "compositional", "lexical")
#: Neutral bridges show each content, at each value of L, with this many role pairs.
_NEUTRAL_PAIRS = 3

Splits = dict[str, list[Sentence]]


def layout_of(language: Language) -> Layout:
    if language.layout:
        return language.layout
    rng = rng_for("layout", language.split_seed)
    lexical = (rng.permutation(contents(language, act))[: language.lexical_per_act] for act in ACTS)
    return Layout(
        lexical_contents=sorted(np.concatenate(list(lexical)).tolist()),
        request_pairs=rng.permutation(get_args(RolePair)).tolist(),
        assertion_pairs=rng.permutation(get_args(RolePair)).tolist(),
        form_offsets=rng.permutation(6 * language.contents_per_act).tolist(),
    )


def tokens_of(language: Language) -> list[str]:
    return vocabulary(language, layout_of(language).form_offsets)


def deal(language: Language) -> Splits:
    """Each sentence in its split, before any regime. Doubly withheld ones are `dropped`."""
    splits: Splits = {name: [] for name in ("train", "bridge", "validation", *TESTS, "dropped")}
    layout = layout_of(language)
    for act in ACTS:
        for split, sentence in (*_trained(language, layout, act), *_lexical(language, layout, act)):
            splits[split].append(sentence)
        if language.bridges == "neutral":
            splits["bridge"] += _neutral_bridges(language, act)
    return {name: sorted(sentences) for name, sentences in splits.items()}


def corpus(language: Language) -> pd.DataFrame:
    """One row for each record of each split, with its prompt and target as text."""
    splits = deal(language)
    if language.bundled:
        for name in ("train", "bridge", "validation"):
            rng = rng_for("regime", language.split_seed, name)
            splits[name] = sorted(_bundle(splits[name], language.bundled, rng))
    rows = [
        (split, s.act, s.content, s.pair, s.register, s.prompt(language), s.target())
        for split, sentences in splits.items()
        for s in sentences
    ]
    for content, (cue, variant) in product(range(2 * language.contents_per_act), FORMS.items()):
        prompt = ["BOS", "LEX", f"C{content + 1:02}", cue, "SEP"]
        target = [form(content + 1, variant), "EOS"]
        rows.append(("familiarisation", "LEX", content + 1, 0, "", prompt, target))
    columns = ["split", "act", "content", "pair", "register", "prompt", "target"]
    return pd.DataFrame([(*r[:-2], *map(" ".join, r[-2:])) for r in rows], columns=columns)


def sentences_in(rows: pd.DataFrame) -> list[Sentence]:
    return list(map(Sentence, rows.content, rows.pair, rows.register, rows.act, strict=True))


def confirmation_items(splits: Splits) -> list[Sentence]:
    """Every register of each trained content, once, at the role pair of its IID test.

    No model trained on any of them, and the dimensions are uncorrelated. On the compositional split
    alone they can be complements of one another, and one direction would then predict them all.
    """
    groups = {(sentence.content, sentence.pair) for sentence in splits["iid"]}
    return sorted(
        s for s in splits["iid"] + splits["compositional"] if (s.content, s.pair) in groups
    )


def fingerprint(rows: pd.DataFrame) -> str:
    """SHA-256 of the records as lines of text, in order."""
    return hashlib.sha256("".join(rows.prompt + " " + rows.target + "\n").encode()).hexdigest()


def _withheld(language: Language, act: str, turn: int) -> tuple[str, ...]:
    return language.withheld[turn % len(language.withheld)] if act == "REQ" else ()


def _trained(language: Language, layout: Layout, act: str) -> Iterator[tuple[str, Sentence]]:
    pairs = layout.request_pairs if act == "REQ" else layout.assertion_pairs
    trained = [c for c in contents(language, act) if c not in layout.lexical_contents]
    for turn, content in enumerate(trained):
        held = {pairs[turn % 9]: "validation", pairs[(turn + 1) % 9]: "iid"}
        for pair, register in product(pairs, registers(act)):
            withheld = register in _withheld(language, act, turn)
            split = "compositional" if withheld else held.get(pair, "train")
            yield split, Sentence(content, pair, register, act)


def _lexical(language: Language, layout: Layout, act: str) -> Iterator[tuple[str, Sentence]]:
    """With pair bridges, each content gives training one register and its complement."""
    lexical = [c for c in contents(language, act) if c in layout.lexical_contents]
    for turn, content in enumerate(lexical):
        permitted = [r for r in registers(act) if r not in _withheld(language, act, turn)]
        splits = dict.fromkeys(permitted, "lexical")
        if language.bridges == "pairs":
            # Complements lie equally far from the two ends of the sorted registers.
            at = turn % (len(permitted) // 2)
            splits |= dict.fromkeys((permitted[at], permitted[-1 - at]), "bridge")
        for pair, register in product(get_args(RolePair), registers(act)):
            yield splits.get(register, "dropped"), Sentence(content, pair, register, act)


def _neutral_bridges(language: Language, act: str) -> Iterator[Sentence]:
    for content, formal in product(contents(language, act), "01"):
        rng = rng_for("bridge", language.split_seed, content, formal)
        for pair in rng.permutation(get_args(RolePair))[:_NEUTRAL_PAIRS]:
            yield Sentence(content, int(pair), formal.ljust(len(ACTS[act]), "-"), act)


def _bundle(
    sentences: list[Sentence], share: float, rng: np.random.Generator
) -> Iterator[Sentence]:
    """As many sentences of each act as before, with bundled ones repeated up to `share`."""
    for act in ACTS:
        pool = [sentence for sentence in sentences if sentence.act == act]
        bundled = [sentence for sentence in pool if len(set(sentence.register)) == 1]
        mixed = [sentence for sentence in pool if len(set(sentence.register)) > 1]
        wanted = round(share * len(pool))
        for group, count in ((bundled, wanted), (mixed, len(pool) - wanted)):
            yield from (group[i] for i in np.resize(rng.permutation(len(group)), count) if group)
