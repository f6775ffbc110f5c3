"""What a job tells its front end."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    """`summary` is text for a terminal. `warnings` are sentences that a user must not miss."""

    summary: str
    warnings: tuple[str, ...] = ()
