"""Opening whatever a user gives, a path or a DataFrame, as a table."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from skillfit.errors import InputError
from skillfit.read import usual_names as usual
from skillfit.read.cells import to_text
from skillfit.read.header import STUDENT, loosely
from skillfit.read.options import ReadOptions
from skillfit.read.stored import ZIP, StoredFile, reading
from skillfit.read.table import MemoryTable, Table, batch_rows, check_size
from skillfit.read.text_source import TextSource
from skillfit.read.text_table import TextTable

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

_PARQUET, _OLD_EXCEL = b"PAR1", b"\xd0\xcf\x11\xe0"
_USUAL_HEADER = [set(map(loosely, names)) for names in (usual.STUDENT, usual.OUTCOME)]


def open_table(source: "Source | Table", options: ReadOptions) -> Table:
    """A file's kind is told from its content, never from its name."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return frame_table(source)
    file = StoredFile(Path(source), options.part)
    with file.open() as stream:
        magic = stream.read(4)
    student = loosely(options.columns.get("student", STUDENT))

    def is_header(cells: list[str]) -> bool:
        names = set(map(loosely, cells))
        return student in names or all(names & kind for kind in _USUAL_HEADER)

    if magic == _PARQUET:
        return ParquetTable(file)
    if magic == _OLD_EXCEL:
        raise InputError(f"{file.name} is an old or locked Excel file; save it as xlsx or as text.")
    if magic == ZIP:
        from skillfit.read.workbook import sheet_text

        return TextTable(sheet_text(file, options.part, is_header), is_header)
    return TextTable(TextSource.of_file(file, options.encoding), is_header)


def frame_table(frame: Any) -> Table:
    """A copy of a DataFrame. A named index counts as columns."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give a path or a pandas DataFrame, not a {type(frame).__name__}.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_arrow_column(frame.iloc[:, at]) for at in range(frame.shape[1])]
    return MemoryTable("The DataFrame", pa.table(columns, names=[str(c) for c in frame.columns]))


def _arrow_column(column: pd.Series) -> pa.Array:
    """What Arrow has no type for, such as a mix of numbers and text, is spelt as Python would."""
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        return pa.array(column.copy())
    return pa.array(column.astype(object).map(str, na_action="ignore"), "string", from_pandas=True)


class ParquetTable(Table):
    def __init__(self, file: StoredFile) -> None:
        import pyarrow.parquet

        self.file, self.name, self.checksum = file, file.name, file.checksum
        with reading(self.name, pa.ArrowException, ValueError), file.open() as stream:
            parquet = pyarrow.parquet.ParquetFile(stream)
            self.header, about = parquet.schema_arrow.names, parquet.metadata
            groups = [about.row_group(at) for at in range(about.num_row_groups)]
            check_size(self.name, about.num_rows, len(self.header))
            file.check_unpacked(sum(group.total_byte_size for group in groups))

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        import pyarrow.parquet

        # Columns are asked for by name, so a repeated name means reading all of them.
        names = [self.header[at] for at in columns]
        distinct = len(set(self.header)) == len(self.header)
        with reading(self.name, pa.ArrowException, ValueError), self.file.open() as stream:
            batches = pyarrow.parquet.ParquetFile(stream).iter_batches(
                batch_rows(len(columns)), columns=names if distinct else None, use_threads=False
            )
            for batch in batches:
                yield [to_text(batch.column(key)) for key in (names if distinct else columns)]
