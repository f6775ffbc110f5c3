"""Tidy results as plain columns, which become DataFrames only for those who ask.

Importing pandas takes longer than a whole job on a small export, so the jobs do without it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillfit.read.cells import (
    to_text,
)

Columns: TypeAlias = Mapping[str, Any]
"""Columns of equal length, each a list, an array or a Categorical. NaN stands for no value."""


def values_of(column: Any) -> list[Any]:
    return column.tolist() if hasattr(column, "tolist") else list(column)


def length_of(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def from_rows(rows: Sequence[Mapping[str, Any]], names: Sequence[str] = ()) -> Columns:
    """`names` are the columns of a table that has no rows."""
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else names)}


def to_rows(columns: Columns) -> list[dict[str, Any]]:
    lists = [values_of(column) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def labelled(columns: Columns, **labels: Any) -> Columns:
    """The table with constant columns in front."""
    return {name: [value] * length_of(columns) for name, value in labels.items()} | dict(columns)


def stack(tables: Sequence[Columns]) -> Columns:
    """Tables one below the other, with NaN where one lacks a column."""
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: _joined([t[name] if name in t else np.full(length_of(t), np.nan) for t in tables])
        for name in names
    }


def _joined(parts: list[Any]) -> Any:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return [value for part in parts for value in values_of(part)]


def to_frame(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: to_text(column).to_pandas() if isinstance(column, pd.Categorical) else column
            for name, column in columns.items()
        }
    )
