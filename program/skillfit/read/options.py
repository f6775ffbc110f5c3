"""What a user can say about a file, for the cases that the file does not settle itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skillfit.errors import InputError

COLUMN_ROLES = ("student", "kc", "outcome", "item", "order")
CODE_MEANINGS = ("correct", "incorrect", "missing")
DATE_ORDERS = ("mdy", "dmy")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file.

    columns      column names by role (student, kc, outcome, item, order), for a plain log
    codes        outcome values by meaning (correct, incorrect, missing), beside the usual ones
    encoding     a Python codec name, for text that is neither Unicode nor Western Windows
    date_order   "mdy" or "dmy", for dates that can be read both ways
    part         a member of a zip file or a sheet of a workbook, where there are several
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, object] = field(default_factory=dict)
    encoding: str | None = None
    date_order: str | None = None
    part: str | None = None

    def __post_init__(self) -> None:
        check_choices("column role", self.columns, COLUMN_ROLES)
        check_choices("meaning of a code", self.codes, CODE_MEANINGS)
        check_choices("date order", [self.date_order or "mdy"], DATE_ORDERS)


def check_choices(
    what: str, given: Sequence[str] | Mapping[str, object], known: Sequence[str]
) -> None:
    for choice in given:
        if choice not in known:
            raise InputError(f'"{choice}" is no {what}; use one of: {", ".join(known)}.')
