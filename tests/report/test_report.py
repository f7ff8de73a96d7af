import csv
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import claimlock

from claimlock.cli.common import open_experiment
from claimlock.report import escaping
from claimlock.report.exhibits import TableExhibit
from claimlock.report.freshness import is_fresh
from claimlock.report.tables import Table

REPORT = Path("results/report")


class Page(HTMLParser):
    """What a reader sees of some HTML, and its tags."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.pieces.append(" " if tag in ("td", "dd") else "")

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.pieces.append(data)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def report(*names):
    outcome = claimlock("report", *names)
    assert outcome.code == 0, outcome.text
    return Page((REPORT / "index.html").read_text("utf-8"))


def test_a_claim_leads_down_to_its_cells(coin):
    claimlock("freeze", "coin")
    board = coin.run("coin")
    page, claim = report(), board.claim("biased")
    assert "2 of 2 claims supported. Supported: The coins favour heads" in page.text
    assert f"adjudicated: pass {claim.estimate:.4f}".rstrip("0") in page.text
    assert "In a preregistered test, “The coins favour heads by at least 0.1” was" in page.text
    assert "“Other coins favour heads too”: out of scope" in page.text
    assert all(sha256 in page.text for sha256 in (*claim.evidence, board.registration_sha256))

    manifests = [link for link in page.values("href") if link.endswith(".manifest.json")]
    listed = {
        k: v for m in manifests for k, v in json.loads((REPORT / m).read_text())["cells"].items()
    }
    cells = pd.read_csv(REPORT / "coin/board/cells.csv")
    assert dict(zip(cells["Key"], cells["SHA-256"], strict=True)) == listed
    assert set(listed) == coin.cell_keys()


@pytest.mark.parametrize(
    ("chance", "expected"),
    [
        (
            "0.4",
            (
                "1 of 2 claims supported. Not supported: The coins favour heads",
                "but had to be at least 0.1). Supported: There were at least 100 flips",
                "adjudicated: fail",
                "A trivial strategy does as well in 1 of 1",
            ),
        ),
        (
            "0.0",
            (
                "Blocked: The gate “The pilot sees heads at all” failed (pilot.heads: 0, but",
                "not evaluable: no outcome",
                "It needs: pilot.heads, at least 0.2 (now 0).",
                "or its opposite: it has no outcome",
            ),
        ),
    ],
)
def test_negative_and_blocked_runs(coin, chance, expected):
    for name in ("a.txt", "b.txt"):
        (coin.root / name).write_text(chance)
    claimlock("freeze", "coin")
    coin.run("coin")
    text = report().text
    assert [phrase for phrase in expected if phrase not in text] == []


def test_unstarted_partial_and_outdated_runs(coin, monkeypatch):
    assert "Pending: The run has not reached its verdicts." in report().text
    monkeypatch.setenv("COIN_FAILING_SEED", "2")
    coin.run("coin")
    assert "Measure the 2 missing cells: claimlock run coin" in report().text
    assert "value/bias" not in (REPORT / "macros.tex").read_text()

    monkeypatch.delenv("COIN_FAILING_SEED")
    coin.run("coin")
    coin.edit("config/prereg/coin.yaml", "min_bias: 0.1", "min_bias: 0.4")
    text = report().text
    assert "Pending: Its last verdicts are out of date: config/prereg/coin.yaml has" in text
    assert "Supported" not in text

    coin.run("coin")
    (coin.root / "results/coin/analysis/by_seed.parquet").unlink()
    assert "out of date: results/coin/analysis/by_seed.parquet is missing" in report().text


def test_an_amendment_stands_beside_the_verdict_that_it_changed(coin):
    coin.edit("config/prereg/coin.yaml", "min_bias: 0.1", "min_bias: 0.4")
    claimlock("freeze", "coin")
    coin.run("coin")
    coin.edit("config/prereg/coin.yaml", "min_bias: 0.4", "min_bias: 0.2")
    claimlock("amend", "coin", "--why", "Too strict")
    coin.run("coin")
    text = report().text
    assert "Amended: Too strict. design.min_bias: 0.4 -> 0.2" in text
    assert "biased stood as “adjudicated: fail”" in text
    assert "non-confirmatory: pass" in text


def test_an_altered_result_gets_no_report(coin):
    coin.run("coin")
    coin.edit("results/coin/claims.json", '"pass"', '"fail"')
    assert claimlock("report").code == 1
    assert not REPORT.exists()


def test_text_stays_text_and_links_lead_somewhere(illustrated, hostile):
    illustrated.run("coin")
    claimlock("rule", "calibrate", "coin")
    page = report()
    assert page.text.count(hostile) > 5
    assert "no evidence of the effect: claim enough; gate screen." in page.text
    assert sum(tag == "script" and not attrs for tag, attrs in page.tags) == 1
    assert all(source.startswith("data:") for source in page.values("src"))
    assert len(set(page.values("id"))) == len(page.values("id"))
    for link in set(page.values("href")) - {"data:,"}:
        assert link[1:] in page.values("id") if link[0] == "#" else (REPORT / link).exists(), link

    markdown = MarkdownIt().enable("table").render((REPORT / "report.md").read_text("utf-8"))
    assert Page(markdown).text.count(hostile) > 5
    assert Page(markdown).values("src") == ["coin/by_seed.svg", "coin/board/power.svg"]

    with (REPORT / "coin/features.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert (len(rows), rows[0], rows[2]) == (3001, ["'@token", "q_value"], ["'=cmd()", "-0.125"])
    assert r"5\% a\_b" in (REPORT / "coin/features.tex").read_text("ascii")
    assert (REPORT / "coin/by_seed.pdf").read_bytes().startswith(b"%PDF")
    assert "mathdefault" not in (REPORT / "coin/by_seed.svg").read_text("utf-8")


def test_faulty_figures_cost_no_verdict(illustrated):
    illustrated.edit("studies/coin/figures.py", "by_seed.seed", "by_seed.typo")
    illustrated.run("coin")
    text = report().text
    assert "their code failed. AttributeError" in text
    assert "3 of 3 claims supported" in text


def test_the_report_is_fresh_until_what_it_shows_changes(illustrated):
    def fresh():
        return is_fresh([open_experiment("coin")])

    illustrated.run("coin")
    report()
    first = (REPORT / "contents.json").read_bytes()
    assert fresh()
    illustrated.edit("results/report/report.md", "Claim board", "Mine")
    assert not fresh()
    report()
    assert (REPORT / "contents.json").read_bytes() == first
    illustrated.edit("studies/coin/figures.py", "range(2995)", "range(2_996 - 1)")
    assert not fresh()

    (REPORT / "notes.txt").write_text("mine")
    (illustrated.root / "a.txt").write_text("0")
    (illustrated.root / "b.txt").write_text("0.0")
    illustrated.run("coin")
    report()
    assert not (REPORT / "coin/by_seed.pdf").exists()
    assert (REPORT / "notes.txt").exists()


def test_a_column_is_rounded_as_one():
    rows = pd.DataFrame(
        {
            "p": [0.5, 0.04321, 2e-7, None],
            "seed": [1.0, 20270101.0, 3.0, None],
            "ok": [True, False, True, None],
            "ci": [(0.1234, 0.2), None, (-1.0, 1.0), None],
            "token": ["01", "\n", "NA", None],
        }
    )
    table = Table("t", TableExhibit("t", "", "", rows))
    assert table.rows == [
        ("0.500", "1", "yes", "[0.123, 0.200]", "01"),
        ("0.043", "20270101", "no", "–", r"\n"),
        ("2e-07", "3", "yes", "[-1, 1]", "NA"),
        ("–",) * 5,
    ]
    assert table.numeric == [True, True, False, False, False]


@given(st.text(st.sampled_from("\\`*_{}[]()<>#+-.!|&~$=:; a1é")))
def test_markdown_gives_back_any_text(text):
    rendered = Page(MarkdownIt().enable("strikethrough").render(escaping.markdown(text)))
    assert rendered.text == " ".join(text.split())
    assert {tag for tag, _ in rendered.tags} <= {"p"}


@given(st.text())
def test_latex_is_ascii_without_a_bare_special(text):
    escaped = escaping.latex(text)
    assert escaped.isascii()
    assert not re.search(r"(?<!\\)[%#$&_~]", escaped)
