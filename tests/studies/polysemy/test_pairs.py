import os
from pathlib import Path

import pandas as pd
import pytest
from support import claimlock

from claimlock import layout
from claimlock.cli.common import open_experiment
from claimlock.errors import InputError
from claimlock.studies.polysemy.cells import Sample
from claimlock.studies.polysemy.check import check
from claimlock.studies.polysemy.pairs import draw, eligible, read_pairs, without
from claimlock.studies.polysemy.wordnet import open_wordnet

WORDNET = layout.RESOURCES / "wordnet"


@pytest.fixture(scope="module")
def english():
    return read_pairs(WORDNET / "eng.parquet")


def drawn(table, seed=0, words=(), **fields):
    sample = Sample(**{"pairs": ["x"], "reachable_only": bool(words)} | fields)
    pool = eligible(sample, [table], words)
    return draw(pool, sample, seed=("pilot", seed), count_tokens=lambda s: [len(w) for w in s])


def test_the_first_pairs_are_as_lopsided_as_the_published_ones(english):
    first = drawn(english, relations=[("hypernym", 3000)], order="first")
    assert (first.stratum == "noun.act").sum() == 2969


def test_a_stratified_sample_holds_each_stratum_in_proportion(english):
    table = english[english.relation == "hypernym"]
    one, again, other = (drawn(table, seed, relations=[("hypernym", 3000)]) for seed in (1, 1, 2))
    expected = table.stratum.value_counts(normalize=True)
    for share in (0.5, 1):
        counts = one[one.position <= share].stratum.value_counts()
        assert counts.sub(expected * 3000 * share, fill_value=0).abs().max() < 2
    assert one.equals(again)
    assert len(without(one, other)) > 2500


def test_filters_and_the_first_relations_claim():
    rows = [("b", "dog", "pet"), ("a", "dog", "pet"), ("a", "ox", "pet"), ("a", "cow", "rare")]
    table = pd.DataFrame(rows, columns=["relation", "subject", "target"]).assign(stratum="")
    found = drawn(table, words={"pet"}, relations=[("a", 9), ("b", 9)], min_tokens=3)
    assert found[["relation", "subject"]].to_numpy().tolist() == [["a", "dog"]]


@pytest.mark.parametrize(
    ("language", "pair"),
    [
        ("eng", ("pertainym", "dental", "tooth")),
        ("eng", ("meronym", "finger", "hand")),
        ("eng", ("entailment", "snore", "sleep")),
        ("ita", ("antonym", "buono", "cattivo")),
        ("spa", ("hypernym", "rosa", "arbusto")),
    ],
)
def test_the_tables_ship_with_their_licences(language, pair):
    table = pd.read_parquet(WORDNET / f"{language}.parquet")
    assert (table[["relation", "subject", "target"]] == list(pair)).all(axis=1).any()
    assert (WORDNET / f"LICENSE-{language}").stat().st_size > 500


def test_a_users_table_is_read_as_typed(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("My pairs\nSubject;Target;Relation\n Null ;NONE;Similar to\n\nnan;nan;x\n")
    assert read_pairs(path).to_numpy().tolist() == [["similar_to", "null", "none", "", ""]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pairs.csv", "relation,subject,target\nr,a,b\nr,,b\n", "row 3: the subject is empty"),
        ("pairs.csv", f"relation,subject,target\nr,{'a' * 101},b\n", "over 100 characters"),
        ("pairs.csv", "relation,word,target\nr,a,b\n", "no column 'subject'"),
        ("pairs.parquet", "relation,subject,target\n", "not a Parquet file"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / name)


def test_a_relation_that_the_tables_lack_is_refused(project):
    Path("own.csv").write_text("relation,subject,target\ncapital,france,paris\n")
    pilots = [{"name": "own", "pairs": ["own.csv"], "relations": [["capitol", 10]]}]
    project.register("own", {"extends": "polysemy", "design": {"pilots": pilots}})
    with pytest.raises(InputError, match="Did you mean 'capital'"):
        check(open_experiment("own").design)


def test_missing_nltk_data_is_named(project):
    with pytest.raises(InputError, match=r"has no corpora/wordnet.*nltk\.downloader"):
        open_wordnet(project.root)


@pytest.mark.slow
@pytest.mark.skipif("NLTK_DATA" not in os.environ, reason="set NLTK_DATA to a folder with WordNet")
def test_the_command_rebuilds_a_shipped_table(project):
    assert claimlock("wordnet", os.environ["NLTK_DATA"], "spa").code == 0
    built = pd.read_parquet("data/wordnet/spa.parquet")
    assert built.equals(pd.read_parquet(WORDNET / "spa.parquet"))
