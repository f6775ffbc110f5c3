"""What a job tells its front end."""

from dataclasses import dataclass

from skillfit.settings import Destination


@dataclass(frozen=True)
class Outcome:
    """`summary` is text for a terminal. `warnings` are sentences that a user must not miss."""

    summary: str
    warnings: tuple[str, ...] = ()

    def pointing_to(self, out: Destination) -> "Outcome":
        pointer = f"The results are in {out}; start with report.html."
        return Outcome(f"{self.summary}\n\n{pointer}", self.warnings)
