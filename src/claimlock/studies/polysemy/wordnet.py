"""Tables of relation pairs, from the WordNet and Open Multilingual Wordnet of an NLTK folder."""

import warnings
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
lazy import nltk
lazy from nltk.corpus.reader import CorpusReader, WordNetCorpusReader

from claimlock.errors import InputError, suggest

#: Each relation's NLTK methods. Those of synsets join first lemmas.
_OF_SYNSETS = {
    "hypernym": ("hypernyms",),
    "meronym": ("part_holonyms", "member_holonyms", "substance_holonyms"),
    "similar_to": ("similar_tos",),
    "attribute": ("attributes",),
    "also_see": ("also_sees",),
    "entailment": ("entailments",),
    "cause": ("causes",),
}
_OF_LEMMAS = {
    "antonym": "antonyms",
    "derivation": "derivationally_related_forms",
    "pertainym": "pertainyms",
}
_ONE_DIRECTION = ("synonym", "antonym")


def open_wordnet(nltk_data: Path) -> Any:
    """A reader of `corpora/wordnet` and `corpora/omw-1.4`, unpacked or as NLTK downloads them."""
    places = []
    for name in ("wordnet", "omw-1.4"):
        folder = nltk_data / "corpora" / name
        if not (folder.is_dir() or folder.with_name(f"{name}.zip").is_file()):
            raise InputError(
                f"{nltk_data} has no corpora/{name}. "
                f"Get it with: python -m nltk.downloader -d {nltk_data} wordnet omw-1.4"
            )
        places.append(f"corpora/{name}" if folder.is_dir() else f"corpora/{name}.zip/{name}/")

    nltk.data.path.insert(0, str(nltk_data.resolve()))
    english, omw = map(nltk.data.find, places)
    others = CorpusReader(omw, r".*/wn-data-.*\.tab", encoding="utf8")
    with warnings.catch_warnings(action="ignore"):  # about languages other than the one asked for
        reader = WordNetCorpusReader(english, others)
        reader.add_omw()
    return reader


def pair_table(wordnet: Any, language: str) -> pd.DataFrame:
    """Every pair, in WordNet's order. `synset` is the subject's, `stratum` its lexicographer file.

    In other languages than English, a link between two lemmas joins their synsets' first lemmas.
    """
    if language not in wordnet.langs():
        hint = suggest(language, wordnet.langs())
        raise InputError(f"The Open Multilingual Wordnet has no language '{language}'. {hint}")
    rows, seen = [], set()
    for synset in wordnet.all_synsets():
        for relation, *words in _pairs(synset, language):
            subject, target = (word.lower() for word in words)
            usable = all(word.isalpha() and 3 <= len(word) <= 30 for word in (subject, target))
            if usable and subject != target and (relation, subject, target) not in seen:
                seen.add((relation, subject, target))
                if relation in _ONE_DIRECTION:
                    seen.add((relation, target, subject))
                rows.append((relation, subject, target, synset.name(), synset.lexname()))
    table = pd.DataFrame(rows, columns=["relation", "subject", "target", "synset", "stratum"])
    return table.sort_values("relation", kind="stable", ignore_index=True)


def to_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(
        index=False, compression="zstd", compression_level=19, use_dictionary=False
    )


def _pairs(synset: Any, language: str) -> Iterator[tuple[str, str, str]]:
    """NLTK lists links in an order that varies with the hash seed, so they are sorted here."""
    if not (names := synset.lemma_names(language)):
        return
    for first, second in combinations(names, 2):
        yield "synonym", first, second
    for relation, methods in _OF_SYNSETS.items():
        if relation != "hypernym" or synset.pos() == "n":
            for other in sorted(other for method in methods for other in getattr(synset, method)()):
                yield from ((relation, names[0], name) for name in other.lemma_names(language)[:1])
    for relation, method in _OF_LEMMAS.items():
        for lemma in synset.lemmas():
            for other in sorted(getattr(lemma, method)(), key=repr):
                if language == "eng":
                    yield relation, lemma.name(), other.name()
                else:
                    first_names = other.synset().lemma_names(language)[:1]
                    yield from ((relation, names[0], name) for name in first_names)
