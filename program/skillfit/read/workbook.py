"""An Excel sheet as tab-separated text, so that it is read like any other table."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from skillfit.errors import InputError
from skillfit.read.dialect import TITLE_LINES, IsHeader
from skillfit.read.limits import MIB, WORKBOOK_BYTES, WORKBOOK_CELLS, check_limit
from skillfit.read.stored import StoredFile, choose_part, reading
from skillfit.read.text_source import TextSource

_SAVE_AS_TEXT = "save the sheet as tab-separated text"
# A cell that is formatted but empty closes at once.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,9})(\d{1,12})"[^>/]*>\s*<[^/]')


def sheet_text(file: StoredFile, part: str | None, is_header: IsHeader) -> TextSource:
    """The only sheet with data, the only one with an export's header, or the one named."""
    with reading(file.name, CalamineError, ValueError, KeyError), file.open() as stream:
        _check_size(file.name, stream)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [choose_part(file.name, book.sheet_names, part)] if part else shown
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in names
        }
    filled = [name for name in names if sheets[name]]
    if not filled:
        raise InputError(f"{file.name} is empty; download or export it again.")
    # A sheet of one column holds notes. The largest sheet comes first, as the likeliest.
    filled = [name for name in filled if len(sheets[name][0]) > 1] or filled
    filled.sort(key=lambda name: -len(sheets[name]))
    exports = [n for n in filled if any(map(is_header, _as_text(sheets[n][:TITLE_LINES])))]
    text = io.StringIO()
    rows = _as_text(sheets[choose_part(file.name, exports or filled, None)])
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    data = text.getvalue().encode()
    return TextSource(
        file.name, lambda: nullcontext(io.BytesIO(data)), len(data), "utf-8", True, file.checksum
    )


def _as_text(rows: Sequence[Sequence[object]]) -> Iterator[list[str]]:
    """Excel keeps whole numbers as floats."""
    for row in rows:
        yield [str(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in row]


def _check_size(name: str, stream: IO[bytes]) -> None:
    """The reader fills the whole rectangle up to the last cell, so measure that beforehand."""
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        check_limit(name, unpacked, WORKBOOK_BYTES, "unpacked bytes", _SAVE_AS_TEXT)
        cells = 0
        for member in (member for member in members if "worksheets/" in member.filename):
            rows, letters, tail = 0, {b"A"}, b""
            with archive.open(member) as sheet:
                while data := sheet.read(4 * MIB):
                    found = _FILLED_CELL.findall(tail + data)
                    letters.update(column for column, _ in found)
                    rows, tail = max([rows, *(int(row) for _, row in found)]), data[-200:]
                    size = rows * max(map(_column_number, letters))
                    check_limit(name, cells + size, WORKBOOK_CELLS, "cells", _SAVE_AS_TEXT)
            cells += rows * max(map(_column_number, letters))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
