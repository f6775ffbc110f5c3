"""Finding DataShop's columns, however a program has respelled their names."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from skillfit.errors import InputError
from skillfit.read import usual_names as usual

STUDENT, FIRST_ATTEMPT, OUTCOME = "Anon Student Id", "First Attempt", "Outcome"
KDD_FIRST_ATTEMPT = "Correct First Attempt"
HIERARCHY, PROBLEM, VIEW, STEP = "Problem Hierarchy", "Problem Name", "Problem View", "Step Name"
TRANSACTION_COLUMNS = (OUTCOME, PROBLEM, STEP, "Time")
ITEM_PARTS = ["problem_hierarchy", "problem", "step"]
STEP_TIMES = (
    "Step Start Time",
    "First Transaction Time",
    "Correct Transaction Time",
    "Step End Time",
)
DURATIONS = ("Step Duration (sec)", "Correct Step Duration (sec)", "Error Step Duration (sec)")
# The columns of a student-step file between Row and the KC models.
STEP_COLUMNS = (
    *("Sample", STUDENT, HIERARCHY, PROBLEM, VIEW, STEP, *STEP_TIMES, *DURATIONS),
    *(FIRST_ATTEMPT, "Incorrects", "Hints", "Corrects", "Condition"),
)
KC, OPPORTUNITY, PREDICTION = "KC", "Opportunity", "Predicted Error Rate"

# "KC (M)" and "KC(M)", or R's "KC..M.". pandas and R add ".1" or "...7" to a repeated name.
_QUALIFIED = re.compile(
    r"(kc|opportunity|predicted[ ._]error[ ._]rate|level)"
    r"(?:\s*[(\uff08](.*)[)\uff09](?:\.+\d+|_\d+)?|\.\.?(?!category\.)(.+?)\.(?:\.\d+)?)",
    re.IGNORECASE | re.DOTALL,
)


def loosely(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name)).casefold()


def qualified(kind: str, name: str) -> str:
    return f"{kind} ({name})"


def is_qualified(name: str) -> bool:
    return bool(_QUALIFIED.fullmatch(name.strip()))


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names in quotes for a message, shortened where they are many or long."""
    names = list(names)
    shown = [f'"{name[:57]}..."' if len(name) > 60 else f'"{name}"' for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most} more" if len(names) > most else "")


def best_matches(wanted: str, names: Iterable[str]) -> list[int]:
    """The positions of the names that equal `wanted`, or else that resemble it most."""
    names = list(names)
    for form in (str.strip, lambda name: name.strip().casefold(), loosely):
        if found := [at for at, name in enumerate(names) if form(name) == form(wanted) != ""]:
            return found
    return []


@dataclass
class KcColumns:
    """The columns of one KC model. A transaction export repeats its KC column."""

    kcs: list[int] = field(default_factory=list)
    opportunities: list[int] = field(default_factory=list)
    predictions: list[int] = field(default_factory=list)


