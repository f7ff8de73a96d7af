"""From an exact answer to its class: the X or Y that information is measured on."""

import ast
import hashlib
import re
import sys
import unicodedata
from decimal import Decimal

from .cells import Classes
from .sandbox.values import spell

#: The class of an answer that was unparsed, crashed or timed out. It is never dropped.
UNPARSED = "?"
#: With commas only between groups of three, so that `1,2` is two numbers.
NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"


def as_integer(text: str) -> str | None:
    """`1,000`, `$18.00` and `-5` as 1000, 18 and -5. None for anything but one whole number."""
    text = text.strip().replace("−", "-").replace("$", "").removesuffix(".")
    if len(text) > 1000 or not re.fullmatch(f"[-+]?{NUMBER}", text):
        return None
    number = Decimal(text.replace(",", ""))
    return str(int(number)) if number == int(number) else None


def as_gold(text: str, classes: Classes) -> str | None:
    """A right answer, spelled as a model's is after parsing. None if it is not of this kind."""
    if classes.kind == "classification":
        labels = {label.casefold(): label for label in classes.labels}
        plain = unicodedata.normalize("NFKC", text).removesuffix(".")
        return labels.get(text.casefold()) or labels.get(plain.casefold())
    if classes.kind != "code":
        return as_integer(text)
    try:
        return spell(ast.literal_eval(text), sys.maxsize)
    except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
        return None


def class_of(answer: str | None, classes: Classes) -> str:
    if answer is None or classes.modulus is None:
        return answer or UNPARSED
    if classes.kind == "code":
        return str(int(hashlib.sha256(answer.encode()).hexdigest(), 16) % classes.modulus)
    return str(int(answer) % classes.modulus)


def class_names(classes: Classes) -> tuple[str, ...]:
    return classes.labels or tuple(str(residue) for residue in range(classes.modulus or 0))
