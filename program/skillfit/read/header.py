"""Finding DataShop's columns, however a program has respelled their names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from skillfit.errors import InputError, MissingColumnError

STUDENT, FIRST_ATTEMPT, OUTCOME = "Anon Student Id", "First Attempt", "Outcome"
KDD_FIRST_ATTEMPT = "Correct First Attempt"
HIERARCHY, PROBLEM, VIEW, STEP = "Problem Hierarchy", "Problem Name", "Problem View", "Step Name"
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
    r"(?:\s*\((.*)\)(?:\.+\d+|_\d+)?|\.\.?(?!category\.)(.+?)\.(?:\.\d+)?)",
    re.IGNORECASE | re.DOTALL,
)


def loosely(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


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
    """The meaning of a table's columns. `mapping` names the columns of a plain log by role."""

    def __init__(self, table: str, names: list[str], mapping: Mapping[str, str]) -> None:
        self.table, self.names = table, names
        self._loose = [loosely(name) for name in names]
        self.mapped = {role: self.named(name) for role, name in mapping.items()}
        self.levels: list[tuple[str, int]] = []
        self.kc_models: dict[str, KcColumns] = {}
        found = [(at, _QUALIFIED.fullmatch(name.strip())) for at, name in enumerate(names)]
        parts = [(at, loosely(m[1]), (m[2] or m[3] or "").strip()) for at, m in found if m]
        if "kc" in self.mapped:
            at = self.mapped["kc"]
            name = next((name for column, _, name in parts if column == at), names[at].strip())
            self.kc_models[name] = KcColumns([at])
        for at, kind, name in parts:
            if kind == "level":
                self.levels.append((name, at))
            elif kind == "kc" and "kc" not in self.mapped:
                self.kc_models.setdefault(name, KcColumns()).kcs.append(at)
        models = list(self.kc_models)
        for at, kind, name in parts:
            if kind not in ("kc", "level") and len(match := best_matches(name, models)) == 1:
                columns = self.kc_models[models[match[0]]]
                (columns.opportunities if kind == "opportunity" else columns.predictions).append(at)

    def named(self, name: str) -> int:
        """The column that a user means by `name`."""
        found = best_matches(name, self.names)
        if len(found) != 1:
            raise MissingColumnError(
                f'{self.table} has {len(found) or "no"} columns named "{name}"; choose one of: '
                f"{listing(self.names, 40)}."
            )
        return found[0]

    def find_all(self, name: str) -> list[int]:
        """Also the copies that pandas and R number, such as "Condition Name.1"."""
        wanted = re.compile(loosely(name) + r"\d*")
        return [at for at, loose in enumerate(self._loose) if wanted.fullmatch(loose)]

    def find(self, *names: str) -> int | None:
        """The column of the first of `names` that the table has."""
        for name in names:
            wanted = loosely(name)
            found = [at for at, loose in enumerate(self._loose) if loose == wanted]
            if len(found) > 1:
                raise InputError(f'{self.table} has {len(found)} columns named "{name}"; keep one.')
            if found:
                return found[0]
        return None

    def role(self, role: str, *names: str) -> int | None:
        return self.mapped[role] if role in self.mapped else self.find(*names)

    def require(self, column: int | None, name: str, role: str | None = None) -> int:
        if column is None:
            other = f", or name the {role} column with --{role}-column" if role else ""
            raise MissingColumnError(
                f'{self.table} has no "{name}" column; export it again from DataShop{other}. '
                f"Its columns are {listing(self.names)}."
            )
        return column

    def outcome_column(self) -> int | None:
        return self.role("outcome", FIRST_ATTEMPT, KDD_FIRST_ATTEMPT)

    def item_columns(self) -> dict[str, int]:
        """An item is hierarchy + problem + step, as far as the table has them."""
        if "item" in self.mapped:
            return {"step": self.mapped["item"]}
        found = zip(ITEM_PARTS, map(self.find, (HIERARCHY, PROBLEM, STEP)), strict=True)
        parts = {part: at for part, at in found if at is not None}
        return parts if parts.keys() & {"problem", "step"} else {}

    @property
    def holds_transactions(self) -> bool:
        if self.mapped.keys() & {"kc", "outcome"}:
            return False
        has_attempts = self.find(FIRST_ATTEMPT, KDD_FIRST_ATTEMPT) is not None
        return not has_attempts and self.find(OUTCOME) is not None


def choose_kc_model(table: str, wanted: str, models: list[str]) -> str:
    """The model that `wanted` names, as "M" or "KC (M)"."""
    column = _QUALIFIED.fullmatch(wanted.strip())
    bare = [column[2]] if column and column[2] and wanted not in models else []
    for name in (*bare, wanted):
        if len(found := best_matches(name, models)) == 1:
            return models[found[0]]
    raise InputError(f'{table} has no KC model "{wanted}"; choose one of: {listing(models, 80)}.')
