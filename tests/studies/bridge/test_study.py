import json
import re
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mock_server import mock_server, reply
from tiny_models import tiny_tokenizer

from claimlock import layout
from claimlock.cli.common import open_experiment
from claimlock.errors import InputError
from claimlock.evidence.code import code_text
from claimlock.pipeline.results import Results
from claimlock.studies.bridge.cells import Classes, Executor, Items, Program
from claimlock.studies.bridge.classes import class_of
from claimlock.studies.bridge.figures import figures
from claimlock.studies.bridge.measure.execution import run_programs
from claimlock.studies.bridge.measure.items import draw_items

SHIPPED = dict.fromkeys(["reason", "seqstate", "code", "topic"])
YES_OR_NO = Classes(kind="classification", labels=("yes", "no"))


def points(name):
    return pd.read_parquet(layout.table_file(name, "analysis", "points"))


def register_parity(project, url, items=8):
    """A user's own shape, from an item file, with two served models."""
    lines = [f"{n};{'odd' if n % 2 else 'even'}" for n in range(items)]
    (project.root / "numbers.csv").write_text("\n".join(["Number;Parity", *lines]))
    parity = {
        "kind": "classification",
        "labels": ["even", "odd"],
        "items": {"file": "numbers.csv", "prompt": "Is {number} even or odd?", "gold": "parity"},
        "decoding": {"max_tokens": 5, "chat": True},
    }
    design = {
        "models": [],
        "served": {"good": "good:1b", "lazy": "lazy:1b"},
        "endpoint": {"url": url, "retries": 0},
        "shapes": SHIPPED | {"parity": parity},
    }
    project.register("mine", {"extends": "bridge", "design": design})


def test_a_failed_request_leaves_claims_pending_and_is_the_only_one_sent_again(project):
    failing = {("lazy:1b", 3)}

    def respond(prompt, body):
        number = int(re.search(r"\d+", prompt)[0])
        if (body["model"], number) in failing:
            return 500
        if body["model"] == "lazy:1b":
            return reply("Even, because", "length")
        return reply("It is odd." if number % 2 else "It is even.")

    with mock_server(respond) as server:
        register_parity(project, server.url)
        project.snakemake("mine")
        assert project.board("mine").claims[0].status == "pending"
        failing.clear()
        project.snakemake("mine")
        assert project.board("mine").claims[0].status == "not_evaluable"
        assert len(server.seen) == 16 + 1
        register_parity(project, server.url, items=10)
        project.run("mine")
        assert len(server.seen) == 16 + 1 + 4
    found = points("mine")[["model", "n", "accuracy", "truncated"]]
    assert found.to_numpy().tolist() == [["good", 10, 1, 0], ["lazy", 10, 0.5, 10]]


def test_code_from_a_server_is_run_and_its_failures_are_told_apart(project):
    bodies = {
        "add": " x + {}",
        "larger": " 1 / 0",
        "power": " 'a' * 10**6",
        "divide": " bytearray()",
    }

    def respond(prompt, body):
        name, number = re.findall(r"def (\w+).*\n\D*(\d+)", prompt)[-1]
        return reply(bodies.get(name, " None").format(number))

    with mock_server(respond) as server:
        design = {
            "models": [],
            "served": {"coder": "coder"},
            "endpoint": {"url": server.url},
            "shapes": SHIPPED | {"code": {"items": {"count": 40}}},
            "guards": {"min_answered": 0.5},
        }
        project.register("mine", {"extends": "bridge", "design": design})
        project.run("mine")
    asked = pd.Series([re.findall(r"def (\w+)", r.prompt)[-1] for r in server.seen]).value_counts()
    point = points("mine").iloc[0]
    assert point.n == 40 - asked["divide"] == 40 - point.unsupported
    assert (point.errors, point.executor_limits) == (asked["larger"], asked["power"])
    assert point.exact_accuracy == asked["add"] / point.n


@pytest.mark.parametrize("module", ["local", "served"])
def test_no_parser_is_part_of_the_code_that_generates(module):
    covered = code_text(f"claimlock.studies.bridge.measure.{module}")
    assert "claimlock.models.completion" in covered
    assert not [name for name in covered if name.endswith(("parsing", "classes", "values"))]


def test_the_default_runs_on_tiny_models_and_draws_its_figure(project, tiny_model):
    small = {"items": {"count": 12, "shots": 1}}
    design = {
        "models": [{"name": a, "source": str(tiny_model(a))} for a in ("gpt_neox", "llama")],
        "shapes": dict.fromkeys(SHIPPED, small),
        "guards": {"max_unparsed": 1},
    }
    project.register("tiny", {"extends": "bridge", "design": design})
    board = project.run("tiny")
    assert board.claims[0].reason.startswith("Uninformative")
    assert points("tiny").n.tolist() == [12] * 8
    experiment = open_experiment("tiny")
    figure, *tables = figures(Results.read(experiment, experiment.steps).inputs(None), board)
    assert sum(len(drawn.get_offsets()) for drawn in figure.figure.axes[0].collections) == 8
    assert [table.name for table in tables] == ["trends", "points"]


