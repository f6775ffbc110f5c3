"""What a user can say about a file, for the cases that the file does not settle itself."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillfit.errors import InputError

COLUMN_ROLES = ("student", "kc", "outcome", "item", "order")
CODE_MEANINGS = ("correct", "incorrect", "missing")
CHOICES = {
    "date_order": ("mdy", "dmy"),
    "file_order": ("all", "ties"),
    "attempts": ("first", "all"),
    "duplicates": ("drop", "keep"),
    "rows_are": ("students", "items"),
}
DATE_ORDERS = CHOICES["date_order"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `read_steps` explains the options, and these three are for matrices:

    keep_columns   names, or patterns with *, of the only columns that hold items
    drop_columns   the same for columns that hold no item
    rows_are       "students" or "items"
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, object] = field(default_factory=dict)
    encoding: str | None = None
    date_order: str | None = None
    part: str | None = None
    where: Any = ()
    correct_from: float | None = None
    file_order: str | None = None
    attempts: str | None = None
    duplicates: str | None = None
    kc_separator: str | None = None
    recount: bool | None = None
    kc_table: Any = None
    keep_columns: Sequence[str] = ()
    drop_columns: Sequence[str] = ()
    rows_are: str | None = None

    def __post_init__(self) -> None:
        where = self.where or ()
        if isinstance(where, Mapping):
            where = [f"{name}={value}" for name in where for value in listed(where[name])]
        # Each option has one form from here on, however it was given.
        vars(self).update(
            columns=self.columns or {},
            codes=self.codes or {},
            where=listed(where),
            kc_table=Path(self.kc_table) if isinstance(self.kc_table, str) else self.kc_table,
            keep_columns=listed(self.keep_columns),
            drop_columns=listed(self.drop_columns),
        )
        check_choices("column role", self.columns, COLUMN_ROLES)
        check_choices("meaning of a code", self.codes, CODE_MEANINGS)
        for name, known in CHOICES.items():
            check_choices(name.replace("_", " "), [getattr(self, name) or known[0]], known)
        if any("=" not in condition for condition in self.where):
            raise InputError("Give --where as COLUMN=VALUE or COLUMN!=VALUE.")
        if not math.isfinite(self.correct_from or 0):
            raise InputError("Give --correct-from as a number.")

    @property
    def files(self) -> list[Path]:
        """The further files that these options have a job read."""
        return [self.kc_table] if isinstance(self.kc_table, Path) else []


def listed(values: Any) -> tuple[str, ...]:
    """One value or several, as texts."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values if several else [values]))


def check_choices(
    what: str, given: Sequence[str] | Mapping[str, object], known: Sequence[str]
) -> None:
    for choice in given:
        if choice not in known:
            raise InputError(f'"{choice}" is no {what}; use one of: {", ".join(known)}.')
