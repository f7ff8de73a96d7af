import pytest
import yaml
from support import DATA

FIGURES = """
import pandas as pd

from claimlock.report.exhibits import FigureExhibit, TableExhibit
from claimlock.report.style import panels


def figures(inputs, board):
    by_seed = inputs.table("analysis", "by_seed")
    if by_seed.empty:
        return
    figure, (axes,) = panels()
    axes.plot(by_seed.seed, by_seed.heads)
    axes.set_xscale("log")
    axes.set_xlabel("$5 in 100% of_seeds $")
    yield FigureExhibit("by_seed", board.question, board.question, figure)
    tokens = [board.question, "=cmd()", "[a]*", "\\n", "中ρé≥", *(f"t{n}" for n in range(2995))]
    rows = pd.DataFrame({"@token": tokens, "q_value": [-n / 8 for n in range(3000)]})
    yield TableExhibit("features", "Features", board.question, rows, searchable=True)
"""


@pytest.fixture
def hostile():
    """Text that is code in HTML, LaTeX, Markdown or a spreadsheet."""
    return (
        r"=cmd() </script><script>alert(1)</script> <img src=x onerror=alert(2)> 5% a_b _c_ #1 "
        r"$x^2$ & | {{ 7*7 }} \input{missing} ~ [link](x) `q` }"
    )


@pytest.fixture
def illustrated(coin, hostile):
    """The coin study with a figure and a long table, and hostile text wherever text can go."""
    (coin.root / "studies/coin/figures.py").write_text(FIGURES, encoding="utf-8")
    coin.edit("studies/coin/__init__.py", "    effects=", '    figures="figures:figures", effects=')
    plan = yaml.safe_load((DATA / "coin.yaml").read_text())
    plan["question"] = hostile
    plan["claims"]["a_b.c"] = plan["claims"]["biased"] | {"statement": hostile}
    plan["gates"]["screen"]["statement"] = plan["gates"]["screen"]["checks"][0]["name"] = hostile
    plan["out_of_scope"]["other_coins"] |= {"statement": hostile, "why": hostile}
    coin.register("coin", plan)
    return coin
