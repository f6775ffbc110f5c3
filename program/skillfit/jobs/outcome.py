"""What a job tells its front end."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    """`summary` is text for a terminal. `warnings` are sentences that a user must not miss."""

    summary: str
    warnings: tuple[str, ...] = ()


def with_pointer(summary: str, out: Path) -> str:
    return f"{summary}\n\nThe results are in {out}; start with report.html."
