"""Writing tidy tables as CSV, Markdown and LaTeX, with users' text kept as text."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.data.columns import Columns, values_of
from skillfit.read.cells import (
    categorical,
    to_text,
)
from skillfit.read.table import batch_rows
from skillfit.settings import TABLE_SUFFIXES

_TABULATE_STYLES = {"markdown": "github", "latex": "latex_booktabs"}
# What a spreadsheet would run as a formula. A plain number is none, whatever its sign. Text that
# already has apostrophes before such a start gains one more, so that no two names become equal.
_FORMULA = r"^('*\s*[=+\-@]|'*[\t\r])"
_CAPITALS = {word.lower(): word for word in ("AFM", "AIC", "BIC", "CV", "KC", "KCs", "RMSE", "SE")}
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]+)?$"


def quote_cells(cells: pa.Array, separator: str) -> pa.Array:
    """Excel's quoting, for the cells that need it."""
    quote = '"'
    doubled = pc.replace_substring(cells, '"', '""')
    quoted = pc.binary_join_element_wise(quote, doubled, quote, "")
    return pc.if_else(pc.match_substring_regex(cells, f'[{separator}"\r\n]'), quoted, cells)


def as_lines(columns: Sequence[pa.Array], separator: str) -> pa.Buffer:
    """The rows of some text columns as UTF-8, each ending in a line break."""
    last = pc.binary_join_element_wise(columns[-1], "", "\n")
    lines = pc.binary_join_element_wise(*columns[:-1], last, separator)
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int32)[len(lines)]]


def _safe_text(cells: pa.Array) -> pa.Array:
    runs = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    marked = pc.binary_join_element_wise("'", cells, "")
    return quote_cells(pc.if_else(runs, marked, cells), ",")


def _prepared(column: Any) -> pa.Array | np.ndarray:
    """Numbers as an array, and anything else as safe text."""
    if not isinstance(column, pd.Categorical):
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column
        values = values_of(column)
        if not any(isinstance(value, str | bool | np.bool_ | None) for value in values):
            return np.array(values)
        column = categorical(["" if _is_blank(value) else str(value) for value in values])
    return pa.DictionaryArray.from_arrays(column.codes, _safe_text(to_text(column.categories)))


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def write_csv(path: Path, table: Columns) -> None:
    """UTF-8, with every digit that tells two numbers apart. A DataFrame will do as `table`."""
    columns = [_prepared(table[name]) for name in table]
    with path.open("wb") as file:
        file.write((",".join(_safe_text(to_text(list(table))).to_pylist()) + "\n").encode())
        step = batch_rows(len(columns))
        for start in range(0, len(columns[0]), step):
            parts = (column[start : start + step] for column in columns)
            cells = [to_text(part) for part in parts]
            file.write(as_lines(cells, ","))


def show(value: Any) -> str:
    """A value as people read it in a table."""
    if _is_blank(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        if 0 < abs(value) < 1e-4:
            return f"{value:.1e}"
        whole = value == 0 or (abs(value) >= 1 and value.is_integer())
        return f"{value:.0f}" if whole else f"{value:.2f}" if abs(value) >= 100 else f"{value:.4f}"
    return str(value)


def title_of(column: str) -> str:
    """A column's name as a heading: "item_rmse" gives "item RMSE"."""
    words = re.sub(r"afm_s(?=_|$)", "AFM+S", column).split("_")
    return " ".join(_CAPITALS.get(word, word) for word in words)


def is_numeric(values: Sequence[Any]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def plain_table(table: Columns) -> str:
    """Aligned columns for a terminal."""
    columns = []
    for name in table:
        values = values_of(table[name])
        cells = [title_of(name), *map(show, values)]
        pad = str.rjust if is_numeric(values) else str.ljust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def format_table(table: Columns, style: str) -> str:
    """`style` is "markdown" or "latex". The LaTeX needs the booktabs package."""
    from tabulate import tabulate

    def text(value: Any) -> str:
        cell = re.sub(r"\s+", " ", show(value))
        # tabulate escapes LaTeX itself.
        return cell if style == "latex" else re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", cell)

    lists = [values_of(table[name]) for name in table]
    rows = [[text(value) for value in row] for row in zip(*lists, strict=True)]
    laid_out = tabulate(
        rows,
        [text(title_of(name)) for name in table],
        _TABULATE_STYLES[style],
        disable_numparse=True,
        colalign=["right" if is_numeric(values) else "left" for values in lists] if rows else None,
    )
    # After LaTeX's \\ or \midrule, [ or * would be read as an option.
    return re.sub(r"(?m)^( *)([\[*])", r"\1{\2}", laid_out)


def write_table(path: Path, table: Columns, also: Sequence[str] = ()) -> None:
    """The CSV at `path`, and beside it the same table in each of the styles in `also`."""
    write_csv(path, table)
    for style in also:
        text = format_table(table, style) + "\n"
        path.with_suffix(TABLE_SUFFIXES[style]).write_text(text, encoding="utf-8")
