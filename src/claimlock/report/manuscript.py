"""A LaTeX or Markdown manuscript as plain sentences, each of which knows its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from claimlock import layout
from claimlock.errors import InputError

_MOST_BYTES = 20_000_000

#: Markup, and what a reader sees in its place, in the order in which it is applied.
_COMMENT = r"(?<!\\)((?:\\\\)*)%.*"
_LATEX = (
    (r"(?s)\\begin\{(comment|verbatim|lstlisting|minted)\}.*?\\end\{\1\}", ""),
    (r"(?s)\\end\{document\}.*", ""),
    (r"\\(?:\w*cite\w*|\w*ref|label|url|input|include\w*)\*?(?:\[[^\]]*\])*\{[^}]*\}", ""),
    (r"\\(?:(?:sub)*section|paragraph|title)\*?\{((?:[^{}]|\{[^{}]*\})*)\}", r"¶\1¶"),
    (r"\\(?:begin|end)\{[^}]*\}|\\(?:item|par|caption)\b|\\\\", "¶"),
    (r"\\[,;: ]|~|(?<!\\)&", " "),
    (r"\\([%&#_])|\\[a-zA-Z]+\*?|\\.|[{}$_^`]|''", r"\1"),
)
_MARKDOWN = (
    (r"(?ms)^ *(```|~~~).*?^ *\1|<!--.*?-->", ""),
    (r"\]\([^)\n]*\)|</?[a-zA-Z][^<>\n]*>", ""),
    (r"(?m)^ *#+ (.*)|^ *(\|.*)", r"¶\1\2¶"),
    (r"(?m)^ *(?:[-+*]|\d+[.)]) ", "¶"),
    (r"&nbsp;|\|", " "),
    (r"(?m)^ *>+|\\[a-zA-Z]*|[*`~\[\]{}$]|(?<![^\W_])_|_(?![^\W_])|(?<=\b[A-Z])_(?=\d)", ""),
)
_FORMATS = {".tex": _LATEX, ".md": _MARKDOWN, ".markdown": _MARKDOWN, ".txt": ()}
_SENTENCE_END = re.compile(
    r"¶|(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)(?<!\bcf)(?<!Fig)[.!?]+[\"”)]*(?=\s|¶)"
)


@dataclass(frozen=True)
class Sentence:
    file: Path
    #: The line on which it starts. Its text keeps its line breaks.
    line: int
    text: str

    def line_of(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)


def read_manuscript(path: Path) -> dict[Path, list[Sentence]]:
    """The sentences of a file and, for LaTeX, of those that it includes."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path} is not LaTeX (.tex), Markdown (.md) or plain text (.txt).")
    found: dict[Path, list[Sentence]] = {}
    waiting, seen = [path], set()
    while waiting:
        file = waiting.pop(0)
        if file.resolve() not in seen:
            seen.add(file.resolve())
            text, markup = _read(file), _FORMATS[file.suffix.lower()]
            if markup is _LATEX:
                text = re.sub(_COMMENT, r"\1\\relax", text)  # a comment line ends no paragraph
                waiting += _included(text, path.parent)
            found[file] = list(_sentences(file, text, markup))
    return found


def _read(file: Path) -> str:
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise InputError(f"{file} is over {_MOST_BYTES // 10**6} MB, which no manuscript is.")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{file} is not in UTF-8. Save it in that encoding.") from error


def _included(text: str, folder: Path) -> Iterator[Path]:
    """The report's own tables quote every statement beside its verdict, and are left out."""
    for name in re.findall(r"\\(?:input|include|subfile)\s*\{([^}]+)\}", text):
        file = folder / f"{name.strip().removesuffix('.tex')}.tex"
        if file.is_file() and not file.resolve().is_relative_to(layout.REPORT.resolve()):
            yield file


def _sentences(file: Path, text: str, markup: tuple[tuple[str, str], ...]) -> Iterator[Sentence]:
    text = re.sub(r"(?m)^[^\S\n]*$", "¶", text)
    for pattern, replacement in markup:
        text = _replace(pattern, replacement, text)
    start, line = 0, 1
    for end in _SENTENCE_END.finditer(f"{text}¶"):
        piece = text[start : end.end()].removesuffix("¶")
        if piece.strip():
            yield Sentence(file, line, piece)
        start, line = end.end(), line + piece.count("\n")


def _replace(pattern: str, replacement: str, text: str) -> str:
    """As `re.sub`, but every later line keeps its number."""

    def padded(match: re.Match[str]) -> str:
        new = match.expand(replacement)
        return new + "\n" * (match[0].count("\n") - new.count("\n"))

    return re.sub(pattern, padded, text)
