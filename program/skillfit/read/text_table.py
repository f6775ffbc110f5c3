"""Delimited text as a table: parsed by Arrow a piece at a time, so that any size fits."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from skillfit.errors import InputError
from skillfit.read.cells import BLANKS
from skillfit.read.dialect import (
    TITLE_LINES,
    IsHeader,
    QuoteEvidence,
    Quoting,
    find_layout,
    holds_answers,
    is_line_per_sequence,
    split_line,
    unescape,
)
from skillfit.read.header import STUDENT
from skillfit.read.table import Table, check_size
from skillfit.read.text_source import Piece, TextSource
from skillfit.threads import map_parts

_SAMPLE_LINES = 2 * TITLE_LINES + 20
# An export's last columns. Editors drop their separators from lines where they are blank.
_OFTEN_BLANK = re.compile(r"kc|opportunity|predicted|condition|school|class|cf\b|$", re.IGNORECASE)


class TextTable(Table):
    def __init__(self, source: TextSource, is_header: IsHeader) -> None:
        self.source, self.name = source, source.name
        self.checksum, self.notes = source.checksum, source.notes
        sample = self._sample()
        if is_line_per_sequence(sample):
            raise InputError(
                f"{self.name} has the three-line layout of knowledge tracing: a count, then a line "
                "of skills and one of answers for each student. Reshape it into a table with a row "
                'for each answer and the columns "student", "skill" (or "item") and "correct".'
            )
        self.layout = find_layout(sample, is_header)
        self.separator = self.layout.separator
        self._header_text = sample[self.layout.header_line]
        self._evidence = QuoteEvidence(self.separator)
        self._quote_fault: int | None = None
        self._ends_whole = True
        self._quoting = Quoting.DOUBLED if self._header_text.startswith('"') else Quoting.LITERAL
        self._quoting = self._find_quoting() if source.has_quotes else self._quoting
        self._quoted = self._quoting is not Quoting.LITERAL
        names = split_line(self._header_text, self.separator, '"' if self._quoted else None)
        if len(sample) == 1:
            raise InputError(
                f"{self.name} is a single line of {len(names):,} cells: either it has no rows, or "
                "its line breaks were lost. Download or export it again."
            )
        check_size(f"{self.name} line {self.layout.header_line + 1}", 0, len(names))
        self.header = [""] * self.layout.row_names + names
        # R quotes the header, or at least puts dots in it.
        if self._header_text.startswith('"') or STUDENT.replace(" ", ".") in names:
            self.blanks = BLANKS | {"NA"}
        self._blank_row = rf'\n[ \x{ord(self.separator):02x}"]+\n'

    def _sample(self) -> list[str]:
        first = next(self.source.pieces(0), None)
        if first is None or not first.text.strip():
            raise InputError(f"{self.name} is empty; download or export it again.")
        return first.text.rstrip("\n").split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]

    def _find_quoting(self) -> Quoting:
        """Quotes enclose cells only if all of the file's quotes can be read that way."""
        header_quoted = self._quoting is Quoting.DOUBLED
        width = self._header_text.count(self.separator) + 1 + self.layout.row_names
        for self._quoting in (Quoting.DOUBLED, Quoting.ESCAPED)[: 1 + header_quoted]:
            for piece in self._pieces(self.layout.header_line):
                fault = self._evidence.first_fault(piece.text)
                if fault is not None:
                    self._quote_fault = piece.line + piece.text.count("\n", 0, fault)
                    break
                if self.separator == "\t" and self._evidence.swallows_rows(piece.text, width):
                    break
                self._evidence.note_need(piece.text)
            else:
                self._quote_fault = None
                return self._quoting if header_quoted or self._evidence.needed else Quoting.LITERAL
        if header_quoted and self._quote_fault:
            raise InputError(
                f"{self.name} line {self._quote_fault}: a quote is not closed, so the file may be "
                "cut off or damaged; mend that line, or export it again."
            )
        return Quoting.LITERAL

    def _pieces(self, skip: int) -> Iterator[Piece]:
        """Pieces of text that end between rows, never inside a quoted cell."""
        pieces = self.source.pieces(skip)
        if self._quoting is Quoting.ESCAPED:
            pieces = (Piece(piece.line, unescape(piece.text, self.separator)) for piece in pieces)
        for piece in pieces:
            line, text = piece.line, piece.text
            if self._quoting is not Quoting.LITERAL and self._evidence.ends_inside_cell(text):
                text = self._close_cell(text, pieces)
            yield Piece(line, text)

    def _close_cell(self, text: str, pieces: Iterator[Piece]) -> str:
        for following in islice(pieces, 8):
            text += following.text
            if not self._evidence.ends_inside_cell(text):
                break
        return text

    def _data_pieces(self) -> Iterator[Piece]:
        for piece in self._pieces(self.layout.header_line + 1):
            self._ends_whole = piece.text.endswith("\n")
            yield piece

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        rows = 0
        for parsed in map_parts(partial(self._parse_piece, columns=columns), self._data_pieces()):
            rows += parsed.num_rows
            check_size(self.name, rows, 0)
            yield from (batch.columns for batch in parsed.to_batches() if len(batch))

    def _parse_piece(self, piece: Piece, columns: Sequence[int]) -> pa.Table:
        """Arrow takes regular rows only, so a piece with any others is put in order first."""
        framed = f"\n{piece.text}\n"
        blank = pc.match_substring_regex(framed, self._blank_row).as_py()
        if not blank and f"\n{self._header_text}\n" not in framed:
            try:
                return self._parse(framed, columns)
            except pa.ArrowInvalid:
                pass
        return self._parse("\n" + "\n".join(row for _, row in self._rows(piece)), columns)

    def _parse(self, text: str, columns: Sequence[int]) -> pa.Table:
        data, names = text.encode(), [str(at) for at in range(len(self.header))]
        wanted, quoted = [names[at] for at in columns], self._quoted
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
            ),
        )

    def _rows(self, piece: Piece) -> Iterator[tuple[int, str]]:
        """Each data row's line and text at full width, without blank rows and repeated headers."""
        separator, width, blank = self.separator, len(self.header), self.separator + ' "'
        needed = [at for at, name in enumerate(self.header) if not _OFTEN_BLANK.match(name.strip())]
        # One line with more cells than the others has them shifted, even if its last is blank.
        least, most = max(needed, default=-1) + 1, max(width, self.layout.usual_cells)
        # Joined files repeat their header. A matrix's first line may be answers, and stays.
        again = None if holds_answers(self.header) else self._header_text
        outlines = self._evidence.outline(piece.text) if self._quoted else piece.text
        start, line = 0, piece.line
        for outline in outlines.split("\n"):
            row, cells = piece.text[start : start + len(outline)], outline.split(separator)
            start += len(outline) + 1
            if row.strip(blank) and row != again:
                unfinished, end = start > len(piece.text), len(separator.join(cells[:width]))
                fits = (width if unfinished else least) <= len(cells) <= most
                if not fits or row[end:].strip(blank):
                    raise self._ragged(line, len(cells), unfinished)
                yield line, row[:end] + separator * (width - len(cells))
            line += row.count("\n") + 1

    def _ragged(self, line: int, cells: int, unfinished: bool) -> InputError:
        cause = "A cell may hold a separator or a line break; mend that line, or export it again."
        if unfinished and cells < len(self.header):
            cause = "The file is cut off mid-line; download it again, or delete that line."
        elif self._quote_fault and self.separator != "\t":
            cause = f"A quote on line {self._quote_fault} is not closed; mend that line."
        return InputError(
            f"{self.name} line {line}: {cells:,} cells where the header has "
            f"{len(self.header):,}. {cause}"
        )

    def place(self, row: int) -> str:
        if row < 0:
            return f"{self.name} line {self.layout.header_line + 1}"
        for piece in self._data_pieces():
            rows = self._parse_piece(piece, [0]).num_rows
            if row < rows:
                line, _ = next(islice(self._rows(piece), row, None))
                return f"{self.name} line {line}"
            row -= rows
        return self.name

    def may_be_cut_off(self, row: int, rows: int) -> bool:
        return row == rows - 1 and not self._ends_whole
