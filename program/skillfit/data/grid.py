"""The cells of a wide table, and which of its lines hold answers."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.data.item_columns import matching
from skillfit.data.outcomes import (
    STRANGE,
    UNSCORED,
    OutcomeWords,
    guess,
    least_points,
    scores,
    unknown_codes,
)
from skillfit.data.selection import select_rows
from skillfit.errors import InputError
from skillfit.read import usual_names as usual
from skillfit.read.cells import MISSING, apply, categorical, concatenate, encoded, numbers, to_text
from skillfit.read.header import STUDENT, listing, loosely
from skillfit.read.limits import MATRIX_CELLS, MATRIX_ITEMS, MATRIX_STUDENTS, check_limit
from skillfit.read.options import ReadOptions
from skillfit.read.table import NO_HEADER, SelectedRows, Table
from skillfit.read.text_table import TextTable

_ID_NAMES = {
    loosely(name) for name in (STUDENT, "name", *usual.STUDENT, *usual.ROW_NUMBER) if len(name) > 1
}
OTHER_CODES = "holds codes other than 0, 1, true and false"
_NO_STUDENT = re.compile(
    r"pointspossible|possiblepoints|outof|max(imum)?(points|score|marks?)|maximum|answerkey"
    r"|(overall|class|group)?(average|mean|median|total)"
)
# More distinct values than this, and nearly one a row, make a column of ids rather than of codes.
_MOST_CODES = 10


def check_matrix_size(name: str, students: int, items: int) -> None:
    check_limit(name, items, MATRIX_ITEMS, "items", "count the skills of one unit at a time")
    check_limit(name, students, MATRIX_STUDENTS, "students", "take a random sample of them")
    check_limit(name, students * items, MATRIX_CELLS, "cells", "take a random sample of students")


class Grid:
    """All cells: `codes` are their places among `texts`, and `outcomes` their meanings."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        meaning, width = OutcomeWords(options), len(table.header)
        check_matrix_size(table.name, 0, width - 1)
        self.headless = isinstance(table, TextTable) and _is_answers(table.header, meaning)
        self.table = (
            table if self.headless else _without_labelled_rows(select_rows(table, options.where))
        )
        if self.headless and options.where:
            raise InputError(f"{table.name} has no header, so --where cannot name a column.")
        self.titles = [""] * width if self.headless else [name.strip() for name in table.header]
        cells = _all_cells(self.table, self.headless)
        self.texts, self.codes = cells.categories, cells.codes.reshape(-1, width)
        self.outcomes = scores(apply(cells, meaning, np.int8)).reshape(-1, width)
        if self._has_data_for_titles():
            raise InputError(f"{table.name} is no matrix of answers. {NO_HEADER}")
        self.notes = list(self.table.notes[len(table.notes) :])
        self._values = numbers(categorical(self.texts))
        while self._ends_in_summary():
            self.codes, self.outcomes = self.codes[:-1], self.outcomes[:-1]
            self.notes.append("A last row of the columns' means or sums was left out.")

    def _has_data_for_titles(self) -> bool:
        """Whether the first line has an e-mail address, or a word that recurs below it."""
        words = [title if re.search(r"[^\W\d]", title) else None for title in self.titles]
        codes, strange = self.codes[:1000], self.outcomes[:1000] == STRANGE
        recurs = ((codes == self.texts.get_indexer(words)) & strange).sum(axis=0)
        addressed = any(re.search(r"\w@\w", title) for title in self.titles)
        return addressed or bool((recurs > 0.1 * len(codes) + 1).any())

    def _ends_in_summary(self) -> bool:
        """Whether the last row alone has odd numbers, and they are the means or sums above."""
        if len(self.codes) < 4 or (self.outcomes[-1] == STRANGE).mean() < 0.3:
            return False
        values = self._values[self.codes[:, ~np.isnan(self._values[self.codes[-1]])]]
        last, total = values[-1], np.nansum(values[:-1], axis=0)
        means = [
            total / np.maximum(n, 1) for n in ((values[:-1] >= 0).sum(axis=0), len(values) - 1)
        ]
        summaries = [(total, 0), *((m, 0.051) for m in means), *((100 * m, 0.51) for m in means)]
        fits = np.any([abs(last - summary) <= error for summary, error in summaries], axis=0)
        return len(fits) > 2 and fits.mean() > 0.8

    def holds_ids(self, at: int) -> bool:
        if not (self.outcomes[:, at] == STRANGE).any():
            return False
        if loosely(self.titles[at]) in _ID_NAMES:
            return True
        distinct, rows = len(np.unique(self.codes[:, at])), len(self.codes)
        return at == 0 and distinct > min(_MOST_CODES, rows - 1) and distinct > 0.9 * rows

    def list_titles(self, columns: list[int]) -> str:
        return listing(self.titles[at] or f"column {at + 1}" for at in columns)

    def label_rows(self, at: int, duplicates: str | None) -> list[str]:
        """The ids in a column. Rows that repeat another, id and all, are left out first."""
        again = pd.Series(self.codes[:, at]).duplicated(keep=False).to_numpy()
        again = again & ~self.texts.isin(MISSING)[self.codes[:, at]]
        if again.any() and duplicates != "keep":
            copy = np.zeros(len(again), bool)
            copy[again] = pd.DataFrame(self.codes[again]).duplicated()
            self.codes, self.outcomes = self.codes[~copy], self.outcomes[~copy]
            ids = self.codes[again[~copy], at]
            for count, what in (
                (copy.sum(), "are duplicates of an earlier row, and were left out"),
                (
                    len(ids) - len(set(ids)),
                    "repeat an id with other answers, and count as students",
                ),
            ):
                self.notes += [f"{count:,} rows {what}."] * bool(count)
        return self.texts[self.codes[:, at]].tolist()

    def choose_columns(self, options: ReadOptions, ids: list[int]) -> list[int]:
        name, last = self.table.name, len(self.titles) - 1
        dropped = {*ids, *matching(name, options.drop_columns, self.titles)}
        # A separator at the end of each line leaves a last column with no name and no answers.
        if not self.titles[last] and (self.outcomes[:, last] == UNSCORED).all():
            dropped.add(last)
        return [
            at
            for at in matching(name, options.keep_columns or "*", self.titles)
            if at not in dropped
        ]

    def without_text(self, columns: list[int]) -> list[int]:
        """Leave out names and remarks, if they are all that stands between sound items."""
        outcomes = self.outcomes[:, columns]
        strange = (outcomes == STRANGE).any(axis=0)
        text = [at for at, odd in zip(columns, strange, strict=True) if odd]
        if not text or (~strange).sum() < 3 or (outcomes[:, strange] >= 0).any():
            return columns
        codes = np.unique(self.codes[:, text][outcomes[:, strange] == STRANGE])
        # Letters, numbers and words such as "yes" may be answers in another code.
        coded = any(len(word) < 2 or (len(word) < 10 and guess(word)) for word in self.texts[codes])
        if coded or not np.isnan(self._values[codes]).all():
            return columns
        self.notes.append(f"Left out as text, not items: {self.list_titles(text)}.")
        return [at for at in columns if at not in text]

    def check_not_correlations(self) -> None:
        size = len(self.codes)
        if size < 3 or not 0 <= len(self.titles) - size <= 1:
            return
        values = self._values[self.codes[:, -size:]]
        mirrored = np.isnan(values) | np.isnan(values.T) | np.isclose(values, values.T, atol=1e-3)
        if mirrored.all() and (values % 1 > 0).any():
            raise InputError(
                f"{self.table.name} holds correlations or covariances. Counting skills needs the "
                "answers themselves, with a row for each student and a column for each item."
            )

    def check_codes(self, columns: list[int], turned: bool) -> None:
        outcomes, codes = self.outcomes[:, columns], self.codes[:, columns]
        strange = outcomes == STRANGE
        if not strange.any():
            return
        row, at = divmod(int(np.argmax(strange)), len(columns))
        title = self.titles[columns[at]]
        column = listing([title]) if title and not turned else f"column {columns[at] + 1}"
        spread = Counter(
            code for n in range(len(columns)) for code in np.unique(codes[strange[:, n], n])
        )
        words = self.texts[list(spread)].tolist()
        # Text that stands in one column only may be a name.
        lone = self.texts[[c for c, n in spread.items() if n == 1 and np.isnan(self._values[c])]]
        private = [word for word in lone if len(word) > 2 and not guess(word)]
        place = f"{self.table.place(row - self.headless)}, {column}, {OTHER_CODES}"
        least = least_points(
            np.indices(codes.shape, np.int32)[int(not turned)], self._values[codes]
        )
        raise unknown_codes(place, words, outcomes, strange.mean(), private, least)


