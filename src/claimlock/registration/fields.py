"""Kinds of value that designs share."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field


def require_distinct(items: Iterable[object], among: str = "") -> None:
    """Whatever is listed twice would count twice. Items that have names go by those."""
    counts = Counter(getattr(item, "name", item) for item in items)
    for name in (name for name, count in counts.items() if count > 1):
        raise ValueError(f"'{name}' is listed twice" + (f" among {among}" if among else ""))


def _distinct[T](items: tuple[T, ...]) -> tuple[T, ...]:
    require_distinct(items)
    return items


Share = Annotated[float, Field(ge=0, le=1)]
type Distinct[T] = Annotated[tuple[T, ...], AfterValidator(_distinct)]
#: One or more, all different.
type Listed[T] = Annotated[tuple[T, ...], Field(min_length=1), AfterValidator(_distinct)]
