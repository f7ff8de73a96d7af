"""From a model's raw text to its answer. Editing this never generates again."""

import ast
import re
import textwrap
import warnings
from collections.abc import Sequence

from .classes import NUMBER, as_integer

#: A minus after a number or a bracket subtracts, and is no sign.
_SIGNED = re.compile(rf"(?:(?<![\w)])[-−]\$?)?{NUMBER}")
#: Numbers that state no answer: a prompt's `<final value 0..5>` copied out, and a modulus.
_ASIDES = re.compile(r"(?<!\d)\d+\.\.\d+|\bp?mod(?:ulo)?\W{0,3}\d+", re.IGNORECASE)
#: In `#### 3, 1, 4` a model lists its steps, and the last is its answer.
_LISTED = re.compile(rf"{_SIGNED.pattern}(?:, {_SIGNED.pattern})*")
_FENCED = re.compile(r"```[\w \t\r]*\n(.*?)(?:```|\Z)", re.DOTALL)


def parse_integer(text: str) -> str | None:
    """The number on the line of the last `####`, or else the last number. None if not whole."""
    text = _ASIDES.sub("", text.replace("{,}", ","))
    _, marker, after = text.rpartition("####")
    line = after.lstrip().partition("\n")[0]
    # `#### Step 2: ...` is a Markdown heading.
    stated = _LISTED.search(line) if marker and not re.match(r"\w+ \d+:", line) else None
    numbers = _SIGNED.findall(stated[0] if stated else text)
    return as_integer(numbers[-1]) if numbers else None


def parse_label(text: str, labels: Sequence[str]) -> str | None:
    """The first label that stands as a word. A single letter must match in case, unlike `a`."""
    found = []
    for label in labels:
        words = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", label)))
        exact = len(label) == 1 and len(text.strip(" \n.()")) > 1
        if match := re.search(rf"(?<!\w){words}(?!\w)", text, 0 if exact else re.IGNORECASE):
            found.append((match.start(), -len(label), label))
    return min(found)[2] if found else None


def parse_program(text: str, question: str, *, chat: bool) -> str:
    """In a chat, the first fenced block that defines something; otherwise the prompt, finished."""
    if not chat:
        return question + text
    blocks = _FENCED.findall(text) or [text]
    source = textwrap.dedent(next((block for block in blocks if "def " in block), blocks[0]))
    try:
        with warnings.catch_warnings(action="ignore"):
            return _without_examples(ast.parse(source))
    except SyntaxError, ValueError, MemoryError, RecursionError:
        return source  # for the executor to report


def _without_examples(module: ast.Module) -> str:
    """A model's own asserts and example calls are no part of its answer, and may well fail."""
    defined = {
        place: statement.name
        for place, statement in enumerate(module.body)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef)
    }
    last, examples = max(defined, default=len(module.body)), {"input", *defined.values()}
    kept = [s for s in module.body[: last + 1] if not isinstance(s, ast.Assert)]
    for statement in module.body[last + 1 :]:
        # After the last definition, only imports and constants can serve it.
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign) and not names & examples:
            kept.append(statement)
        else:
            examples |= names
    return ast.unparse(ast.Module(kept, []))