def _without_labelled_rows(table: Table) -> Table:
    """Gradebooks have rows such as "Points Possible" and "Class average" among the students."""
    labelled = apply(table.column(0), lambda label: _NO_STUDENT.fullmatch(loosely(label)), bool)
    if not labelled.any():
        return table
    note = f"Left out as no students: {listing(table.column(0)[labelled].unique())}."
    return SelectedRows(table, ~labelled, note)


def _is_answers(cells: list[str], meaning: OutcomeWords) -> bool:
    """Whether a first line is data: after its ids, known codes or a few short ones that repeat."""
    if loosely(cells[0]) in _ID_NAMES:
        return False
    cells = cells[1 if len(cells) < 9 else 3 :]
    strange = {cell for cell in cells if meaning(cell) == STRANGE}
    short = all(len(cell.strip()) <= 3 for cell in strange)
    named = [cell for cell in cells if cell.strip()]
    return (not strange and not _counts_up(cells)) or (short and 2 * len(set(named)) <= len(named))


def _counts_up(cells: list[str]) -> bool:
    values = numbers(categorical(cells))
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def _all_cells(table: Table, headless: bool) -> pd.Categorical:
    """Row after row."""
    width = len(table.header)
    parts, rows = [encoded(to_text(table.header))] * headless, 0
    for batch in table.batches(range(width)):
        rows += len(batch[0])
        check_matrix_size(table.name, rows, width - 1)
        by_column = encoded(pa.concat_arrays(batch))
        by_row = by_column.indices.to_numpy().reshape(width, -1).T.ravel()
        parts.append(pa.DictionaryArray.from_arrays(by_row, by_column.dictionary))
    return concatenate(parts)
