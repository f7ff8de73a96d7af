"""A table as every format shows it: the same rounding on the page, in Markdown and in LaTeX."""

import math
import numbers
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from claimlock.report.escaping import spreadsheet
from claimlock.report.exhibits import TableExhibit

#: A longer table is paged on the page, and cut short in Markdown and LaTeX if it is searchable.
PAGE_ROWS = 25
#: The most rows that the page and the documents hold. The CSV file has all.
MOST_ROWS_ON_PAGE, MOST_ROWS_IN_PRINT = 20_000, 200
#: About how many characters of a small font fit across a page.
_LINE = 95


@dataclass(frozen=True)
class Table:
    #: Its files under results/report, without their suffix.
    path: str
    exhibit: TableExhibit

    @cached_property
    def frame(self) -> pd.DataFrame:
        rows = self.exhibit.rows
        return rows.reset_index() if any(rows.index.names) else rows

    @property
    def total(self) -> int:
        return len(self.frame)

    @property
    def paged(self) -> bool:
        return self.total > PAGE_ROWS or (self.exhibit.searchable and self.total > 1)

    @cached_property
    def columns(self) -> list[str]:
        names = (name if isinstance(name, tuple) else (name,) for name in self.frame.columns)
        return [" ".join(map(str, parts)).replace("_", " ").strip() for parts in names]

    @cached_property
    def numeric(self) -> list[bool]:
        return [bool(values) and all(map(_is_number, values)) for values in self._present]

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        columns = []
        for (_, column), present in zip(self._shown.items(), self._present, strict=True):
            decimals = _decimals(present)
            columns.append([_text(value, decimals) for value in column.tolist()])
        return list(zip(*columns, strict=True))

    @property
    def printed(self) -> list[tuple[str, ...]]:
        return self.rows[: PAGE_ROWS if self.exhibit.searchable else MOST_ROWS_IN_PRINT]

    @cached_property
    def widths(self) -> list[float] | None:
        """Each column's share of a printed line, or None if no cell needs to wrap."""
        cells = list(zip(self.columns, *self.printed, strict=True))
        longest = [max(map(len, column)) + 3 for column in cells]
        if sum(longest) <= _LINE:
            return None
        words = [_narrowest(header, body) for header, *body in cells]
        slack = [max(0, min(80, whole) - word) for whole, word in zip(longest, words, strict=True)]
        spare = max(0, _LINE - sum(words)) / max(1, sum(slack))
        wanted = [word + spare * more for word, more in zip(words, slack, strict=True)]
        return [math.floor(1000 * width / sum(wanted)) / 1000 for width in wanted]

    def csv(self) -> bytes:
        """Every row at full precision. The byte-order mark tells Excel that it is UTF-8."""
        header = [str(spreadsheet(str(name))) for name in self.frame.columns]
        safe = self.frame.astype(object).map(spreadsheet)
        return safe.to_csv(index=False, header=header, lineterminator="\r\n").encode("utf-8-sig")

    @property
    def _shown(self) -> pd.DataFrame:
        return self.frame.head(MOST_ROWS_ON_PAGE)

    @cached_property
    def _present(self) -> list[list[Any]]:
        return [column.dropna().tolist() for _, column in self._shown.items()]


def _narrowest(header: str, cells: list[str]) -> int:
    """In characters, with the margin. A header may be hyphenated; a minus sign is wide."""
    lengths = [min(8, len(word)) for word in header.split()]
    lengths += [min(22, len(word) + word.startswith("-")) for word in " ".join(cells).split()]
    return max(lengths, default=0) + 3


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _decimals(values: list[Any]) -> int:
    """One number of decimals for a column, so that its points line up."""
    sizes = [abs(value) for value in values if _is_number(value) and math.isfinite(value)]
    most = 3 - sum(max(sizes, default=0) >= step for step in (10, 100, 1000))
    exact = (d for d in range(most) if all(abs(size - round(size, d)) < 1e-9 for size in sizes))
    return next(exact, most)


def _text(value: Any, decimals: int) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        inner = ", ".join(_text(item, _decimals(list(value))) for item in value)
        return f"[{inner}]" if len(value) == 2 and all(map(_is_number, value)) else inner
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        tiny = 0 < abs(float(value)) < 10.0**-decimals  # rounding must not turn a small p into 0
        return f"{value:.2g}" if tiny else f"{value:z.{decimals}f}"
    text = str(value)
    if re.fullmatch("[0-9a-f]{64}", text):
        return text[:12]
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    """A model's token may be a line break or a control character."""
    return character if character.isprintable() else ascii(character)[1:-1]
