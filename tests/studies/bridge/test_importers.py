import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import DATA, claimlock

from claimlock.studies.bridge.importers.inspect_log import zipfile

LM_EVAL = DATA / "logs" / "lm-eval" / "HuggingFaceTB__SmolLM2-135M"
INSPECT = DATA / "logs" / "inspect"
LABELS = ("NA", "None", "01", "1")

pytestmark = pytest.mark.usefixtures("project")


def table():
    """Model `m3` answers every third item with the next label."""
    rows = [
        (f"m{every}", "s", str(item), LABELS[item % 4], LABELS[(item + (item % every == 0)) % 4])
        for every in (3, 5, 7)
        for item in range(42)
    ]
    return pd.DataFrame(rows, columns=["model", "shape", "item", "gold", "pred"])


def bridge(rows, *options):
    rows.to_csv("answers.csv", index=False)
    return claimlock("bridge", "answers.csv", "--json", *options)


def log_of(task):
    return next(LM_EVAL.glob(f"samples_{task}_2*"))


def test_labels_stay_labels_and_the_order_of_rows_changes_nothing():
    result = bridge(table()).json
    assert [point["accuracy"] for point in result["points"]] == [28 / 42, 33 / 42, 36 / 42]
    assert bridge(table().sample(frac=1, random_state=0)).json == result


def test_a_workbook_or_several_files_give_the_same_result():
    expected = bridge(table()).json
    table().rename(columns=str.upper).to_excel("answers.xlsx", index=False, startrow=2)
    assert claimlock("bridge", "answers.xlsx", "--json").json == expected
    for model, rows in table().groupby("model"):
        rows.to_csv(f"{model}.tsv", sep="\t", index=False)
    assert claimlock("bridge", "m7.tsv", "m3.tsv", "m5.tsv", "--json").json == expected


def test_a_name_typed_once_in_another_case_makes_no_new_model_or_shape():
    typed = table()
    typed.loc[0, ["model", "shape"]] = typed.loc[0, ["model", "shape"]].str.upper()
    assert bridge(typed).json == bridge(table()).json


def test_an_answer_in_another_case_or_saved_as_a_float_is_still_its_class():
    respelled = table().replace({"pred": {"None": "NONE", "1": "1.0"}})
    assert bridge(respelled).json == bridge(table()).json


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (4, "item", "0", "rows 2, 6: model 'm3' answers item '0' of 's' more than once"),
        (43, "gold", "NA", "rows 3, 45: item '1' of 's' has the golds 'None' and 'NA'"),
        (43, "split", "fit", "rows 3, 45: item '1' of 's' has the splits 'holdout' and 'fit'"),
        (5, "split", "test", "row 7: 'split' must be fit or holdout"),
        (5, "gold", "", "row 7: 'gold' is empty"),
        (5, "gold", "?", "row 7: a gold cannot be '?'"),
    ],
)
def test_a_contradiction_is_refused_with_its_rows(row, column, value, message):
    rows = table().assign(split=["fit", "holdout"] * 63)
    rows.loc[row, column] = value
    outcome = bridge(rows)
    assert outcome.code == 2
    assert f"answers.csv, {message}" in outcome.err


def test_open_ended_answers_get_a_note_or_are_reduced_to_residues():
    gold = pd.Series(range(40))
    rows = pd.DataFrame({"model": "m", "shape": "s", "item": gold, "gold": gold})
    rows["pred"] = gold + [0, 0, 4, 1] * 10
    assert "--modulus" in bridge(rows).json["notes"][0]
    [point] = bridge(rows, "--modulus", 4).json["points"]
    assert (point["accuracy"], point["exact_accuracy"]) == (0.75, 0.5)
    many = pd.DataFrame({"model": "m", "shape": "s", "item": range(1001), "gold": range(1001)})
    assert "the limit is 1000" in bridge(many.assign(pred=0)).err


@pytest.mark.parametrize(
    ("log", "options", "printed"),
    [
        (log_of("kinds_idx"), [], 0.9167),
        (log_of("kinds_idx"), ["--metric", "acc_norm"], 0.75),
        (log_of("kinds_txt"), ["--metric", "acc_norm"], 0.75),
        (log_of("sums"), ["--filter", "flexible-extract"], 1.0),
        (INSPECT / "kinds.eval", [], 0.917),
        (INSPECT / "sums.eval", ["--filter", "match"], 0.375),
    ],
)
def test_real_logs_give_the_accuracy_that_their_tool_printed(project, log, options, printed):
    project.register("any", {"extends": "bridge", "design": {"guards": {"max_unparsed": 1}}})
    [point] = claimlock("bridge", log, "--like", "any", "--json", *options).json["points"]
    assert point["accuracy"] == pytest.approx(printed, abs=5e-4)
    assert "smollm2-135m" in point["model"].lower()


@pytest.mark.parametrize("log", [log_of("sums"), INSPECT / "sums.eval"])
def test_a_log_scored_in_several_ways_needs_a_choice(log):
    outcome = claimlock("bridge", log)
    assert outcome.code == 2
    assert "--filter" in outcome.err


def test_a_registration_gathers_tasks_into_one_shape(project):
    logs = {"filter": "flexible-extract", "shapes": {"kinds_*": "mcqa", "sums": "reason"}}
    project.register("mine", {"extends": "bridge-8b", "design": {"logs": logs}})
    points = claimlock("bridge", LM_EVAL.parent, "--like", "mine", "--json").json["points"]
    assert [(point["shape"], point["n"]) for point in points] == [("mcqa", 24), ("reason", 12)]
    assert points[1]["mutual_information"] < 1.39  # four residues, from many more sums


def as_json_log(change):
    with zipfile.ZipFile(INSPECT / "kinds.eval") as archive:
        log = json.loads(archive.read("header.json"))
        names = [name for name in archive.namelist() if name.startswith("samples/")]
        log["samples"] = [json.loads(archive.read(name)) for name in names]
    change(log)
    Path("log.json").write_text(json.dumps(log))
    return claimlock("bridge", "log.json", "--json")


def test_a_failed_sample_is_no_answer_and_a_failed_run_is_refused():
    assert as_json_log(lambda log: None).json["points"][0]["n"] == 12
    failed = as_json_log(lambda log: log["samples"][0].update(error={"message": "timeout"})).json
    assert "11 of 12 items" in failed["excluded"][0]["reason"]
    assert "marked 'error'" in as_json_log(lambda log: log.update(status="error")).err
    partial = as_json_log(lambda log: log["samples"][0]["scores"]["includes"].update(value="P"))
    assert "neither right nor wrong" in partial.err


@pytest.mark.parametrize("log", [log_of("sums"), INSPECT / "kinds.eval"])
@pytest.mark.parametrize("keep", [0, 500])
def test_a_log_that_was_cut_short_is_refused(project, log, keep):
    cut = shutil.copy(log, project.root)
    (project.root / cut).write_bytes(log.read_bytes()[:keep])
    outcome = claimlock("bridge", cut)
    assert outcome.code == 2
    assert log.name in outcome.err
