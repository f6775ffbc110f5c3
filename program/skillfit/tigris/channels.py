"""Tigris's channels: a log for progress and warnings, and stderr for nothing but failure."""

import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from skillfit.text import one_line

LOG_NAME = "skillfit.wfl"
_SECONDS_BETWEEN_REPORTS = 1.0
_WARNINGS_SHOWN = 8


def divert_output(path: Path) -> int:
    """Send all that libraries and worker processes print to `path`. Return the real stderr.

    Any text on stderr fails a run, even a harmless warning.
    """
    errors = os.dup(2)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    return errors


class WorkflowLog:
    """A .wfl file, which the server shows to the workflow's owner and scans for two markers."""

    def __init__(self, path: Path) -> None:
        self._path, self._label, self._reported = path, "", 0.0
        path.write_bytes(b"")

    def write(self, text: str) -> None:
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{text}\n")

    def warn(self, messages: Sequence[str]) -> None:
        """The last line that the server shows takes all the messages that are left."""
        last = _WARNINGS_SHOWN - 1
        for line in filter(None, [*messages[:last], " ".join(messages[last:])]):
            self.write(f"WARNING: {one_line(line)}")

    def progress(self, label: str, done: int, total: int) -> None:
        """The time has a zone, or the browser would take it for its own local time."""
        if label == self._label and time.monotonic() - self._reported < _SECONDS_BETWEEN_REPORTS:
            return
        self._label, self._reported = label, time.monotonic()
        message = one_line(label).replace("@", " ") + (f": {done / total:.0%}" if done else "")
        self.write(f"%Progress::@{datetime.now(UTC).isoformat(timespec='milliseconds')}@{message}")
