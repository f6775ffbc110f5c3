"""The text of a file, in pieces that end at line breaks."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

import chardet
import numpy as np

from skillfit.errors import InputError
from skillfit.progress import announce
from skillfit.read.limits import LINE_CHARACTERS, MIB
from skillfit.read.stored import StoredFile

_PIECE = MIB
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "iso-8859-1")


@dataclass(frozen=True, eq=False)
class Piece:
    """Whole lines, the first of which is line number `line`. Every line break is \\n."""

    line: int
    text: str


@dataclass(frozen=True, eq=False)
class TextSource:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int
    encoding: str
    has_quotes: bool
    checksum: str
    notes: tuple[str, ...] = ()

    @classmethod
    def of_file(cls, file: StoredFile, encoding: str | None) -> "TextSource":
        size, has_quotes, accented = 0, False, b""
        for data in file.chunks(_PIECE):
            size += len(data)
            has_quotes = has_quotes or b'"' in data
            accented = accented or (b"" if data.isascii() else data)
        notes: tuple[str, ...] = ()
        if accented and not encoding:
            found = chardet.detect(accented, max_bytes=_PIECE, include_encodings=_ENCODINGS)
            encoding = found["encoding"]
            if encoding and not encoding.lower().startswith("utf"):
                notes = (f"The file was read as {encoding}. If names look wrong, give --encoding.",)
        return cls(
            file.name, file.open, size, encoding or "utf-8", has_quotes, file.checksum, notes
        )

    def pieces(self, skip: int) -> Iterator[Piece]:
        """The text after the first `skip` lines."""
        line, done = 1, 0
        with self.open() as stream:
            try:
                reader = io.TextIOWrapper(stream, self.encoding)
                while line <= skip:
                    reader.readline()
                    line += 1
                while text := reader.read(_PIECE) + reader.readline(LINE_CHARACTERS + 1):
                    self._check(text, line)
                    done += len(text)
                    announce(f"Reading {self.name}", min(done, self.size - 1), self.size)
                    yield Piece(line, text.replace("\ufeff", ""))
                    line += _count_lines(text)
            except LookupError as error:
                raise InputError(f'"{self.encoding}" is no text encoding; try cp1252.') from error
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {self.encoding} text somewhere after line {line}; save "
                    "it as UTF-8, or name its encoding with --encoding."
                ) from error

    def _check(self, text: str, line: int) -> None:
        if (at := text.find("\0")) >= 0:
            line += text.count("\n", 0, at)
            raise InputError(
                f"{self.name} line {line} holds binary data. Give a text table, or an xlsx, "
                "Parquet, zip or gzip file; for UTF-16 with no mark, add --encoding utf-16-le."
            )
        start = 0
        while len(text) - start > LINE_CHARACTERS:
            end = text.rfind("\n", start, start + LINE_CHARACTERS + 1)
            if end < 0:
                line += text.count("\n", 0, start)
                raise InputError(
                    f"{self.name} line {line} is past the limit of {LINE_CHARACTERS:,} characters. "
                    "Its line breaks may have been lost; download or export it again."
                )
            start = end + 1


def _count_lines(text: str) -> int:
    """str.count takes five times as long, and keeps other threads waiting."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))
