"""Writing tidy tables as CSV, Markdown and LaTeX, with users' text kept as text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from tabulate import tabulate

from skillfit.settings import TABLE_SUFFIXES

_TABULATE_STYLES = {"plain": "plain", "markdown": "github", "latex": "latex_booktabs"}
# What a spreadsheet would run as a formula. A plain number is none, whatever its sign. Text that
# already has apostrophes before such a start gains one more, so that no two names become equal.
_FORMULA = r"('*\s*[=+\-@]|'*[\t\r])"
_CAPITALS = {word.lower(): word for word in ("AFM", "AIC", "BIC", "CV", "KC", "KCs", "RMSE", "SE")}
_NUMBER = r"[-+]?[0-9]+(\.[0-9]+)?"


def without_formulas(texts: pd.Index) -> pd.Index:
    runs = texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER)
    return texts.where(~runs, "'" + texts)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """UTF-8, with every digit that tells two numbers apart."""
    columns, quoting = [], "none"
    for _, column in table.items():
        if not is_numeric(column):
            texts = pd.Categorical(column)
            column = texts.rename_categories(without_formulas(texts.categories.astype(str)))
            # Arrow quotes all text or none.
            if column.categories.str.contains('[,"\r\n]').any():
                quoting = "needed"
        columns.append(pa.array(column, from_pandas=True))
    header = pd.DataFrame(columns=without_formulas(table.columns))
    with path.open("wb") as file:
        header.to_csv(file, index=False, lineterminator="\n")
        options = csv.WriteOptions(include_header=False, quoting_style=quoting)
        csv.write_csv(pa.table(columns, list(header)), file, options)


def show(value: Any) -> str:
    """A value as people read it in a table."""
    if pd.isna(value):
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


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(column)


def shown_rows(table: pd.DataFrame) -> list[list[str]]:
    return [[show(value) for value in row] for row in table.itertuples(index=False)]


def format_table(table: pd.DataFrame, style: str = "plain") -> str:
    """`style` is "plain" for a terminal, "markdown", or "latex", which needs booktabs."""

    def text(cell: str) -> str:
        cell = re.sub(r"\s+", " ", cell)
        # tabulate escapes LaTeX itself.
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", cell) if style == "markdown" else cell

    sides = ["right" if is_numeric(column) else "left" for _, column in table.items()]
    laid_out = tabulate(
        [[text(cell) for cell in row] for row in shown_rows(table)],
        [text(title_of(name)) for name in table],
        _TABULATE_STYLES[style],
        disable_numparse=True,
        colalign=sides if len(table) else None,
    )
    # After LaTeX's \\ or \midrule, [ or * would be read as an option.
    return re.sub(r"(?m)^( *)([\[*])", r"\1{\2}", laid_out) if style == "latex" else laid_out


def write_table(path: Path, table: pd.DataFrame, also: Sequence[str] = ()) -> None:
    """The CSV at `path`, and beside it the same table in each of the styles in `also`."""
    write_csv(path, table)
    for style in also:
        text = format_table(table, style) + "\n"
        path.with_suffix(TABLE_SUFFIXES[style]).write_text(text, encoding="utf-8")
