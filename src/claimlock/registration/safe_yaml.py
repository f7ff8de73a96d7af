"""YAML with no surprises: no duplicate keys, no dates, no octal numbers, no runaway aliases."""

import copy
import math
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from claimlock.errors import InputError
from claimlock.registration.credentials import refuse_credentials

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 32

_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.CSafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        _check_keys(node)
        return super().construct_document(node)


def _integer(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    """YAML 1.1 reads 010 as eight, and 1:30 as ninety."""
    if ":" in node.value:
        return str(node.value)
    digits = node.value.replace("_", "")
    return int(digits) if digits.lstrip("+-").isdigit() else int(digits, 0)


def _real(loader: _Loader, node: yaml.ScalarNode) -> float:
    if not math.isfinite(value := loader.construct_yaml_float(node)):
        raise _fault(node.start_mark, f"'{node.value}' is not a finite number")
    return value


# YAML 1.1 also reads 1e-3, -.5 and 08 as text, and 2027-01-04 as a date, which JSON cannot hold.
_Loader.add_implicit_resolver(f"{_TAG}int", re.compile(r"^[-+]?[0-9]+$"), list("-+0"))
_Loader.add_implicit_resolver(
    f"{_TAG}float",
    re.compile(r"^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$"),
    list("-+.0123456789"),
)
_Loader.add_constructor(f"{_TAG}int", _integer)
_Loader.add_constructor(f"{_TAG}float", _real)
for _kind in ("timestamp", "value"):
    _Loader.add_constructor(f"{_TAG}{_kind}", lambda _, node: node.value)


def read_mapping(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes. Move its data to a file of its own.")
    try:
        text = path.read_text("utf-8-sig")
        content = copy.deepcopy(_parse(text, path))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        if error.problem_mark and text.startswith("\t", error.problem_mark.index):
            raise InputError(f"{path}{line}: YAML takes no tab here. Use spaces.") from error
        context = f" ({error.context})" if error.context else ""
        raise InputError(f"{path}{line}: {error.problem}{context}.") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{path} is not readable text. Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as 'study: rope'.")
    return content


@lru_cache(maxsize=64)
def _parse(text: str, path: Path) -> Any:
    """A run reads a plan again for each that extends it."""
    refuse_credentials(text, path)
    _check_size(text)
    return yaml.load(text, _Loader)


def _check_keys(node: yaml.Node) -> None:
    """Make every key text, and refuse one that is given twice."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key.start_mark, "a key must be a word")
            if key.value in seen:
                raise _fault(key.start_mark, f"the key '{key.value}' appears twice; keep one")
            seen.add(key.value)
            if key.tag != f"{_TAG}merge":
                key.tag = f"{_TAG}str"
            _check_keys(value)


def _check_size(text: str) -> None:
    """Count values and depth as if every alias were written out, without writing any out."""
    count = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    open_nodes: list[tuple[str | None, int]] = []
    heights = [0]
    for event in yaml.parse(text, _Loader):
        if getattr(event, "tag", None):
            raise _fault(event.start_mark, "tags are not read; quote text that starts with '!'")
        size, height = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, count))
            heights.append(0)
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            height = heights.pop() + 1
            anchors[anchor] = (count - start, height)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise ValueError(f"the alias '{event.anchor}' contains itself")
            size, height = anchors.get(event.anchor, (1, 0))
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchors[event.anchor] = (size, 0)
        count += size
        heights[-1] = max(heights[-1], height)
        if count > MAX_VALUES:
            raise ValueError(f"with its aliases written out it holds over {MAX_VALUES:,} values")
        if len(open_nodes) + height > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")


def _fault(mark: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(None, None, problem, mark)
