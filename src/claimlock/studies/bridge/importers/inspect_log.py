"""Inspect's logs: `.eval`, which is a ZIP compressed with Zstandard, and `.json`."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from pathlib import Path
from typing import Any

from claimlock.errors import InputError
from claimlock.evidence.tables import MAX_BYTES, read_text, require_file

from ..design import Logs
from .scored import Log, Sample, choose, right_or_wrong

_SCORES = {"c": 1, "i": 0, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0, "1": 1, "0": 0}


def read_inspect(path: Path, options: Logs) -> Log:
    try:
        parts = _parts(path)
        header = next(parts)
        if header["status"] != "success" or header.get("invalidated"):
            state = "invalidated" if header.get("invalidated") else header["status"]
            raise InputError(
                f"{path}: this run is marked '{state}'. Finish it: inspect eval-retry."
            )
        scorers = {score["name"] for score in header["results"]["scores"]}
        scorer = choose(options.filter, scorers, path, "scorer")
        samples = [_sample(row, part, scorer, path) for row, part in enumerate(parts, start=1)]
        if not samples:
            raise InputError(f"{path} holds no samples. Run Inspect without --no-log-samples.")
        return Log(header["eval"]["model"], header["eval"]["task"].rpartition("/")[2], samples)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not the log of a finished, scored run of Inspect.") from error
    except (zipfile.BadZipFile, ZstdError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is no .eval log: {error}.") from error


def _parts(path: Path) -> Iterator[dict[str, Any]]:
    """The header, and then each sample."""
    if path.suffix.lower() == ".json":
        log = json.loads(read_text(path))
        yield from (log, *(log.get("samples") or ()))
        return
    require_file(path)
    with zipfile.ZipFile(path) as archive:
        # A sample that was retried is in the archive twice, and reading by name gives the last.
        names = dict.fromkeys(n for n in archive.namelist() if n.startswith("samples/"))
        for name in ("header.json", *(name for name in names if name.endswith(".json"))):
            if archive.getinfo(name).file_size > MAX_BYTES:
                raise InputError(f"{path}: {name} is over {MAX_BYTES // 10**9} GB.")
            yield json.loads(archive.read(name))


def _sample(row: int, sample: dict[str, Any], scorer: str, path: Path) -> Sample:
    target, output = sample["target"], sample.get("output") or {}
    score = (sample.get("scores") or {}).get(scorer)
    correct = None
    if score and not (sample.get("error") or sample.get("invalidation")):
        value = _SCORES.get(str(score["value"]).lower(), score["value"])
        correct = right_or_wrong(value, f"{path}, sample {sample['id']}")
    answer = (score or {}).get("answer")
    reasons = [choice.get("stop_reason") for choice in output.get("choices", ())]
    return Sample(
        row=row,
        item=str(sample["id"]) + (f"#{sample['epoch']}" if sample["epoch"] > 1 else ""),
        gold=target if isinstance(target, str) else " or ".join(target),
        answer=output.get("completion", "") if answer is None else answer,
        correct=correct,
        truncated=bool(sample.get("limit")) or "max_tokens" in reasons,
    )
