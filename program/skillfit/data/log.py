"""A table with a row for each answer, and the columns that say who answered what, and how."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from skillfit.arrays import Ints
from skillfit.data.outcomes import CORRECT, INCORRECT, STRANGE, OutcomeWords, scores
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import apply
from skillfit.read.header import Header, listing, loosely
from skillfit.read.options import ReadOptions
from skillfit.read.table import NO_HEADER, Table

_DATASHOP_NAMES = {"student": names.STUDENT, "kc": "KC (model)", "outcome": names.FIRST_ATTEMPT}
# Parts of names that suggest a role. They only ever become advice.
_HINTS = {
    "student": "stud|user(?!.?agent)|learner|pupil|person|particip|child|account|mail|login|subj"
    "|^[usp]?id$|^(full.?)?name$",
    "kc": r"skill|kc|knowledge|concept|objective|topic|standard|competen|(?<![a-z])tag",
    "outcome": r"corr|right|outcome|result|success|score|acc|pass|mark|grade|point",
    "item": r"item|quest|task|problem|exerc|activity|stimul|^q",
}


@dataclass(frozen=True, eq=False)
class Log:
    """`correct` is 1, 0 or UNSCORED for each row."""

    table: Table
    header: Header
    options: ReadOptions
    student: pd.Categorical
    correct: Ints

    @cached_property
    def item_parts(self) -> list[pd.Categorical]:
        return self.table.read(list(self.header.item_columns().values()))

    @property
    def kc_columns(self) -> list[int]:
        return [at for model in self.header.kc_models.values() for at in model.kcs]

    @cached_property
    def other_columns(self) -> list[int]:
        """Those with no role."""
        header = self.header
        used = {header.student_column(), header.outcome_column(), *header.item_columns().values()}
        for model in header.kc_models.values():
            used.update(model.kcs, model.opportunities, model.predictions)
        return [at for at in range(len(header.names)) if at not in used]


def missing_columns(
    table: Table, header: Header, options: ReadOptions, roles: tuple[str, ...]
) -> InputError:
    """The refusal of a table that lacks the column of some of `roles`."""
    found = {
        "student": header.student_column(),
        "outcome": header.outcome_column(),
        "kc": next((model.kcs[0] for model in header.kc_models.values()), None),
        "item": next(iter(header.item_columns().values()), None),
    }
    missing = [role for role in roles if found[role] is None]
    columns = header.list_columns()
    cause = " and no ".join(
        f"{listing([_DATASHOP_NAMES[role]])} column" if role != "item" else "item column"
        for role in missing
    )
    cause = f"{table.name} has no {cause}, under that or a usual name. {columns}"
    if columns == NO_HEADER:
        return InputError(cause)
    free = [at for at, name in enumerate(header.names) if name and at not in found.values()]
    guesses = {}
    for role in sorted(missing, key=["outcome", "kc", "item", "student"].index):
        likely = [at for at in free if re.search(_HINTS[role], header.names[at].lower())]
        if role == "outcome":
            marked = [at for at in free if _holds_outcomes(table.head[at], OutcomeWords(options))]
            likely = [at for at in likely if at in marked] or marked or likely
        guesses[role] = header.names[likely[0]] if likely else "NAME"
        free = [at for at in free if at not in likely[:1]]
    advice: dict[str, object] = {"columns": {role: guesses[role] for role in missing}}
    if re.fullmatch("(is)?(incorrect|error|wrong)", loosely(guesses.get("outcome", ""))):
        advice["codes"] = {"correct": ("0", "false"), "incorrect": ("1", "true")}
    return AmbiguityError(f"{cause} Name those that it needs, and check any guess.", advice)


def _holds_outcomes(cells: pd.Categorical, meaning: OutcomeWords) -> bool:
    found = set(scores(apply(cells, meaning, np.int8)).tolist())
    return STRANGE not in found and found >= {CORRECT, INCORRECT}
