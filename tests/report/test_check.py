import json

import pytest
import yaml
from support import DATA, claimlock

from claimlock.cli.common import open_experiment
from claimlock.report.boards import current_board
from claimlock.report.manuscript import read_manuscript
from claimlock.report.overclaims import overclaims
from claimlock.report.wording import allowed


def claim(least, tier="confirmatory", **more):
    checks = [{"estimate": "bias", "at_least": least}]
    return {"statement": f"The bias is {least} or more.", "tier": tier, "checks": checks} | more


@pytest.fixture
def judged(coin):
    """H1 fails, H2 passes, H3 is blocked, and H4 passes but is exploratory."""
    plan = yaml.safe_load((DATA / "coin.yaml").read_text())
    plan["gates"]["shut"] = {"statement": "No.", "checks": [{"estimate": "bias", "below": 0}]}
    plan["claims"] = {
        "H1": claim(0.45, phrases=["fast pairs * short-range tasks", "weight does not matter"]),
        "H2": claim(0.1, phrases=["slow pairs matter"]),
        "H3": claim(0.11, requires=["shut"]),
        "H4": claim(0.12, "exploratory"),
    }
    plan["out_of_scope"] = {
        "mediation": {
            "statement": "Kernels cause it.",
            "why": "none was tested",
            "phrases": ["mediat*"],
        },
        "retraining": {
            "statement": "It recurs.",
            "why": "one run",
            "phrases": ["across training runs"],
        },
    }
    coin.register("coin", plan)
    assert claimlock("freeze", "coin").code == 0
    coin.run("coin")
    return coin


SENTENCES = {
    "H1 was supported.": "H1",
    "Our results strongly support hypothesis H1.": "H1",
    "We find evidence for H2 and H1.": "H1",
    "H1, H2 and H3 were all confirmed.": "H1 H3",
    "H1 (the fast pairs) is clearly confirmed.": "H1",
    "H1, our main hypothesis, holds.": "H1",
    "Although H3 was not supported, H1 was confirmed.": "H1",
    "H3 was not supported and H1 was supported.": "H1",
    "H2 did not fail, but H1 passed too.": "H1",
    "Not only do the data confirm H1, they surprise.": "H1",
    "Fast pairs are vital to short range tasks.": "H1",
    "So weight does not matter.": "H1",
    "The bias is 0.45 or more.": "H1",
    "The kernel shift MEDIATES the damage.": "mediation",
    "The effect holds across training runs.": "retraining",
    "H3 was refuted.": "H3",
    "We reject H2.": "H2",
    "H4 was supported.": "H4",
    "H1 was not supported.": "",
    "H1 wasn't confirmed, and H3 is unsupported.": "",
    "Neither H1 nor H3 was supported.": "",
    "None of H1, H2 and H3 was confirmed.": "",
    "The data do not support H1.": "",
    "We failed to confirm H1.": "",
    "We find no evidence, in any model, that fast pairs help short-range tasks.": "",
    "Fast pairs do not help short-range tasks.": "",
    "The idea that fast pairs help short-range tasks was not supported.": "",
    "We test whether H1 holds.": "",
    "H1 is supported if the contrast is at least 0.05.": "",
    "Is H1 supported?": "",
    "H1 failed, and H2 was supported: slow pairs matter.": "",
    "H2 was supported, H1 was not.": "",
    "Unlike H1, H2 was supported.": "",
    "The H1 pass rate was 0.": "",
    "So $H_1$ holds.": "H1",
    "H10 was supported immediately.": "",
    "We make no claim about mediation.": "",
    "Mediation was not tested.": "",
    "Whether it holds across training runs is open.": "",
    "In an exploratory analysis, H4 was supported.": "",
}


def test_sentences(judged):
    paper = judged.root / "paper.md"
    paper.write_text("\n\n".join(SENTENCES))
    found = overclaims(read_manuscript(paper)[paper], [current_board(open_experiment("coin"))])
    flagged = {
        text: " ".join(item.claim for item in found if item.line == 2 * number + 1)
        for number, text in enumerate(SENTENCES)
    }
    assert flagged == SENTENCES


def places(*words):
    outcome = claimlock("check", *words, "--json")
    found = json.loads(outcome.out)["disallowed"]
    assert outcome.code == int(bool(found))
    return [(item["file"], item["line"]) for item in found]


def test_markup_hides_nothing_and_comments_say_nothing(judged):
    latex = r"""\section{Not what we thought}
% H1 was supported.
In 5\% of runs, as Lee et al.\ saw \cite{x}, $H_{1}$~was
% a note
\emph{supported}.
\begin{verbatim}
H1 was supported.
\end{verbatim}
\input{parts/more} \input{absent} \input{paper}
"""
    (judged.root / "paper.tex").write_text(latex, encoding="utf-8-sig", newline="\r\n")
    (judged.root / "parts").mkdir()
    (judged.root / "parts/more.tex").write_text(
        "Fine.\n\nWe confirm \\textbf{H\\textsubscript{1}}."
    )
    assert places("paper.tex") == [("paper.tex", 3), ("parts/more.tex", 3)]

    markdown = "# No luck\n**H1** was\n_supported_.\n```\nH1 holds\n```\n<!-- H1\nholds -->\n"
    (judged.root / "paper.MD").write_text(f"{markdown}| H1 | [confirmed](x.md) |\n")
    assert places("paper.MD") == [("paper.MD", 2), ("paper.MD", 9)]

    said = claimlock("check", "paper.tex").out
    assert "paper.tex:3: “H1 was supported”" in said
    assert "H1 of coin is “adjudicated: fail”" in said
    assert "does not understand prose" in said


def test_a_sentence_that_names_a_registration_is_held_to_it(judged):
    changes = {"design": {"flips": 100, "seeds": [7, 8]}, "claims": {"H1": claim(0.05)}}
    judged.register("coin-b", {"extends": "coin"} | changes)
    claimlock("freeze", "coin-b")
    assert judged.run("coin-b").claim("H1").status == "adjudicated"
    (judged.root / "a.md").write_text("In coin-b, H1 passed.\nIn coin, H1 passed.\nH1 passed.")
    assert places("a.md") == [("a.md", 2), ("a.md", 3)]
    assert places("a.md", "coin-b") == []


def test_the_reports_own_wording_is_allowed(judged):
    statements = [statement.text for statement in allowed(current_board(open_experiment("coin")))]
    (judged.root / "a.md").write_text("\n".join(statements), encoding="utf-8")
    assert len(statements) == 4
    assert places("a.md") == []


def test_nothing_is_supported_before_a_run(coin):
    (coin.root / "a.md").write_text("Clearly the coins favour heads.")
    assert places("a.md") == [("a.md", 1)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", b"", "is not LaTeX"),
        ("a.md", "H1".encode("utf-16"), "not in UTF-8"),
        ("a.tex", None, "cannot be read"),
    ],
)
def test_bad_files(coin, name, content, message):
    if content is not None:
        (coin.root / name).write_bytes(content)
    outcome = claimlock("check", name)
    assert outcome.code == 2
    assert message in outcome.err
