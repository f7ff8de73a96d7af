"""The report in the programs that its readers use, and in the real workflow."""

import shutil
import subprocess

import pytest
from support import claimlock

pytestmark = pytest.mark.slow


@pytest.fixture
def report(illustrated):
    illustrated.run("coin")
    claimlock("calibrate", "coin", "--runs", 5)
    assert claimlock("report").code == 0
    return illustrated.root / "results/report"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
@pytest.mark.parametrize(("width", "height"), [(1366, 768), (375, 667)])
def test_in_a_browser(report, hostile, tmp_path, width, height):
    from playwright.sync_api import sync_playwright

    alone = shutil.copy(report / "index.html", tmp_path / "alone.html")
    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": height})
        for kind in ("dialog", "pageerror", "console", "requestfailed"):
            page.on(kind, lambda event: events.append(event))
        page.goto(alone.as_uri())

        assert page.locator(".asked").inner_text() == hostile
        why = page.locator(".why").first.bounding_box()
        assert why["y"] + why["height"] < height
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]

        page.locator("a.effect").first.click()
        assert page.locator(".hashes").first.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        table = page.locator('[id="table/coin/features"]')
        first_column = table.locator("td:first-child")
        assert first_column.first.inner_text() == hostile
        table.get_by_role("button", name="Next").click()
        assert table.locator("output").inner_text() == "26–50 of 3000"
        table.get_by_role("button", name="q value").click()
        assert first_column.first.inner_text() == "t2994"
        table.get_by_role("searchbox").fill("T299")
        expected = ["t2994", "t2993", "t2992", "t2991", "t2990", "t299"]
        assert first_column.all_inner_texts() == expected
    assert events == []


def compile_latex(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_the_latex_compiles(report, illustrated):
    whole = compile_latex(report, "report")
    assert whole.returncode == 0, whole.stdout

    def paper(body):
        preamble = r"\documentclass{article}\usepackage{array,booktabs}\input{macros}"
        (report / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
        return compile_latex(report, "paper")

    tables = "\n\n".join(
        rf"\input{{{p.relative_to(report)}}}" for p in report.glob("coin/**/*.tex")
    )
    quoted = r"\typeout{SEEN \clvalue{coin}{flips} \clclaim{coin}{a_b.c}{outcome}}"
    done = paper(rf"{quoted}\clstudy{{coin}}{{question}}\clinterval{{coin}}{{bias}}{tables}")
    assert done.returncode == 0, done.stdout
    assert "SEEN 1200 pass" in done.stdout
    assert "has no coin/value/typo" in paper(r"\clvalue{coin}{typo}").stdout


def test_the_workflow_builds_the_report_when_it_must(illustrated):
    def rebuilt():
        return "The report is" in illustrated.snakemake("--cores", 1).text

    claimlock("calibrate", "coin", "--runs", 7)
    assert rebuilt()
    page = illustrated.root / "results/report/index.html"
    assert "21 under the null" in page.read_text("utf-8")
    assert not rebuilt()
    illustrated.edit("studies/coin/figures.py", '"Features"', '"Neurons"')
    illustrated.edit("studies/coin/simulate.py", "0.5 + effect", "effect + 0.5")
    assert rebuilt()
    assert "Neurons" in page.read_text("utf-8")
    assert "21 under the null" not in page.read_text("utf-8")

    illustrated.snakemake("--report", "workflow.html")
    assert "index.html" in (illustrated.root / "workflow.html").read_text("utf-8")
