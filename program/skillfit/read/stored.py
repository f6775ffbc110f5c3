"""The bytes of a file on disk, unpacked where it is a zip or gzip file."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from skillfit.errors import InputError
from skillfit.read.advice import AmbiguityError
from skillfit.read.header import best_matches, listing
from skillfit.read.limits import MIB, PACKING_ALLOWANCE, PACKING_RATIO, UNPACKED_BYTES, check_limit

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)
_KEPT_BYTES = 8 * MIB
_NOT_DATA = (".pdf", ".md", ".html", ".doc", ".docx", ".rtf", ".png", ".jpg")


@contextmanager
def reading(name: str, *damage: type[BaseException]) -> Iterator[None]:
    """Turn a failure to read or unpack the file into a message."""
    damage += _DAMAGE
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}; check the path.") from error
    except damage as error:
        raise InputError(
            f"{name} is damaged, cut off or locked, and cannot be read; download or save it again."
        ) from error


class StoredFile:
    """A file that is read several times. A small one is kept; a large one must not change."""

    def __init__(self, path: Path, part: str | None) -> None:
        self.path, self.name = path.absolute(), path.name
        with reading(str(path)):
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise InputError(f"{path} is a pipe or a device; save it as a file first.")
            with path.open("rb") as file:
                self._magic = file.read(4)
                file.seek(0)
                self._stamp = self._current_stamp()
                self._kept = file.read() if self._stamp[0] <= _KEPT_BYTES else None
            self.checksum = self._current_checksum()
            self._member = self._choose_member(part) if self._magic == ZIP else None

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _open_packed(self) -> IO[bytes]:
        return self.path.open("rb") if self._kept is None else io.BytesIO(self._kept)

    def _current_checksum(self) -> str:
        with self._open_packed() as file:
            return hashlib.file_digest(cast(io.BytesIO, file), "sha256").hexdigest()

    def _choose_member(self, part: str | None) -> str | None:
        """The table inside a zip file. None for a workbook, which is a zip file too."""
        with reading(self.name, ValueError), zipfile.ZipFile(self.path) as archive:
            if "[Content_Types].xml" in archive.namelist():
                return None
            sizes = {m.filename: m.file_size for m in archive.infolist() if not m.is_dir()}
        names = [name for name in sizes if _may_be_data(PurePosixPath(name.lower()))]
        names.sort(key=lambda name: -sizes[name])
        if not names:
            raise InputError(f"{self.name} holds no table; download the export again.")
        chosen = choose_part(self.name, names, part)
        self.check_unpacked(sizes[chosen])
        return chosen

    def check_unpacked(self, size: int, packed: int | None = None) -> None:
        """`size` bytes came out of `packed` bytes, or out of the whole file."""
        check_limit(self.name, size, UNPACKED_BYTES, "bytes", "split it, or export a sample")
        if size > PACKING_ALLOWANCE:
            unit, fix = "unpacked bytes for each packed byte", "unpack it yourself if you trust it"
            check_limit(self.name, size // (packed or self._stamp[0]), PACKING_RATIO, unit, fix)

    def chunks(self, length: int) -> Iterator[bytes]:
        """The unpacked bytes, which stop with a refusal as soon as they pass a limit."""
        size = 0
        with self._streams() as (packed, unpacked):
            while data := unpacked.read(length):
                size += len(data)
                self.check_unpacked(size, packed.tell())
                yield data

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._streams() as (_, unpacked):
            yield unpacked

    @contextmanager
    def _streams(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with reading(self.name), ExitStack() as stack:
            touched = self._kept is None and self._current_stamp() != self._stamp
            if touched and self._current_checksum() != self.checksum:
                raise InputError(f"{self.name} changed while it was being read; run again.")
            packed: IO[bytes] = stack.enter_context(self._open_packed())
            unpacked = packed
            if self._member:
                archive = stack.enter_context(zipfile.ZipFile(packed))
                with reading(self.name, ValueError):
                    unpacked = stack.enter_context(archive.open(self._member))
            elif self._magic.startswith(GZIP):
                unpacked = cast(IO[bytes], stack.enter_context(gzip.open(packed)))
            yield packed, unpacked


def _may_be_data(member: PurePosixPath) -> bool:
    hidden = member.name.startswith(".") or "__macosx" in member.parts
    return not (hidden or "readme" in member.name or member.suffix in _NOT_DATA)


def choose_part(name: str, parts: list[str], wanted: str | None) -> str:
    """The one table that a zip file or workbook holds, or the one that the user names."""
    found = list(range(len(parts))) if wanted is None else best_matches(wanted, parts)
    if len(found) != 1:
        cause = f"{name} holds {listing(parts)}; name the one to read."
        raise AmbiguityError(cause, {"part": parts[0]})
    return parts[found[0]]
