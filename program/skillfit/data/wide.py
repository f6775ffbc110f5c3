"""A wide matrix: a row a student and a column an item, with or without names for either."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from skillfit.arrays import Ints
from skillfit.data.grid import OTHER_CODES, Grid, check_matrix_size
from skillfit.data.item_columns import check_item_columns, check_orientation
from skillfit.data.outcomes import (
    STRANGE,
    OutcomeWords,
    scores,
    unknown_codes,
)
from skillfit.errors import InputError
from skillfit.read.cells import categorical, numbers
from skillfit.read.header import listing
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table


@dataclass(frozen=True)
class Matrix:
    """`scores` is students x items: 1, 0 or UNSCORED."""

    scores: Ints
    students: list[str]
    items: list[str]
    notes: tuple[str, ...] = ()


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word}{number}" for number in range(1, count + 1)]


def read_array(array: Any, options: ReadOptions) -> Matrix:
    try:
        values = np.ma.filled(np.ma.asanyarray(array).astype(float, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError("Give the responses as a path, a DataFrame or an array.") from error
    if values.ndim != 2:
        raise InputError(f"The array has shape {values.shape}; give it as students x items.")
    values = values.T if options.rows_are == "items" else values
    check_matrix_size("The array", *values.shape)
    meaning = OutcomeWords(options)
    distinct = np.unique(values)
    outcomes = np.array([meaning(str(value)) for value in distinct], np.int8)
    matrix = scores(outcomes)[np.searchsorted(distinct, values)]
    if share := (matrix == STRANGE).mean() if matrix.size else 0:
        words = [f"{value:g}" for value in distinct[outcomes == STRANGE]]
        raise unknown_codes(f"The array {OTHER_CODES}", words, matrix, share)
    return Matrix(matrix, _numbered("student", len(matrix)), _numbered("item", matrix.shape[1]))


def read_wide(table: Table, options: ReadOptions, index: Any = None) -> Matrix:
    """`index` is a DataFrame's, and names the rows where no column does."""
    grid, turned = Grid(table, options), options.rows_are == "items"
    named = table.meanings(options.columns).mapped.get("student")
    ids = [at for at in range(len(grid.titles)) if at == named or grid.holds_ids(at)]
    if len(ids) > 1:
        grid.notes.append(f"Read as student ids, not as items: {grid.list_titles(ids)}.")
    labels = [""] * len(grid.codes)
    if ids:
        labels = grid.label_rows(ids[-1] if named is None else named, options.duplicates)
    elif index is not None:
        labels = list(map(str, index[grid.table.input_rows(np.arange(len(labels)))]))
    columns, unchosen = grid.choose_columns(options, ids), not (turned or options.keep_columns)
    columns = grid.without_text(columns) if unchosen else columns
    titles, matrix = [grid.titles[at] for at in columns], grid.outcomes[:, columns]
    if matrix.size:
        grid.check_not_correlations()
        if options.rows_are is None and named is None:
            check_orientation(table.name, titles, grid.titles[0] if ids else "", labels)
        if unchosen:
            check_item_columns(table.name, titles, grid.codes[:, columns], matrix)
        grid.check_codes(columns, turned)
    students, items, matrix = (titles, labels, matrix.T) if turned else (labels, titles, matrix)
    students = students if any(students) else _numbered("student", len(students))
    items = _item_names(table.name, items, chosen=bool(options.keep_columns))
    return Matrix(matrix, students, items, tuple(grid.notes))


def _item_names(table: str, titles: list[str], chosen: bool) -> list[str]:
    """Names may repeat if the user chose them, or if they are a gradebook's points."""
    items = [title or f"item{number}" for number, title in enumerate(titles, 1)]
    repeated = sorted(name for name, count in Counter(items).items() if count > 1)
    if repeated and not chosen and np.isnan(numbers(categorical(repeated))).any():
        raise InputError(f"{table} has several items named {listing(repeated)}; rename them.")
    return [f"{name} #{n}" if name in repeated else name for n, name in enumerate(items, 1)]
