from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimlock.errors import InputError
from claimlock.evidence import tables
from claimlock.evidence.json_lines import read_json_lines
from claimlock.evidence.tables import read_table

CLEAN = "label,mean_score,note\nNA,1.5,x\nNone,-2,y\n01,0.25,z\n"
EXPECTED = {"label": ["NA", "None", "01"], "mean_score": [1.5, -2, 0.25]}

pytestmark = pytest.mark.usefixtures("project")


def read(content, name="t.csv", numbers=("mean_score",), **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name), labels=["label"], numbers=numbers, **options)


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header in other words": CLEAN.replace("label,mean_score", "LABEL,Mean Score"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": 'Scores, "final; label\n\n' + CLEAN,
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,-0.25,\n",
    "percent and minus sign": CLEAN.replace("0.25", "25%").replace("-", "−"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(variant):
    assert read(VARIANTS[variant]).to_dict("list") == EXPECTED


def test_a_workbook_is_searched_for_the_sheet_with_the_header():
    with pd.ExcelWriter("t.xlsx") as workbook:
        pd.DataFrame({"about": ["scores"]}).to_excel(workbook, sheet_name="cover")
        pd.DataFrame(EXPECTED).to_excel(workbook, sheet_name="data", startrow=2, index=False)
    table = read(None, "t.xlsx")
    assert table.to_dict("list") == EXPECTED
    assert table.index.tolist() == [4, 5, 6]


@given(
    st.lists(st.text('a1,;|\t"\n é').map(lambda text: f"<{text}>"), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_label_survives_any_separator(tmp_path_factory, labels, separator):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    pd.DataFrame({"label": labels, "n": 1}).to_csv(path, sep=separator, index=False)
    assert read_table(path, labels=["label"], numbers=["n"]).label.tolist() == labels


def test_gaps_optional_columns_and_a_label_that_is_only_called_total():
    table = read("label,a\nx,n/a\ny,\nz,1\ntotal,7", numbers=["a", "b"], optional=["b"])
    assert table.a.isna().tolist() == [True, True, False, False]
    assert "b" not in table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no file"),
        ("\n", "is empty"),
        ("label,mean_score\n,\n", "a header but no rows"),
        ("label,score\nx,1", "no column 'mean_score'"),
        ("label,Label,mean_score\nx,y,1", "'label' appears twice"),
        ("Title\n\n" + CLEAN.replace("-2", "two"), "row 5: mean_score must be a number, not 'two'"),
        (CLEAN.replace("-2", "inf"), "row 3: mean_score must be a number"),
        ("Title\n" + CLEAN + "a,b,c,d", "line 6"),
        ("label;mean_score\nx;1,500", "could be read two ways"),
        ("label;mean_score\nx;1,5\ny;1.500", "row 3: mean_score '1.500' could be read two ways"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_false_workbook_and_an_oversized_file_are_refused(monkeypatch):
    with pytest.raises(InputError, match=r"not an \.xlsx workbook"):
        read(CLEAN, "t.xlsx")
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="is over"):
        read(CLEAN)


def test_json_lines_are_numbered_as_an_editor_shows_them():
    Path("t.jsonl").write_bytes('\ufeff{"a": "x\u2028y"}\r\n\r\n[1]\r\n'.encode())
    lines = read_json_lines(Path("t.jsonl"))
    assert next(lines) == (1, {"a": "x\u2028y"})
    with pytest.raises(InputError, match="line 3"):
        next(lines)
