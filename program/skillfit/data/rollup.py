"""Rolling transactions up into DataShop's student-step table."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.data import header as names
from skillfit.data.arrays import (
    Floats,
    Ints,
    changes,
    first_of_groups,
    group_numbers,
    runs,
    stable_order,
)
from skillfit.data.arrow import from_numpy, from_strings, numbers_as_text, scalar, to_text
from skillfit.data.coded import BLANKS, MISSING, Coded
from skillfit.data.header import Header, qualified
from skillfit.data.options import ReadOptions
from skillfit.data.outcomes import CORRECT, HINT, INCORRECT, WORDS, read_outcomes
from skillfit.data.table import MemoryTable, Table
from skillfit.data.tags import JOIN, read_tags
from skillfit.data.times import read_times, times_as_text
from skillfit.errors import InputError

_OPTIONAL = ("Row", "Sample Name", "Attempt At Step", "Duration (sec)", names.VIEW, names.HIERARCHY)


def roll_up(table: Table, options: ReadOptions) -> Table:
    """One row for each student, step and problem view, in DataShop's order and columns."""
    transactions = _Transactions(table, options)
    rolled = MemoryTable(
        f"The rollup of {table.name}", _Rollup(transactions).table(), table.checksum
    )
    skipped = transactions.rows - len(transactions.kept)
    note = (
        f"{transactions.rows:,} transactions were rolled up into {rolled.columns.num_rows:,} steps"
    )
    rolled.notes = (*table.notes, note + (f"; {skipped:,} had no step." if skipped else "."))
    return rolled


