"""YAML with no surprises: no duplicate keys, no dates, no runaway aliases."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from claimlock.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 32


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(None, None, "a key must be a word", key.start_mark)
            if key.value in seen:
                problem = f"the key '{key.value}' appears twice; keep one"
                raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
            seen.add(key.value)
            if not key.tag.endswith(":merge"):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e-3 as text, and 2027-01-04 as a date, which JSON cannot hold.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
for _tag in ("binary", "set"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.yaml_constructors[None])


def read_mapping(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes. Move its data to a file of its own.")
    text = path.read_bytes()
    try:
        _check_size(text)
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not readable text. Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as 'study: rope'.")
    return content


def _check_size(text: bytes) -> None:
    """Count values and depth as if every alias were written out, without writing any out."""
    count = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    open_nodes: list[tuple[str | None, int]] = []
    heights = [0]
    for event in yaml.parse(text, _Loader):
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
