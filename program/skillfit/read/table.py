"""A table of text cells, wherever it is kept. It is read in batches, as often as needed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.arrays import Ints, Mask
from skillfit.errors import InputError
from skillfit.read.cells import BLANKS, concatenate, encoded, in_sorted_order, to_text
from skillfit.read.header import Header, listing
from skillfit.read.limits import COLUMNS, ROWS, check_limit
from skillfit.threads import map_parts

_BATCH_CELLS = 2_000_000
_HEAD_ROWS = 1000
NO_HEADER = "Its first line holds data; add a line above it that names the columns."
_DATA_CELL = re.compile(r"\w@\w|^[-\d\s.,:/T]*\d$")


class Table(ABC):
    """`name` is what messages call the table. `checksum` is the SHA-256 of its file, if any.

    `blanks` are the cells that are surely no one's name.
    """

    name: str
    header: list[str]
    checksum: str | None = None
    notes: tuple[str, ...] = ()
    blanks = BLANKS

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """The cells of `columns` as text without nulls, some rows at a time."""

    def place(self, row: int) -> str:
        """Where a data row (counted from 0) stands, for a message."""
        return f"{self.name} row {row + 1}"

    def may_be_cut_off(self, row: int, rows: int) -> bool:
        """Whether `row` is the last one and its file stops without a line break."""
        return False

    def input_rows(self, rows: Ints) -> Ints:
        """The places of some rows among all those of the input."""
        return rows

    @cached_property
    def _columns(self) -> dict[int, pd.Categorical]:
        return {}

    def read(self, columns: Sequence[int]) -> list[pd.Categorical]:
        """Whole columns. They are kept, so each is read only once."""
        self.text([], keeping=columns)
        return [self._columns[at] for at in columns]

    def text(self, columns: Sequence[int], keeping: Sequence[int] = ()) -> list[pa.ChunkedArray]:
        """Whole columns of mostly distinct values, such as times, which are not kept.

        The columns in `keeping` are read in the same pass.
        """
        new = [at for at in dict.fromkeys(keeping) if at not in self._columns]
        wanted = list(dict.fromkeys([*new, *columns]))
        coded: dict[int, list[pa.DictionaryArray]] = {at: [] for at in new}
        plain: dict[int, list[pa.Array]] = {at: [] for at in columns}
        for batch in self.batches(wanted) if wanted else ():
            for at, cells in zip(wanted, batch, strict=True):
                if at in coded:
                    coded[at].append(encoded(cells))
                if at in plain:
                    plain[at].append(cells)
        self._columns.update(zip(new, map_parts(concatenate, map(coded.pop, new)), strict=True))
        if wanted:
            # NumPy does the work from here on, and cannot use what Arrow's pool holds back.
            pa.default_memory_pool().release_unused()
        return [pa.chunked_array(plain[at], "string") for at in columns]

    def forget(self) -> None:
        """Free the columns that were kept."""
        self._columns.clear()

    def column(self, at: int) -> pd.Categorical:
        return self.read([at])[0]

    @cached_property
    def head(self) -> list[pd.Categorical]:
        """The first rows of every column, to tell what kind of values it holds."""
        nothing = [to_text([])] * len(self.header)
        first = next(self.batches(range(len(self.header))), nothing)
        return [concatenate([encoded(cells[:_HEAD_ROWS])]) for cells in first]

    def meanings(self, mapping: Mapping[str, str]) -> Header:
        return Header(self.name, self.header, mapping, self._list_columns)

    def _list_columns(self) -> str:
        """A sentence for a message. A first line of data is not shown: it may be personal."""
        for name, cells in zip(self.header, self.head, strict=True):
            if _DATA_CELL.search(name) or (name.strip() and name.strip() in cells.categories):
                return NO_HEADER
        return f"Its columns are {listing(self.header, 40)}."

    def refuse(self, bad: Mask, problem: str) -> None:
        """Raise an error that names the first `bad` row, if there is one."""
        if bad.any():
            raise InputError(f"{self.place(int(np.argmax(bad)))}: {problem}")


class MemoryTable(Table):
    """Arrow columns of any type, shown as text."""

    def __init__(self, name: str, columns: pa.Table, checksum: str | None = None) -> None:
        check_size(name, columns.num_rows, columns.num_columns)
        self.name, self.header, self.checksum = name, columns.column_names, checksum
        self.columns = columns

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        for batch in self.columns.select(columns).to_batches(batch_rows(len(columns))):
            yield [to_text(cells) for cells in batch.columns]


class SelectedRows(Table):
    """The rows of another table that `keep` marks. `notes` say what became of the others."""

    def __init__(self, whole: Table, keep: Mask, *notes: str) -> None:
        self.name, self.header, self.checksum = whole.name, whole.header, whole.checksum
        self.notes, self.blanks = whole.notes + notes, whole.blanks
        self.whole, self.keep = whole, keep

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        stop = 0
        for batch in self.whole.batches(columns):
            start, stop = stop, stop + len(batch[0])
            if self.keep[start:stop].any():
                yield [cells.filter(self.keep[start:stop]) for cells in batch]

    def text(self, columns: Sequence[int], keeping: Sequence[int] = ()) -> list[pa.ChunkedArray]:
        new = [at for at in keeping if at not in self._columns]
        found = self.whole.text(columns, new)
        self._columns.update({at: in_sorted_order(self.whole.column(at)[self.keep]) for at in new})
        return [cells.filter(self.keep) for cells in found]

    def forget(self) -> None:
        super().forget()
        self.whole.forget()

    def input_rows(self, rows: Ints) -> Ints:
        return self.whole.input_rows(np.flatnonzero(self.keep)[rows])

    def place(self, row: int) -> str:
        return self.whole.place(row if row < 0 else int(np.flatnonzero(self.keep)[row]))


def batch_rows(columns: int) -> int:
    return _BATCH_CELLS // max(columns, 10)


def check_size(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, COLUMNS, "columns", "keep only the columns that you need")
    check_limit(name, rows, ROWS, "rows", "split it, or export a sample")
