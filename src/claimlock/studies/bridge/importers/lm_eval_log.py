"""What lm-evaluation-harness writes with `--log_samples`."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from claimlock.errors import InputError, suggest
from claimlock.evidence.json_lines import read_json_lines
from claimlock.evidence.tables import read_text

from ..design import Logs
from .scored import Log, Sample, choose, right_or_wrong

Row = dict[str, Any]


def read_lm_eval(path: Path, options: Logs) -> Log:
    rows = dict(read_json_lines(path))
    name = re.fullmatch(r"(?:samples_)?(.+?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?", path.stem)
    task, stamp = name.groups() if name else (path.stem, None)
    try:
        metrics = next(iter(rows.values()))["metrics"]
        # A document has one row for each filter.
        chosen = choose(options.filter, {row["filter"] for row in rows.values()}, path, "filter")
        rows = {line: row for line, row in rows.items() if row["filter"] == chosen}
        metric = options.metric if options.metric and len(metrics) > 1 else metrics[0]
        if metric not in metrics:
            raise InputError(f"{path} has no metric '{metric}'. {suggest(metric, metrics)}")
        right = [right_or_wrong(row[metric], f"{path}, line {n}") for n, row in rows.items()]
        pairs = _golds_and_answers(list(rows.values()), right, metric, path)
        samples = [
            Sample(line, str(row["doc_id"]), gold, answer, correct)
            for (line, row), (gold, answer), correct in zip(rows.items(), pairs, right, strict=True)
        ]
        return Log(_model_name(path, stamp), task, samples)
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
        raise InputError(
            f"{path} is not a log of generation or multiple choice from lm-eval --log_samples. "
            "Other answers can be given as a table: model, shape, item, gold, pred."
        ) from error


def _model_name(path: Path, stamp: str | None) -> str:
    """From the results beside the log, or else from its folder, which lm-eval names after it."""
    results = path.with_name(f"results_{stamp}.json")
    name = json.loads(read_text(results)).get("model_name") if results.is_file() else None
    return str(name or path.resolve().parent.name.replace("__", "/"))


def _golds_and_answers(
    rows: list[Row], right: list[bool], metric: str, path: Path
) -> list[tuple[str, str]]:
    if isinstance(rows[0]["filtered_resps"][0], str):
        return [(str(row["target"]), row["filtered_resps"][0]) for row in rows]

    answers = [_likeliest(row, metric) for row in rows]
    # `target` is an index in some tasks and text in others. The logged scores say which.
    for reading in _READINGS:
        golds = list(map(reading, rows, answers, right, strict=True))
        agree = (
            g is not None and (g == a) == r for g, a, r in zip(golds, answers, right, strict=True)
        )
        if all(agree):
            return [(f"option {g}", f"option {a}") for g, a in zip(golds, answers, strict=True)]
    raise InputError(f"{path}: no reading of 'target' gives the logged '{metric}'.")


def _options(row: Row) -> list[str]:
    return [request["arg_1"].removeprefix(" ") for request in row["arguments"].values()]


def _likeliest(row: Row, metric: str) -> int:
    scores = [float(likelihood) for likelihood, _ in row["filtered_resps"]]
    if metric in ("acc_norm", "acc_bytes"):
        sizes = [len(text.encode() if metric == "acc_bytes" else text) for text in _options(row)]
        scores = [
            s / size if size else -float("inf") for s, size in zip(scores, sizes, strict=True)
        ]
    return scores.index(max(scores))


def _as_index(row: Row, answer: int, right: bool) -> int | None:
    target = str(row["target"])
    return int(target) if target.isdecimal() and int(target) < len(row["arguments"]) else None


def _as_text(row: Row, answer: int, right: bool) -> int | None:
    options, target = [text.strip() for text in _options(row)], str(row["target"]).strip()
    return options.index(target) if target in options and len(set(options)) > 1 else None


def _from_the_score(row: Row, answer: int, right: bool) -> int | None:
    """Winogrande's options differ in their context, and its log does not say which is right."""
    return answer if right else 1 - answer if len(row["arguments"]) == 2 else None


_READINGS: tuple[Callable[[Row, int, bool], int | None], ...] = (
    _as_index,
    _as_text,
    _from_the_score,
)