class Header:
    """The meaning of a table's columns. `mapping` has the user's names of columns, by role.

    `list_columns` gives the sentence that messages about a missing column end with.
    """

    def __init__(
        self,
        table: str,
        names: list[str],
        mapping: Mapping[str, str],
        list_columns: Callable[[], str] = str,
    ) -> None:
        self.table, self.names, self.list_columns = table, names, list_columns
        self._loose = [loosely(name) for name in names]
        # "skill1+skill2" names the columns of one KC model.
        kc = mapping.get("kc", "")
        several = [] if best_matches(kc, names) or "+" not in kc else kc.split("+")
        mapping = {**mapping, "kc": several[0]} if several else mapping
        self.mapped: dict[str, int] = {role: self.named(name) for role, name in mapping.items()}
        self.kc_models: dict[str, KcColumns] = {}
        found = [(at, _QUALIFIED.fullmatch(name.strip())) for at, name in enumerate(names)]
        parts = {at: (loosely(m[1]), (m[2] or m[3] or "").strip()) for at, m in found if m}
        self.levels = [(name, at) for at, (kind, name) in parts.items() if kind == "level"]
        kcs = [at for at, (kind, _) in parts.items() if kind == "kc"]
        for at in [self.mapped["kc"]] if "kc" in self.mapped else kcs or self.like(usual.KC):
            name = parts[at][1] if at in parts else names[at].strip()
            self.kc_models.setdefault(name, KcColumns()).kcs.extend(
                [at, *map(self.named, several[1:])]
            )
        models = list(self.kc_models)
        for at, (kind, name) in parts.items():
            if kind not in ("kc", "level") and len(match := best_matches(name, models)) == 1:
                columns = self.kc_models[models[match[0]]]
                (columns.opportunities if kind == "opportunity" else columns.predictions).append(at)

    def named(self, name: str) -> int:
        """The column that a user means by `name`."""
        found = best_matches(name, self.names)
        if len(found) != 1:
            raise InputError(
                f'{self.table} has {len(found) or "no"} columns named "{name}". '
                + self.list_columns()
            )
        return found[0]

    def find_all(self, name: str) -> list[int]:
        """Also the copies that pandas and R number, such as "Condition Name.1"."""
        wanted = re.compile(loosely(name) + r"\d*")
        return [at for at, loose in enumerate(self._loose) if wanted.fullmatch(loose)]

    def like(self, names: Iterable[str]) -> list[int]:
        """The columns that have any of `names`, in the order of the names."""
        wanted = dict.fromkeys(map(loosely, names))
        return [at for name in wanted for at, loose in enumerate(self._loose) if loose == name]

    def find(self, *names: str) -> int | None:
        """The column of the first of `names` that the table has."""
        for name in names:
            found = self.like([name])
            if len(found) > 1:
                raise InputError(f'{self.table} has {len(found)} columns named "{name}"; keep one.')
            if found:
                return found[0]
        return None

    def role(self, role: str, *names: str) -> int | None:
        return self.mapped[role] if role in self.mapped else self.find(*names)

    def require(self, name: str) -> int:
        if (at := self.find(name)) is None:
            raise InputError(
                f'{self.table} has no "{name}" column; export it again from DataShop. '
                + self.list_columns()
            )
        return at

    def student_column(self) -> int | None:
        return self.role("student", STUDENT, *usual.STUDENT)

    def outcome_column(self) -> int | None:
        own = [FIRST_ATTEMPT, KDD_FIRST_ATTEMPT] * self.holds_steps
        return self.role("outcome", *own, *usual.OUTCOME)

    def item_columns(self) -> dict[str, int]:
        """An item is hierarchy + problem + step, as far as the table has them."""
        problem, step = self.find(PROBLEM), self.find(STEP)
        if "item" in self.mapped or (problem is None and step is None):
            if (item := self.role("item", *usual.ITEM)) is not None:
                return {"step": item}
            if (problem := self.find(*usual.PROBLEM)) is None:
                return {}
            step = self.find(*usual.STEP)
        parts = zip(ITEM_PARTS, (self.find(HIERARCHY), problem, step), strict=True)
        return {part: at for part, at in parts if at is not None}

    @property
    def holds_steps(self) -> bool:
        """Whether this is a student-step table, whose rows are first attempts."""
        # Beside "correct", a plain log's "first_attempt" only marks which rows are no retries.
        marks = self.like(["correct", "is correct"]) and not self.like([STUDENT])
        return bool(self.like([KDD_FIRST_ATTEMPT, *[FIRST_ATTEMPT] * (not marks)]))

    @property
    def holds_transactions(self) -> bool:
        if self.holds_steps or self.mapped.keys() & {"kc", "outcome"}:
            return False
        return all(self.like([name]) for name in TRANSACTION_COLUMNS)


def choose_kc_model(table: str, wanted: str, models: list[str]) -> str:
    """The model that `wanted` names, as "M" or "KC (M)"."""
    column = _QUALIFIED.fullmatch(wanted.strip())
    bare = [column[2]] if column and column[2] and wanted not in models else []
    for name in (*bare, wanted):
        if len(found := best_matches(name, models)) == 1:
            return models[found[0]]
    raise InputError(f'{table} has no KC model "{wanted}"; choose one of: {listing(models, 80)}.')
