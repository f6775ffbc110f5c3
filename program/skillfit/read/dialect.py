"""How a delimited text file is laid out: its separator, its header line and its quoting."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from statistics import median_high

_SEPARATORS = "\t;,|"
_ANSWERS = {"0", "1", "true", "false", "0.0", "1.0"}
TITLE_LINES = 50

IsHeader = Callable[[list[str]], bool]


class Quoting(Enum):
    """DataShop writes quotes as ordinary text. Excel and R put them around cells."""

    LITERAL = "a quote is a character like any other"
    DOUBLED = 'cells may stand in quotes, with "" for a quote inside'
    ESCAPED = r"the same with \" for a quote inside, as R's write.table has it"


@dataclass(frozen=True)
class Layout:
    """`header_line` counts from 0. `row_names`: the header lacks a name for the first column.

    `usual_cells` is the number of cells on most lines, with any blank ones at their end.
    """

    separator: str
    header_line: int
    row_names: bool
    usual_cells: int


def find_layout(lines: list[str], is_header: IsHeader) -> Layout:
    """Work out the layout from a file's first lines."""
    for at, line in enumerate(lines[:TITLE_LINES]):
        for separator in _SEPARATORS:
            if len(cells := split_line(line, separator)) > 1 and is_header(cells):
                return _layout_at(at, lines, separator)
    widths = {sep: _width([split_line(line, sep) for line in lines]) for sep in _SEPARATORS}
    separator = max(widths, key=lambda sep: widths[sep]) if max(widths.values()) > 1 else " "
    rows = [split_line(line, separator) for line in lines]
    width = _width(rows)
    at = next((at for at, row in enumerate(rows[:TITLE_LINES]) if not _is_title(row, width)), 0)
    return _layout_at(at, lines, separator)


def is_line_per_sequence(lines: list[str]) -> bool:
    """Whether a line with a count is followed by lines with that many values each, and again."""
    rows = [re.findall(r"[^,;\s]+", line) for line in lines]
    counts = [at for at, row in enumerate(rows[:-2]) if 0 < len(row) <= 2 and row[-1].isdecimal()]
    fits = [at for at in counts if {str(len(rows[at + n])) for n in (1, 2)} == {rows[at][-1]}]
    return fits[:1] == [0] and any(len(rows[at + 1]) > 2 for at in fits[1:])


def holds_answers(cells: list[str]) -> bool:
    return any(cell.strip().lower() in _ANSWERS for cell in cells)


def _layout_at(at: int, lines: list[str], separator: str) -> Layout:
    rows = [split_line(line, separator) for line in lines[at:]]
    return Layout(separator, at, _has_row_names(lines[at:], rows, separator), _width(rows))


def split_line(line: str, separator: str, quote: str | None = '"') -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, quotechar=quote), [])
    except csv.Error:  # A cell of over 128 KB, as a long line is with the wrong separator.
        return [line]


def _width(rows: list[list[str]]) -> int:
    """Later lines decide, since titles come first."""
    filled = [len(row) for row in rows if any(row)]
    return median_high(filled[len(filled) // 2 :] or [0])


def _is_title(row: list[str], width: int) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    if holds_answers(row):
        return False
    return 2 * len(filled) <= width or len(row) < width - 1


def _has_row_names(lines: list[str], rows: list[list[str]], separator: str) -> bool:
    data = [(line, row) for line, row in zip(lines[1:], rows[1:], strict=True) if any(row)]
    if not data or _width([row for _, row in data]) != len(rows[0]) + 1:
        return False
    # A separator at the end of every line also gives one cell more than the header has.
    return not all(line.endswith(separator) for line, _ in data) or data[0][0].startswith('"')


def unescape(text: str, separator: str) -> str:
    """Rewrite R's \\" as "". R leaves backslashes as they are, so one may also end a cell."""
    return re.sub(rf'\\"(?![{separator}\n]|\Z)', '""', text)


class QuoteEvidence:
    """What the quotes in a file's text say about its quoting."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        edge = re.escape(separator) + r"\n"
        quoted = rf'(?<![^{edge}])"[^"]*+(?:""[^"]*+)*+"(?![^{edge}])'
        # Outside tab-separated files, a quote in the middle of a cell (5" nail) does no harm.
        stray = "" if separator == "\t" else rf'|(?<=[^{edge}])"'
        self._sound = re.compile(rf'[^"]*+(?:(?:{quoted}{stray})[^"]*+)*+')
        self._quoted = re.compile(quoted)
        self._unclosed = re.compile(r'"[^"]*+(?:""[^"]*+)*+\Z')
        self.needed = separator != "\t"

    def first_fault(self, text: str) -> int | None:
        """The position of the first quote that does not belong to a well-quoted cell."""
        match = self._sound.match(text) if '"' in text else None
        return match.end() if match and match.end() < len(text) else None

    def outline(self, text: str) -> str:
        """The text with its quoted cells blotted out, so that every separator left is one."""
        return self._quoted.sub(lambda cell: "x" * len(cell[0]), text)

    def ends_inside_cell(self, text: str) -> bool:
        fault = self.first_fault(text)
        return fault is not None and bool(self._unclosed.match(text, fault))

    def note_need(self, text: str) -> None:
        """Excel quotes only the cells that need it, so "word" alone is no sign of quoting."""
        if not self.needed and '"' in text:
            cells = (match[0][1:-1] for match in self._quoted.finditer(text))
            self.needed = any(re.search(r'[\t\n",;]', cell) or not cell for cell in cells)

    def swallows_rows(self, text: str, width: int) -> bool:
        """Whether every line is a whole row although some quoted cell would span a line break.

        Two stray quotes, rows apart, look like one long cell and would hide the rows between.
        """
        if '"' not in text:
            return False
        lines = [line for line in text.split("\n") if line]
        spans = any(line.count('"') % 2 for line in lines)
        return spans and all(line.count(self.separator) == width - 1 for line in lines)
