"""What a job tells its front end."""

from dataclasses import dataclass

from skillfit.settings import Destination


@dataclass(frozen=True)
class Summary:
    """`text` is for a terminal. `warnings` are sentences that a user must not miss."""

    text: str
    warnings: tuple[str, ...] = ()

    def pointing_to(self, out: Destination) -> "Summary":
        pointer = f"The results are in {out}; start with report.html."
        return Summary(f"{self.text}\n\n{pointer}", self.warnings)
