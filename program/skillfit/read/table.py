"""A table of text cells, wherever it is kept. It is read in batches, as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.arrays import Mask
from skillfit.errors import InputError
from skillfit.read.cells import (
    BLANKS,
    concatenate,
    to_text,
)
from skillfit.read.limits import COLUMNS, ROWS, check_limit

_BATCH_CELLS = 2_000_000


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

    def read(self, columns: Sequence[int]) -> dict[int, pd.Categorical]:
        columns = list(dict.fromkeys(columns))
        parts: list[list[pa.DictionaryArray]] = [[] for _ in columns]
        for batch in self.batches(columns) if columns else ():
            for part, cells in zip(parts, batch, strict=True):
                part.append(cells.dictionary_encode())
        return {column: concatenate(parts.pop(0)) for column in columns}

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


def batch_rows(columns: int) -> int:
    return _BATCH_CELLS // max(columns, 10)


def check_size(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, COLUMNS, "columns", "keep only the columns that you need")
    check_limit(name, rows, ROWS, "rows", "split it, or export a sample")
