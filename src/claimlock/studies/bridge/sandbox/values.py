"""One spelling for each value. This module also runs inside the sandbox, so it imports little."""

from collections.abc import Iterable, Mapping, Set
from numbers import Number
from typing import Any


class TooLongError(Exception):
    """A value's spelling passes the cap on output."""


def spell(value: Any, limit: int) -> str:
    """Its `repr`, but the same for equal values: `1`, `1.0` and `True`, or a dict in any order.

    What has no literal, such as a generator, is `<object>`, and so never shows an address.
    """
    if isinstance(value, Mapping):
        pairs = (f"{spell(key, limit)}: {spell(item, limit)}" for key, item in value.items())
        text = "{" + ", ".join(sorted(_within(pairs, limit))) + "}"
    elif isinstance(value, list | tuple | Set):
        parts = _within((spell(item, limit) for item in value), limit)
        if isinstance(value, list):
            text = f"[{', '.join(parts)}]"
        elif isinstance(value, tuple):
            text = f"({', '.join(parts)}{',' * (len(parts) == 1)})"
        else:
            text = "{" + ", ".join(sorted(parts)) + "}" if parts else "set()"
    elif isinstance(value, str):
        text = str.__repr__(value)
    elif isinstance(value, bytes | bytearray):
        text = repr(bytes(value))
    elif isinstance(value, Number):
        text = _number(value)
    else:
        text = "None" if value is None else "<object>"
    return _within([text], limit)[0]


def _number(value: Any) -> str:
    for kind in (int, float):
        try:
            plain = kind(value.real)
        except OverflowError, ValueError:
            continue
        if plain == value:
            # Python refuses to write a very long integer in decimal.
            return hex(int(plain)) if kind is int and abs(plain) >= 10**4000 else repr(plain)
    return str(value)


def _within(parts: Iterable[str], limit: int) -> list[str]:
    kept = []
    for part in parts:
        limit -= len(part)
        if limit < 0:
            raise TooLongError
        kept.append(part)
    return kept
