"""A wide matrix: a row a student and a column an item, with or without names for either."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.arrays import Ints, compact
from skillfit.data.outcomes import (
    CODE_OPTIONS,
    STRANGE,
    UNSCORED,
    OutcomeWords,
    name_words,
    scores,
)
from skillfit.errors import InputError
from skillfit.read.cells import (
    apply,
    concatenate,
    to_text,
)
from skillfit.read.header import Header, listing, loosely
from skillfit.read.limits import MATRIX_CELLS, MATRIX_ITEMS, MATRIX_STUDENTS, check_limit
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table
from skillfit.read.text_table import TextTable

_ID_NAMES = {
    "id",
    "student",
    "studentid",
    "anonstudentid",
    "user",
    "userid",
    "person",
    "name",
    "row",
}
_ID_NAMES |= {"personid", "index", "indexlevel0", "unnamed0"}
# More distinct values than this, and nearly one a row, make a column of ids rather than of codes.
_MOST_CODES = 10


@dataclass(frozen=True)
class Matrix:
    """`scores` is students x items: 1, 0 or UNSCORED."""

    scores: Ints
    students: list[str]
    items: list[str]
    notes: tuple[str, ...] = ()


def check_matrix_size(name: str, students: int, items: int) -> None:
    check_limit(name, items, MATRIX_ITEMS, "items", "count the skills of one unit at a time")
    check_limit(name, students, MATRIX_STUDENTS, "students", "take a random sample of them")
    check_limit(name, students * items, MATRIX_CELLS, "cells", "take a random sample of students")


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word}{number}" for number in range(1, count + 1)]


def _strange_codes(place: str, words: list[str]) -> InputError:
    return InputError(
        f"{place} holds codes other than 0, 1, true and false: {name_words(words)}. Say what "
        f"each value means with {CODE_OPTIONS} (codes= in the library), as in --missing-code 9, "
        "or remove what is no answer."
    )


def read_array(array: Any, options: ReadOptions) -> Matrix:
    try:
        values = np.ma.filled(np.ma.asarray(array).astype(float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError("Give the responses as a path, a DataFrame or an array.") from error
    if values.ndim != 2:
        raise InputError(f"The array has shape {values.shape}; give it as students x items.")
    check_matrix_size("The array", *values.shape)
    meaning = OutcomeWords(options.codes)
    distinct = np.unique(values)
    outcomes = np.array([meaning(str(value)) for value in distinct], np.int8)
    if (outcomes == STRANGE).any():
        raise _strange_codes("The array", [f"{value:g}" for value in distinct[outcomes == STRANGE]])
    matrix = scores(outcomes)[np.searchsorted(distinct, values)]
    return Matrix(matrix, _numbered("student", len(matrix)), _numbered("item", matrix.shape[1]))


def read_wide(table: Table, options: ReadOptions, index: Any = None) -> Matrix:
    """`index` is a DataFrame's, and names the students where no column does."""
    meaning, width = OutcomeWords(options.codes), len(table.header)
    check_matrix_size(table.name, 0, width - 1)
    # A first line of nothing but answers, after an id perhaps, is no header.
    first_line = [meaning(cell) for cell in table.header[1:]]
    headless = isinstance(table, TextTable) and STRANGE not in first_line
    cells = _all_cells(table, headless)
    codes = cells.codes.reshape(-1, width)
    outcomes = scores(apply(cells, meaning, np.int8)).reshape(-1, width)
    titles = [""] * width if headless else [name.strip() for name in table.header]
    named = Header(table.name, table.header, options.columns).mapped.get("student")
    ids = [at for at in range(width) if at == named or _holds_ids(titles[at], at, codes, outcomes)]
    # A separator at the end of each line leaves a last column with no name and no answers.
    unused = [at for at in range(width) if not titles[at] and (outcomes[:, at] == UNSCORED).all()]
    items = [at for at in range(width) if at not in ids and (at < width - 1 or at not in unused)]
    names = [titles[at] or f"item{number}" for number, at in enumerate(items, 1)]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{table.name} has several items named {listing(repeated)}; rename them.")
    strange = outcomes[:, items] == STRANGE
    if strange.any():
        row, column = np.unravel_index(np.argmax(strange), strange.shape)
        words = cells.categories[np.unique(codes[:, items][strange])].tolist()
        raise _strange_codes(
            f"{table.place(int(row) - headless)}, {listing([names[column]])},", words
        )
    students = _numbered("student", len(codes)) if index is None else list(map(str, index))
    if ids:
        students = cells.categories[codes[:, ids[-1] if named is None else named]].tolist()
    shown = [titles[at] or f"column {at + 1}" for at in ids]
    notes = (f"Read as student ids, not as items: {listing(shown)}.",) if len(ids) > 1 else ()
    return Matrix(outcomes[:, items], students, names, notes)


def _all_cells(table: Table, headless: bool) -> pd.Categorical:
    """Row after row."""
    width = len(table.header)
    parts, rows = [to_text(table.header).dictionary_encode()] * headless, 0
    for batch in table.batches(range(width)):
        rows += len(batch[0])
        check_matrix_size(table.name, rows, width - 1)
        by_column = pa.concat_arrays(batch).dictionary_encode()
        by_row = by_column.indices.to_numpy().reshape(width, -1).T.ravel()
        parts.append(pa.DictionaryArray.from_arrays(compact(by_row), by_column.dictionary))
    return concatenate(parts)


def _holds_ids(title: str, column: int, codes: Ints, outcomes: Ints) -> bool:
    if not (outcomes[:, column] == STRANGE).any():
        return False
    if loosely(title) in _ID_NAMES:
        return True
    distinct = len(np.unique(codes[:, column]))
    return (
        column == 0 and distinct > min(_MOST_CODES, len(codes) - 1) and distinct > 0.9 * len(codes)
    )
