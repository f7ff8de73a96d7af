"""Reading a user's table as they saved it: CSV with any common separator, or .xlsx."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from claimlock.errors import InputError

MAX_BYTES = 2_000_000_000
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none")


def read_table(
    path: Path,
    *,
    labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
    optional: Collection[str] = (),
) -> pd.DataFrame:
    """The named columns, indexed by row number as an editor or spreadsheet shows it.

    Labels stay text, so `NA` and `01` survive. A number that was left out is NaN. Columns in
    `optional` may be absent. Letter case in the header, titles above it, blank rows and a last row
    of totals are ignored.
    """
    wanted = [*labels, *numbers]
    required = [name for name in wanted if name not in optional]
    require_file(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        cells = _read_sheet(path, required)
    else:
        cells = _read_text(path, required)

    header = [_column_name(name) for name in cells.iloc[0]]
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path}: the column '{twice[0]}' appears twice. Keep one.")
    body = cells.iloc[1:]
    body = body.loc[~body.iloc[:, 0].str.fullmatch("```")]  # a table pasted from Markdown
    table = pd.DataFrame(
        {n: body.iloc[:, header.index(n)].str.strip() for n in wanted if n in header}
    )
    table = table.loc[table.ne("").any(axis=1)]
    if table.empty:
        raise InputError(f"{path} has a header but no rows.")
    numeric = [name for name in numbers if name in table]
    has_commas = any(table[name].str.contains(",").any() for name in numeric)
    table = table.assign(**{n: _to_numbers(table[n], path, has_commas) for n in numeric})
    caption = str(body.iloc[:, 0][table.index[-1]])
    return table.iloc[:-1] if _ends_in_totals(table[numeric], caption) else table


def one_spelling(names: pd.Series[str]) -> pd.Series[str]:
    """Names that differ only in letter case, each as it is most often written."""
    spelling: dict[str, str] = {}
    written = map(str, names.value_counts().index)
    return names.map({name: spelling.setdefault(name.casefold(), name) for name in written})


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES // 10**9} GB. Split it, or drop unused columns."
        )


def read_text(path: Path) -> str:
    require_file(path)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (CSV UTF-8, in Excel)."
        ) from error


def refuse_rows(path: Path, bad: pd.Series[bool], problem: str) -> None:
    """Stop, naming the rows of a table from `read_table` where `bad` is true, if there are any."""
    if bad.any():
        rows = [str(row) for row in bad.index[bad][:9]]
        listed = ", ".join(rows[:8]) + (f" and {bad.sum() - 8} more" if len(rows) > 8 else "")
        raise InputError(f"{path}, row{'s' * (len(rows) > 1)} {listed}: {problem}")


def _read_text(path: Path, required: Sequence[str]) -> pd.DataFrame:
    if not (text := read_text(path)) or text.isspace():
        raise InputError(f"{path} is empty.")
    top = [line.rstrip("\n") for line in islice(io.StringIO(text[:1_000_000]), _MOST_TITLE_ROWS)]
    readings = [(row, sep) for row in range(len(top)) for sep in _SEPARATORS]
    headers = [_split(top[row], sep) for row, sep in readings]
    chosen = _find_header(path, headers, required)
    row, separator = readings[chosen]
    try:
        cells = pd.read_csv(
            io.StringIO(text.split("\n", row)[-1]),
            sep=separator,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + row), cause)
        raise InputError(f"{path}: {cause}. Quote any value that holds the separator.") from error
    return cells.fillna("").set_axis(cells.index + row + 1)


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _read_sheet(path: Path, required: Sequence[str]) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not an .xlsx workbook. Save it again as one.") from error
    rows = [(s, row) for s in sheets.values() for row in range(min(len(s), _MOST_TITLE_ROWS))]
    sheet, row = rows[_find_header(path, [list(s.iloc[row]) for s, row in rows], required)]
    return sheet.fillna("").set_axis(sheet.index + 1).iloc[row:]


def _find_header(path: Path, rows: Sequence[Sequence[str]], required: Sequence[str]) -> int:
    """The first row that names every required column."""
    lacking = [[name for name in required if name not in map(_column_name, row)] for row in rows]
    if [] not in lacking:
        nearest = min(lacking, key=len, default=list(required))
        raise InputError(
            f"{path} has no column '{nearest[0]}'. Its header must name: {', '.join(required)}."
        )
    return lacking.index([])


def _column_name(cell: object) -> str:
    return re.sub(r"[\s-]+", "_", str(cell).strip().lower())


def _ends_in_totals(numbers: pd.DataFrame, caption: str) -> bool:
    """Whether the last row is called a total, and one of its numbers is its column's sum."""
    if len(numbers) < 3 or not re.fullmatch(r"(grand )?(totals?|sum):?", caption.strip().lower()):
        return False
    last = numbers.iloc[-1]
    return bool(((numbers.iloc[:-1].sum() - last).abs() <= 1e-3 * last.abs()).any())


def _to_numbers(column: pd.Series[str], path: Path, has_commas: bool) -> pd.Series[float]:
    """Decimal commas and percentages are read, unless a comma or point could mark thousands."""
    text = column.str.replace("−", "-").str.replace(r"\s", "", regex=True)
    for mark in ",." if has_commas else "":
        marked = text.str.contains(mark, regex=False)
        if (
            marked.any()
            and text[marked].str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}").all()
        ):
            problem = f"{column.name} '{text[marked].iloc[0]}' could be read two ways."
            refuse_rows(path, marked, f"{problem} Use decimal points, and no mark for thousands.")
    values = pd.to_numeric(text.str.replace(",", ".").str.removesuffix("%"), errors="coerce")
    values = values.astype(float).where(~text.str.endswith("%"), values / 100)
    bad = ~(values.abs() < float("inf")) & ~text.str.lower().isin(_NO_VALUE)
    if bad.any():
        refuse_rows(path, bad, f"{column.name} must be a number, not '{column[bad].iloc[0]}'.")
    return values
