"""Writing a student-step file. It is data for the next tool, so its cells stay as they were."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skillfit.read.cells import to_text
from skillfit.read.table import Table

Added = Mapping[str, pd.Categorical | np.ndarray]
_UNQUOTED = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
_NUMERIC = r"(Row|Problem View|Attempt At Step|Incorrects|Hints|Corrects|.*Duration \(sec\))"


def write_student_step(path: Path, table: Table, added: Added | None = None) -> None:
    """Write `table` with tabs. `added` has a value a row, and replaces columns of the same name.

    DataShop's format has no quoting. Only a table with a tab or a line break in some cell, which
    that format cannot hold, is written with Excel's.
    """
    for quoted in (False, True):
        with path.open("wb") as file:
            for cells in _batches(table, added or {}):
                lines = _joined([_quote(each) for each in cells]) if quoted else _unquoted(cells)
                if lines is None:
                    break
                file.write(lines)
            else:
                return


def as_frame(table: Table) -> pd.DataFrame:
    """Counts and durations become numbers. The rest stays text, as in the file."""
    batches = table.batches(range(len(table.header)))
    frame = pa.concat_tables(pa.table(cells, table.header) for cells in batches).to_pandas()
    numeric = frame.columns[frame.columns.str.fullmatch(_NUMERIC)]
    return frame.assign(**{name: pd.to_numeric(frame[name], errors="coerce") for name in numeric})


def _quote(cells: pa.Array) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[\t"\r\n]'), quoted, cells)


def _unquoted(columns: list[pa.Array]) -> pa.Buffer | None:
    """None if a cell has a tab or a line break."""
    try:
        table, written = pa.table(columns, [""] * len(columns)), pa.BufferOutputStream()
        csv.write_csv(table, written, _UNQUOTED)
        return written.getvalue()
    except pa.ArrowInvalid:
        # Arrow's writer is three times as fast, but it also refuses a quotation mark.
        lines = _joined(columns)
        return None if _count_breaks(lines) > len(columns) * len(columns[0]) else lines


def _joined(columns: list[pa.Array]) -> pa.Buffer:
    last = pc.binary_join_element_wise(columns[-1], "", "\n")
    lines = pc.binary_join_element_wise(*columns[:-1], last, "\t")
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int32)[len(lines)]]


def _count_breaks(lines: pa.Buffer) -> int:
    text = np.frombuffer(lines, np.uint8)
    return sum(int(np.count_nonzero(text == ord(character))) for character in "\t\n\r")


def _batches(table: Table, added: Added) -> Iterator[list[pa.Array]]:
    header = table.header + [name for name in added if name not in table.header]
    titles = to_text(header)
    yield [titles[at : at + 1] for at in range(len(header))]
    start = 0
    for cells in table.batches(range(len(table.header))):
        rows = slice(start, start + len(cells[0]))
        new = {name: to_text(column[rows]) for name, column in added.items()}
        yield [new[name] if name in new else cells[at] for at, name in enumerate(header)]
        start = rows.stop
