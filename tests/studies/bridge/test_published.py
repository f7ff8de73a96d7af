"""Against the published outputs of Cheng Qian's study."""

import json
import re
import shutil
from collections import Counter

import pandas as pd
import pytest
from support import PUBLISHED, claimlock

from claimlock.studies.bridge.cells import Classes, Executor, Program
from claimlock.studies.bridge.classes import as_gold, class_of
from claimlock.studies.bridge.measure.execution import run_programs
from claimlock.studies.bridge.parsing import parse_integer, parse_program

FOLDER = PUBLISHED / "bridge"
CODE = Classes(kind="code", modulus=4)

pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the published outputs are absent")


def lines(name):
    return [json.loads(line) for line in (FOLDER / name).read_text().splitlines()]


@pytest.mark.parametrize("dropped", [[], ["split"]])
def test_all_42_points_with_the_published_split_or_the_drawn_one(project, dropped):
    pd.read_csv(FOLDER / "predictions.csv").drop(columns=dropped).to_csv("p.csv", index=False)
    result = claimlock("bridge", "p.csv", "--json").json
    expected = pd.read_csv(FOLDER / "expected_points.csv")
    points = pd.DataFrame(result["points"])[expected.columns]
    pd.testing.assert_frame_equal(points, expected, atol=1e-6, rtol=0)
    assert [(run["model"], run["shape"]) for run in result["excluded"]] == [("qwen7b", "reason")]
    assert result["pooled"]["spearman"] == pytest.approx(0.9249, abs=1e-4)


def test_eleven_of_twelve_checks_and_code_underpowered(project):
    board = claimlock("analyze", "bridge-8b", FOLDER / "predictions.csv", "--json").json
    scopes = ("reason", "seqstate", "code", "new", "pooled")
    slopes = [round(board["estimates"][f"{scope}.slope"], 3) for scope in scopes]
    assert slopes == [0.936, 1.023, 1.133, 0.956, 0.953]
    outcomes = {claim["id"]: claim["outcome"] for claim in board["claims"]}
    checks = Counter(outcome for name, outcome in outcomes.items() if name.startswith("L2"))
    assert checks == {"pass": 11, "underpowered": 1}
    assert outcomes["L2-a.code"] == outcomes["verdict"] == "underpowered"
    assert board["intervals"]["pooled.slope"] == pytest.approx([0.925, 0.979], abs=0.005)
    assert board["estimates"]["code.spearman_models_needed"] > 6


def test_the_parser_differs_only_where_the_original_misread():
    moduli, causes = {"reason": 4, "seqstate": 6}, Counter()
    for response in lines("responses.jsonl"):
        if (shape := response["shape"]) in moduli:
            answer, text = parse_integer(response["text"]), response["text"]
            last_digits = re.findall(r"[\d.]*\d", text)[-1]
            residues_of_its_parts = [str(int(n) % 4) for n in re.findall(r"\d+", last_digits)]
            if class_of(answer, Classes(kind=shape, modulus=moduli[shape])) == response["pred"]:
                causes["agrees"] += 1
            elif last_digits == "0..5" and response["pred"] == "5":
                causes["took the 5 of the prompt's 0..5"] += 1
            elif "." in last_digits and response["pred"] in residues_of_its_parts:
                causes["read a decimal as two integers"] += 1
            elif re.search(r"mod\W*6\D*$", text) and response["pred"] == "0":
                causes["took the 6 of 'mod 6'"] += 1
            else:
                causes[response["model"], shape, response["item"]] += 1
    assert causes == {
        "agrees": 1118,
        "took the 5 of the prompt's 0..5": 53,
        "read a decimal as two integers": 27,
        "took the 6 of 'mod 6'": 2,
    }


@pytest.mark.parametrize(
    "executor",
    [
        "monty",
        pytest.param(
            "cpython",
            marks=[
                pytest.mark.slow,
                pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is absent"),
            ],
        ),
    ],
)
def test_execution_differs_only_where_the_original_broke_the_code_or_hashed_an_address(executor):
    calls = {item["item"]: item["call"] for item in lines("items.jsonl") if "call" in item}
    responses = [row for row in lines("responses.jsonl") if row["shape"] == "code"]
    programs = [
        Program(source=parse_program(row["text"], "", chat=True), call=calls[row["item"]])
        for row in responses
    ]
    causes = Counter()
    for row, ours in zip(responses, run_programs(programs, Executor(name=executor)), strict=True):
        theirs = re.sub(r"^Counter\((.*)\)$", r"\1", row["exec_out"])
        if ours.status == "unsupported":
            causes["unsupported"] += 1
        elif len(theirs) == 200 and ours.value.startswith(theirs):
            causes["cut to 200 characters"] += 1
        elif "at 0x" in theirs:
            causes["address"] += 1
        elif ours.status == "ok" and theirs in ("IndentationError", "ImportError"):
            causes["valid code that their filter broke"] += 1
        elif (ours.status != "ok" and row["pred"] == "?") or ours.value == as_gold(theirs, CODE):
            causes["agrees"] += 1
        else:
            causes[row["model"], row["item"], ours, theirs] += 1
    assert (
        causes
        == {"valid code that their filter broke": 5, "cut to 200 characters": 1}
        | {
            "cpython": {"agrees": 376, "address": 2},
            "monty": {"agrees": 371, "address": 1, "unsupported": 6},
        }[executor]
    )
