"""Rebuild resources/corpora: `python scripts/build_corpora.py GUTENBERG PYTHON_LIB`.

GUTENBERG is the unzipped folder that `python -m nltk.downloader gutenberg` fetches, and
PYTHON_LIB is the standard library of CPython 3.11.7.
"""

import re
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "resources" / "corpora"

#: Each book's file, and the words that its excerpt starts with.
BOOKS = {
    "austen-persuasion.txt": "Sir Walter Elliot, of Kellynch Hall",
    "melville-moby_dick.txt": "Call me Ishmael.",
    "carroll-alice.txt": "Alice was beginning to get very tired",
    "chesterton-thursday.txt": "THE suburb of Saffron Park",
    "edgeworth-parents.txt": "Near the ruins of the castle of Rossmore",
}
CHARACTERS_A_BOOK = 64_000
MODULES = (
    "calendar",
    "configparser",
    "fractions",
    "ftplib",
    "pprint",
    "shlex",
    "shutil",
    "zipfile",
)


def excerpt(book: Path, opening: str) -> str:
    """Whole paragraphs, unwrapped: line breaks at a fixed width would be a signal of position."""
    text = book.read_text("latin-1")
    paragraphs = re.split(r"\n\s*\n", text[text.index(opening) :][:CHARACTERS_A_BOOK])[:-1]
    return "".join(" ".join(paragraph.split()) + "\n\n" for paragraph in paragraphs)


def main(gutenberg: Path, library: Path) -> None:
    files = {
        "prose.txt": "".join(excerpt(gutenberg / name, start) for name, start in BOOKS.items()),
        "code.txt": "\n".join((library / f"{name}.py").read_text("utf-8") for name in MODULES),
        "code.LICENSE": (library / "LICENSE.txt").read_text("utf-8"),
    }
    for name, text in files.items():
        (TARGET / name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