def write_like_the_hub(path, rows, **labels):
    features = {column: {"_type": "ClassLabel", "names": names} for column, names in labels.items()}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.Table.from_pylist(rows).replace_schema_metadata(metadata), path)
    return {"items": {"file": {"path": path, "dataset": None}, "count": 12}}


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is absent")
def test_the_published_design_runs_on_tiny_models_and_local_files(project, tiny_model):
    models = []
    for architecture in ("qwen2", "gemma2"):
        folder = shutil.copytree(tiny_model(architecture), project.root / architecture)
        tokenizer = tiny_tokenizer()
        tokenizer.chat_template = "{% for m in messages %}{{ m.content }}\n{% endfor %}"
        tokenizer.save_pretrained(folder)
        models.append(architecture)
    published = open_experiment("bridge-8b").design
    intents = ["other", *published.shapes["intent"].labels]
    texts = [{"text": f"text {n}", "intent": n % 7, "label": n % 4} for n in range(21)]
    sums = [{"question": f"{n} + 1?", "answer": f"So\n#### {n + 1}"} for n in range(12)]
    tasks = [{"text": f"Add {n}.", "test_list": [f"assert add(1) == {n + 1}"]} for n in range(12)]
    choices = [{"question": f"{n}?", "choices": list("wxyz"), "answer": n % 4} for n in range(12)]
    shapes = {
        "reason": write_like_the_hub("gsm8k.parquet", sums),
        "seqstate": {"items": {"count": 12}},
        "code": write_like_the_hub("mbpp.parquet", tasks),
        "intent": write_like_the_hub("clinc.parquet", texts, intent=intents),
        "mcqa": write_like_the_hub("mmlu.parquet", choices, answer=list("ABCD")),
        "topic": write_like_the_hub("news.parquet", texts, label=published.shapes["topic"].labels),
    }
    design = {
        "served": None,
        "endpoint": None,
        "models": models,
        "shapes": {k: v | {"models": [], "decoding": {"max_tokens": 3}} for k, v in shapes.items()},
        "guards": {"max_unparsed": 1},
    }
    project.register("tiny", {"extends": "bridge-8b", "design": design})
    project.run("tiny")
    assert points("tiny").n.tolist() == [12] * 12
    assert points("tiny").query("shape == 'code'").errors.tolist() == [12, 12]


def test_generated_golds_are_what_python_computes(project):
    shapes = open_experiment("bridge").design.shapes
    programs, golds = [], []
    for name in ("reason", "seqstate", "code"):
        shape = shapes[name]
        shots, items = draw_items(shape.items, shape.classes, seed=0)
        assert len({item.question for item in shots + items}) == len(shots + items)
        sizes = pd.Series([class_of(item.gold, shape) for item in items]).value_counts()
        assert set(sizes) == {len(items) / shape.modulus}
        for item in items[:40]:
            text = item.question.rstrip(" =")
            source, call = {
                "reason": ("", text.rpartition(". ")[2]),
                "seqstate": (text, text[-1]),
                "code": (f"{item.question} {item.solution}", item.call),
            }[name]
            programs.append(Program(source=source, call=call))
            golds.append(item.gold)
    assert [outcome.value for outcome in run_programs(programs, Executor())] == golds


def test_the_published_register_is_reduced_after_each_operation():
    items = Items(generator="register", prompt="{start}|{operations}", count=30)
    for item in draw_items(items, Classes(kind="seqstate", modulus=6), seed=0)[1]:
        start, operations = item.question.split("|")
        expression = "(" * 5 + start + operations.replace(", ", ")") + ")"
        assert item.gold == str(eval(expression) % 6)


def test_gsm8k_and_mbpp_keep_only_the_records_that_suit(project):
    def drawn(records, classes, **items):
        (project.root / "items.jsonl").write_text("\n".join(map(json.dumps, records)))
        found = draw_items(Items(file="items.jsonl", **items), classes, seed=0)[1]
        return [(item.question, item.call, item.gold) for item in found]

    sums = [{"prompt": gold, "answer": f"2 + 2\n#### {gold}"} for gold in ("-3", "1,200", "0.5")]
    reason = Classes(kind="reason", modulus=4)
    assert drawn(sums, reason, format="gsm8k") == [("1,200", "", "1200")]
    tests = ["assert f(1)", "assert f(1) == g(2)", "assert h('a',[1])==(2.0,)"]
    tasks, code = [{"test_list": [test]} for test in tests], Classes(kind="code", modulus=4)
    assert drawn(tasks, code, format="mbpp", prompt="{name}") == [("h", "h('a', [1])", "(2,)")]


@pytest.mark.parametrize(
    ("content", "items", "message"),
    [
        ("prompt,gold\na,yes\nb,", {}, "row 3: its prompt or its 'gold' is empty"),
        ("prompt,gold\na,yes\nb,no\na,no", {}, "rows 2, 4"),
        ("text,gold\na,yes", {}, "no column 'prompt'"),
        ("prompt,gold\na,yes", {"count": 2}, "gives 1 distinct items"),
        ("prompt,gold\na,maybe", {}, "Check 'gold' and 'labels'"),
        ("prompt,gold\na,yes", {"prompt": "{prompt:d}"}, "template does not fit"),
    ],
)
def test_a_faulty_item_file_is_refused_with_the_cause(project, content, items, message):
    (project.root / "items.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        draw_items(Items(file="items.csv", **items), YES_OR_NO, seed=0)


def test_a_null_field_is_empty_and_a_typed_label_is_recognised(project):
    rows = [
        {"a": "one", "b": None, "gold": "Yes."},
        {"a": None, "b": "two", "gold": "\uff2e\uff2f"},
    ]
    items = Items(file="items.jsonl", prompt="Q: {a}/{b}")
    (project.root / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    drawn = draw_items(items, YES_OR_NO, seed=0)[1]
    assert [(item.question, item.gold) for item in drawn] == [("Q: one/", "yes"), ("Q: /two", "no")]

    (project.root / "items.jsonl").write_text(json.dumps({"a": None, "b": " ", "gold": "no"}))
    with pytest.raises(InputError, match="row 1: its prompt or its 'gold' is empty"):
        draw_items(items, YES_OR_NO, seed=0)
