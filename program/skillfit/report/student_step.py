"""Writing a student-step file. It is data for the next tool, so its cells stay as they were."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.read.cells import (
    to_text,
)
from skillfit.read.table import Table
from skillfit.report.tables import as_lines, quote_cells

Added = Mapping[str, pd.Categorical | np.ndarray]


def write_student_step(path: Path, table: Table, added: Added | None = None) -> None:
    """Write `table` with tabs. `added` has a value a row, and replaces columns of the same name.

    DataShop's format has no quoting. Only a table with a tab or a line break in some cell, which
    that format cannot hold, is written with Excel's.
    """
    for quoted in (False, True):
        with path.open("wb") as file:
            for cells in _batches(table, added or {}):
                lines = as_lines([quote_cells(c, "\t") for c in cells] if quoted else cells, "\t")
                if not quoted and _count_breaks(lines) > len(cells) * len(cells[0]):
                    break
                file.write(lines)
            else:
                return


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