class _Transactions:
    """The columns of a transaction export. `kept` lists the rows with a step, step by step."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.header = table, Header(table.name, table.header, options.columns)
        header = self.header
        student = header.require(header.role("student", names.STUDENT), names.STUDENT, "student")
        needed = [names.OUTCOME, names.PROBLEM, names.STEP, "Time"]
        self._at = {name: header.require(header.find(name), name) for name in needed}
        self._at |= {name: at for name in _OPTIONAL if (at := header.find(name)) is not None}
        self._conditions = header.find_all("Condition Name")
        kcs = [at for model in header.kc_models.values() for at in model.kcs]
        levels = [at for _, at in header.levels]
        self.columns = table.read([student, *self._at.values(), *self._conditions, *levels, *kcs])
        self.student = self.columns[student].sorted()
        self.rows = len(self.student)
        self.outcome = read_outcomes(table, self[names.OUTCOME], options.codes)
        self.time = read_times(table, "Time", self["Time"], options.date_order)
        self.has_step = ~self[names.STEP].among(BLANKS | {"NA"})
        if not self.has_step.any():
            raise InputError(f"{table.name} has no transaction with a step name; export it again.")
        table.refuse(
            self.has_step & np.isnan(self.time.seconds),
            "a transaction has no time, so its place among the others is unknown; fill it in.",
        )
        # Equal times keep the export's own order, which the Row column remembers.
        self.in_time = np.lexsort([self.numbers("Row"), self.time.seconds, self.student.codes])
        self.rank = np.argsort(self.in_time)
        self.view = self._views()
        kept = np.flatnonzero(self.has_step)
        keys = (self.problem, self.view, self[names.STEP].codes, self["Sample Name"].codes)
        step = group_numbers(self.student.codes[kept], *(key[kept] for key in keys))
        ties = [self.rank, self.numbers("Attempt At Step"), self.time.seconds]
        order = np.lexsort([*(tie[kept] for tie in ties), step])
        self.kept, self.step = kept[order], step[order]

    def __getitem__(self, name: str) -> Coded:
        if name in self._at:
            return self.columns[self._at[name]]
        return Coded.of([""])[np.zeros(self.rows, np.int8)]

    def numbers(self, name: str) -> Floats:
        return self[name].numbers()

    def _joined(self, columns: list[tuple[str, Coded]]) -> Coded:
        """Each row's non-blank values, each after its column's prefix, joined by commas."""
        combination = group_numbers(np.zeros(self.rows, np.int8), *(c.codes for _, c in columns))
        texts = [
            ", ".join(pre + c.text(row) for pre, c in columns if c.text(row) not in MISSING)
            for row in first_of_groups(combination)
        ]
        return Coded.of(texts)[combination]

    @cached_property
    def hierarchy(self) -> Coded:
        levels = [(f"{name} ", self.columns[at]) for name, at in self.header.levels]
        return self._joined(levels) if levels else self[names.HIERARCHY]

    @cached_property
    def condition(self) -> Coded:
        joined = self._joined([("", self.columns[at]) for at in self._conditions])
        return joined.relabel(lambda text: ", ".join(sorted(set(text.split(", ")))) or ".")

    @cached_property
    def problem(self) -> Ints:
        return group_numbers(self.hierarchy.codes, self[names.PROBLEM].codes)

    def _views(self) -> Ints:
        """The logged view. Without one, it goes up when a student returns from another problem."""
        logged = self.numbers(names.VIEW)
        valid = (logged >= 0) & (logged < 2**31)
        student, problem = self.student.codes[self.in_time], self.problem[self.in_time]
        by_problem = stable_order(student, problem)
        visits = np.cumsum(changes(student, problem)[by_problem])
        starts, counts = runs(student[by_problem], problem[by_problem])
        counted = np.empty(self.rows, np.int64)
        counted[self.in_time[by_problem]] = visits - np.repeat(visits[starts] - 1, counts)
        return np.where(valid, logged, counted).astype(np.int64)


class _Rollup:
    """The steps, by student and by the time of their first correct (or else last) transaction."""

    def __init__(self, transactions: _Transactions) -> None:
        self.tx = tx = transactions
        self.starts, counts = runs(tx.step)
        self.outcome = tx.outcome[tx.kept]
        positions = np.where(self.outcome == CORRECT, np.arange(len(tx.kept)), len(tx.kept))
        first_correct = np.minimum.reduceat(positions, self.starts)
        solved = first_correct < len(tx.kept)
        last = self.starts + counts - 1
        decisive = tx.kept[np.where(solved, first_correct, last)]
        self.order = np.argsort(tx.rank[decisive])
        self.first, self.last = tx.kept[self.starts][self.order], tx.kept[last][self.order]
        self.decisive, self.solved = decisive[self.order], solved[self.order]
        # A step takes the KCs of its correct transactions, or of all if none was correct.
        self.gives_kcs = np.zeros(tx.rows, bool)
        self.gives_kcs[tx.kept] = (self.outcome == CORRECT) | ~solved[tx.step]
        self.step_of_row = np.zeros(tx.rows, np.intp)
        self.step_of_row[tx.kept] = np.argsort(self.order)[tx.step]

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, dtype=float)[self.order]

    def _time(self, rows: Ints, earlier: Floats | float = 0.0) -> pa.Array:
        """Where day and month are uncertain, dates keep their own spelling."""
        seconds = self.tx.time.seconds[rows] - earlier
        if self.tx.time.certain:
            return times_as_text(seconds)
        own = self.tx["Time"][rows]
        return to_text(
            own.values.take(from_numpy(own.codes, seconds == self.tx.time.seconds[rows]))
        )

    def table(self) -> pa.Table:
        tx, first = self.tx, self.first
        durations = tx.numbers("Duration (sec)")
        duration = self._sum(durations[tx.kept])
        first_attempt = tx.outcome[first]
        words = Coded.of([WORDS[outcome] for outcome in sorted(WORDS)])
        columns = {
            "Row": from_numpy(np.arange(1, len(first) + 1)),
            "Sample": tx["Sample Name"][first].relabel(lambda name: name or "All Data").to_arrow(),
            names.STUDENT: tx.student[first].to_arrow(),
            names.HIERARCHY: tx.hierarchy[first].to_arrow(),
            names.PROBLEM: tx[names.PROBLEM][first].to_arrow(),
            names.VIEW: from_numpy(tx.view[first]),
            names.STEP: tx[names.STEP][first].to_arrow(),
            "Step Start Time": self._time(first, durations[first]),
            "First Transaction Time": self._time(first),
            "Correct Transaction Time": self._time(self.decisive, np.where(self.solved, 0, np.nan)),
            "Step End Time": self._time(self.last),
            "Step Duration (sec)": _durations(duration),
            "Correct Step Duration (sec)": _durations(duration, first_attempt == CORRECT),
            "Error Step Duration (sec)": _durations(
                duration, np.isin(first_attempt, (INCORRECT, HINT))
            ),
            names.FIRST_ATTEMPT: words[first_attempt - min(WORDS)].to_arrow(),
            "Incorrects": from_numpy(self._sum(self.outcome == INCORRECT)),
            "Hints": from_numpy(self._sum(self.outcome == HINT)),
            "Corrects": from_numpy(self._sum(self.outcome == CORRECT)),
            "Condition": tx.condition[first].to_arrow(),
        }
        for model, at in tx.header.kc_models.items():
            columns |= self._kc_columns(model, [tx.columns[column] for column in at.kcs])
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def _kc_columns(self, model: str, columns: list[Coded]) -> dict[str, pa.Array]:
        logged = read_tags(self.tx.table, model, columns, [])
        rows = logged.step
        tags = logged.regroup(self.step_of_row[rows], len(self.first), self.gives_kcs[rows])
        learner = group_numbers(self.tx.student.codes, self.tx["Sample Name"].codes)
        tags = tags.counted(learner[self.first])
        return {
            qualified(names.KC, model): join_lists(tags.kc.to_arrow(), tags.count),
            qualified(names.OPPORTUNITY, model): join_lists(
                numbers_as_text(tags.opportunity), tags.count
            ),
            qualified(names.PREDICTION, model): from_strings([""]).take(from_numpy(tags.count * 0)),
        }


def join_lists(parts: pa.Array, count: Ints) -> pa.Array:
    """`count[i]` parts for row i, joined by ~~."""
    offsets = from_numpy(np.concatenate([[0], np.cumsum(count)]).astype(np.int32))
    return pc.binary_join(pa.ListArray.from_arrays(offsets, parts), scalar(JOIN))


def _durations(seconds: Floats, applies: np.ndarray | bool = True) -> pa.Array:
    text = numbers_as_text(np.where(applies, np.round(seconds, 3), np.nan))
    return pc.replace_substring_regex(text, "^$", ".")
