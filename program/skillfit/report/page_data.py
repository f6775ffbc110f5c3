"""Tables as a page holds them: laid out for reading, and packed for its script."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skillfit.report.tables import is_numeric, show, title_of

MOST_EMBEDDED_ROWS = 25_000
_LONG_TEXT = 17
_SHARE = re.compile(r"error_rate$|probability(_adjusted)?$|^share|_share$")
_TITLES = {
    "observations": "Steps",
    "log_likelihood": "Log-likelihood",
    "log_likelihood_gain": "Gain in log-likelihood",
    "p_value": "p-value",
    "auc": "AUC",
    "cv_type": "Folds of",
    "se": "Standard error",
    "rmse_difference": "RMSE difference",
}


@dataclass(frozen=True)
class Column:
    """Text has no `decimals`, and wraps if `long`. An interval runs from `name` to `high`."""

    name: str
    title: str
    decimals: int | None = None
    percent: bool = False
    high: str | None = None
    long: bool = False

    @property
    def style(self) -> str:
        if self.decimals is None:
            return "text long" if self.long else "text"
        return "number interval" if self.high else "number"

    def rounded(self, values: pd.Series) -> pd.Series:
        """To the digits shown, so that Python and the script cannot round differently."""
        if self.decimals is None:
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
            return pd.Series(np.array([show(v) for v in distinct.tolist()], object)[codes])
        return pd.Series(values.astype(float).to_numpy().round(self.decimals + 2 * self.percent))

    def text(self, row: dict[str, Any]) -> str:
        if self.decimals is None:
            return row[self.name]
        ends = [row[name] for name in (self.name, self.high) if name]
        if not all(map(math.isfinite, ends)):
            return ""
        if self.name.endswith("p_value") and ends[0] == 0:
            return "< 0.0001"
        return " to ".join(
            f"{end:z,.{self.decimals}{'%' if self.percent else 'f'}}" for end in ends
        )


def _column(name: str, values: pd.Series, title: str | None) -> Column:
    plain = title_of(name)
    title = title or _TITLES.get(name) or plain[:1].upper() + plain[1:]
    if not is_numeric(values):
        return Column(name, title, long=bool(values.astype(str).str.len().max() > _LONG_TEXT))
    if _SHARE.search(name):
        return Column(name, title, 1, percent=True)
    return Column(name, title, 4 if name.endswith("p_value") else _decimals(values))


def _decimals(values: pd.Series) -> int:
    """Fewer for larger numbers, and for those that come rounded."""
    sizes = values.astype(float).abs()
    sizes = sizes[np.isfinite(sizes)]
    if values.dtype.kind != "f" or (sizes % 1 == 0).all():
        return 0
    if sizes.max() >= 100:
        return 1
    if sizes.any() and (sizes == sizes.round(2)).all():
        return 2
    return 3 if sizes.max() >= 1 else 4


def columns_of(table: pd.DataFrame, titles: dict[str, str]) -> list[Column]:
    """`x_low` and `x_high` become one interval, in the format of the estimate before them."""
    columns: list[Column] = []
    for name, values in table.items():
        high = re.sub(r"(^|_)low$", r"\1high", name)
        if any(name == column.high for column in columns):
            continue
        column = _column(name, values, titles.get(name))
        if high != name and high in table:
            before = [c for c in columns if not re.search("(^|_)se$", c.name)]
            like = before[-1] if before and before[-1].decimals else column
            column = replace(like, name=name, title=titles.get(name, "95% interval"), high=high)
        columns.append(column)
    return columns


@dataclass(frozen=True)
class LaidOut:
    """`rows` are the first ones, as text by column. `data` has all that the script may show."""

    columns: list[Column]
    rows: list[dict[str, str]]
    data: dict[str, Any]
    size: int
    embedded: int


def lay_out(table: pd.DataFrame, most: int, titles: dict[str, str]) -> LaidOut:
    columns, kept = columns_of(table, titles), table.head(MOST_EMBEDDED_ROWS)
    values = pd.DataFrame(
        {name: c.rounded(kept[name]) for c in columns for name in (c.name, c.high) if name}
    )
    rows = [{c.name: c.text(row) for c in columns} for row in values.head(most).to_dict("records")]
    described = [vars(column) | {"style": column.style} for column in columns]
    width = round(sum(_least_width(column, rows) for column in columns))
    data = {"columns": described, "rows": packed(values), "most": most, "width": width}
    return LaidOut(columns, rows, data, len(table), len(kept))


def _least_width(column: Column, rows: list[dict[str, str]]) -> float:
    """In em, on paper, where long text wraps anywhere and all else between words."""
    cells = ["x" * 15] if column.long else [row[column.name] for row in rows]
    return 1 + 0.66 * max(map(len, " ".join([column.title, *cells]).split()), default=0)


def packed(table: pd.DataFrame) -> dict[str, Any]:
    """For JSON, by column. Text is held once, with a code a row, and a missing number is null."""
    columns: dict[str, Any] = {}
    for name, values in table.items():
        if is_numeric(values):
            numbers = values.astype(float).replace([np.inf, -np.inf], np.nan).tolist()
            columns[name] = [None if n != n else int(n) if n.is_integer() else n for n in numbers]
        else:
            codes, texts = pd.factorize(values.astype(str), use_na_sentinel=False)
            columns[name] = {"texts": texts.tolist(), "codes": codes.tolist()}
    return columns
