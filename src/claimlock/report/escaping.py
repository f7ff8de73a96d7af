"""Keeping text as text in LaTeX, Markdown and spreadsheets. Jinja does the same for HTML."""

import re
import unicodedata

_MATH = {
    "−": "-",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "√": r"\surd",
    "∞": r"\infty",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "≠": r"\neq",
    "→": r"\to",
    "←": r"\gets",
    "²": "^2",
    "³": "^3",
    "°": r"^\circ",
}
_LATEX = {
    **{special: f"\\{special}" for special in "#$%&{}"},
    # Brackets and stars would be read as arguments of the line break before them.
    **{special: f"{{{special}}}" for special in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "_": r"\_",
    '"': "''",
    "“": "``",
    "”": "''",
    "\u2018": "`",
    "\u2019": "'",
    "–": "--",
    "—": "---",
    "…": r"\ldots{}",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "ø": r"\o{}",
    **{symbol: f"\\ensuremath{{{command}}}" for symbol, command in _MATH.items()},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
#: The letters that LaTeX has a command for; the other capitals look like Latin ones.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def latex(text: str) -> str:
    """ASCII that any engine sets with no package. What has no command appears as [U+4E2D]."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"(?<![^\s(,}])-(?=\d)", r"\\ensuremath{-}", escaped)


def latex_key(text: str) -> str:
    """A name that a manuscript can type between braces."""
    return re.sub(r"[^\w.:/+=@, -]", "-", text, flags=re.ASCII)


def markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    # At the start of a line, these would begin a list or a rule.
    return re.sub(r"^(\d*)([-+.)])(?=[\s-]|$)", r"\1\\\2", " ".join(escaped.split()))


def spreadsheet(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if " " <= character <= "~":
        return character
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"\\ensuremath{{\\{name.lower() if character.islower() else name.capitalize()}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
