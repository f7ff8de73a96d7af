import json

import numpy as np
import pandas as pd
import pytest
from tiny_models import tiny_tokenizer

from claimlock.errors import InputError
from claimlock.evidence.sources import DataFile
from claimlock.tasks.corpora import corpus_sequences

TOKENIZER = tiny_tokenizer()
ROWS = [list(range(100 * row, 100 * row + size)) for row, size in enumerate([25, 3, 10, 12])]


def sequences(path, length=10, count=4, seed=0):
    file = DataFile(path=str(path))
    return corpus_sequences(file, TOKENIZER, length=length, count=count, seed=seed)


def json_lines(path, rows, field="tokens", end="\n", encoding="utf-8"):
    path.write_bytes(end.join(json.dumps({field: row}) for row in rows).encode(encoding))
    return path


def test_text_is_cut_into_disjoint_windows_that_start_with_one_bos(tmp_path):
    (tmp_path / "a.txt").write_text("abcdefghijklmn")
    found = sequences(tmp_path / "a.txt", length=4)
    assert sorted(TOKENIZER.batch_decode(found)) == ["<s>abc", "<s>def", "<s>ghi", "<s>jkl"]


@pytest.mark.parametrize("name", ["prose", "code"])
def test_the_seed_chooses_and_a_larger_count_only_adds(name):
    path = f"resource:corpora/{name}.txt"
    few = sequences(path, length=64, count=3)
    assert few.shape == (3, 64)
    assert np.array_equal(few, sequences(path, length=64, count=5)[:3])
    assert not np.array_equal(few, sequences(path, length=64, count=3, seed=1))


def test_each_document_gives_a_window_before_any_gives_two(tmp_path):
    found = sequences(json_lines(tmp_path / "a.jsonl", ROWS))
    assert sorted(found[:3, 0] // 100) == [0, 2, 3]
    assert sorted(found[:, 0]) == [0, 10, 200, 300]
    assert (np.diff(found) == 1).all()


def test_rows_read_the_same_however_they_were_saved(tmp_path):
    expected = sequences(json_lines(tmp_path / "a.jsonl", ROWS))
    pd.DataFrame({"id": range(4), "input_ids": ROWS}).to_parquet(tmp_path / "a.parquet")
    windows = json_lines(tmp_path / "a.txt", ROWS, "Tokens", "\r\n\r\n", "utf-8-sig")
    for path in (tmp_path / "a.parquet", windows):
        assert np.array_equal(sequences(path), expected)


def test_a_short_corpus_says_what_it_has_and_needs(tmp_path):
    (tmp_path / "a.txt").write_text("x" * 1234)
    with pytest.raises(InputError, match=r"has 1,234 tokens.* needs 2,000 tokens"):
        sequences(tmp_path / "a.txt", length=101, count=20)
    with pytest.raises(InputError, match=r"50 tokens in 4 documents, which fill 4 .* one document"):
        sequences(json_lines(tmp_path / "a.jsonl", ROWS), count=5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "has 0 tokens"),
        ("a.txt", b"caf\xe9", "not UTF-8"),
        ("a.jsonl", b'{"text": "a"}\n[1, 2]', "line 2: this is not one whole JSON object"),
        ("a.jsonl", b'{"words": "a"}', "line 1 needs a field"),
        ("a.jsonl", b'{"tokens": "1 2"}', "list of token ids"),
        ("a.jsonl", b'{"tokens": [1, -100]}', "list of token ids"),
        ("a.jsonl", b'{"text": [1]}', "must be text"),
        ("a.parquet", b"PAR1", "not a whole Parquet file"),
    ],
)
def test_bad_files_are_refused_with_their_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        sequences(tmp_path / name)
