"""A transaction export: who did what when, and in which view of which problem."""

from functools import cached_property
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.arrays import (
    Floats,
    Ints,
    Mask,
    changes,
    count_earlier,
    first_of_groups,
    group_numbers,
    runs,
)
from skillfit.data.log import missing_columns
from skillfit.data.outcomes import read_outcomes
from skillfit.data.row_order import order_of_ties, ranks
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import (
    BLANKS,
    MISSING,
    among,
    apply,
    categorical,
    counting_numbers,
    in_sorted_order,
    join_lists,
    numbers,
    relabel,
    to_text,
)
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table
from skillfit.read.times import TimeColumn

_PROBLEM_START, _ATTEMPT = "Problem Start Time", "Attempt At Step"
_SUBTYPE, _BY_TUTOR = "Student Response Subtype", "tutor-performed"
_OPTIONAL = (
    "Sample Name",
    _ATTEMPT,
    _SUBTYPE,
    "Duration (sec)",
    _PROBLEM_START,
    names.VIEW,
    names.HIERARCHY,
)
# DataShop gives a step no start time after a longer pause than this.
_LONGEST_PAUSE_SECONDS = 600


class Transactions:
    """The columns of a transaction export. `kept` lists the rows with a step, step by step."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.header = header = table.meanings(options.columns)
        if (student := header.student_column()) is None:
            raise missing_columns(table, header, options, ("student",))
        self._at = {name: header.require(name) for name in names.TRANSACTION_COLUMNS}
        self._at |= {name: at for name in _OPTIONAL if (at := header.find(name)) is not None}
        self._conditions = [header.find_all(f"Condition {part}") for part in ("Name", "Type")]
        self._kcs = [at for model in header.kc_models.values() for at in model.kcs]
        others = [*chain(*self._conditions), *(at for _, at in header.levels), *self._kcs]
        if (row := header.role("order", "Row")) is not None:
            self._at["Row"] = row
        distinct = {
            name: at for name, at in self._at.items() if name in ("Row", "Time", _PROBLEM_START)
        }
        others += [at for name, at in self._at.items() if name not in distinct]
        text = dict(
            zip(distinct, table.text([*distinct.values()], [student, *others]), strict=True)
        )
        self.student = in_sorted_order(table.column(student))
        self.rows = len(self.student)
        self.outcome, self.notes = read_outcomes(
            table, self._at[names.OUTCOME], self.student, options
        )
        clock = TimeColumn("Time", text.pop("Time"), options.date_order)
        self.time = clock.settled(table)
        self.has_step = ~among(self[names.STEP], BLANKS | {"NA"})
        if not self.has_step.any():
            raise InputError(f"{table.name} has no transaction with a step name; export it again.")
        if (untimed := self.has_step & np.isnan(self.time.seconds)).any():
            raise AmbiguityError(
                f"{table.place(int(np.argmax(untimed)))}: a transaction has no time, so its place "
                "among the others is unknown. Fill it in, or leave such rows out.",
                {"where": tuple(clock.without_blanks)},
            )
        self.rank = self._rank(text.pop("Row", None))
        self.in_time = np.argsort(self.rank)
        self.problem_start = np.full(self.rows, np.nan)
        if _PROBLEM_START in text:
            started = TimeColumn(_PROBLEM_START, text.pop(_PROBLEM_START), self.time.date_order)
            self.problem_start = started.settled(table).seconds
        self.view = self._join_resubmissions(self._views())
        kept = np.flatnonzero(self.has_step)
        keys = (self.problem, self.view, self[names.STEP].codes, self["Sample Name"].codes)
        step = group_numbers(self.student.codes[kept], *(key[kept] for key in keys))
        ties = [self.rank, self.numbers(_ATTEMPT), self.time.seconds]
        order = np.lexsort([*(tie[kept] for tie in ties), step])
        copies = self._copies(kept[order], step[order])
        self.in_time = self.in_time[~np.isin(self.in_time, kept[order[copies]])]
        order = order[~copies]
        order = order[~self._hidden_visits(kept[order], step[order])]
        self.kept, self.step = kept[order], step[order]
        self._note_tutor()

    def __getitem__(self, name: str) -> pd.Categorical:
        if name in self._at:
            return self.table.column(self._at[name])
        return categorical([""])[np.zeros(self.rows, np.int8)]

    def numbers(self, name: str) -> Floats:
        return numbers(self[name])

    def _rank(self, row: pa.ChunkedArray | None) -> Ints:
        """By student and time. Equal times keep the export's own order, which Row remembers."""
        student, time = self.student.codes, self.time.seconds
        if row is not None and not np.isnan(number := counting_numbers(row)).all():
            return ranks(student, time, number)
        if self.options.file_order == "all":
            return ranks(student, time)
        order = order_of_ties(self.table.name, "Time", student, time)
        if not self.options.file_order:
            first = np.flatnonzero(self.has_step & ~(self.numbers(_ATTEMPT) > 1))
            kcs = [column.codes[first] for column in self.table.read(self._kcs[:1])]
            order.check(first, self.outcome[first], student[first], *kcs)
        return ranks(student, order.rank)

    def _copies(self, rows: Ints, step: Ints) -> Mask:
        """Exports that overlap repeat a step's attempt, with its number and its time."""
        attempt, copy = self.numbers(_ATTEMPT)[rows], np.zeros(len(rows), bool)
        if self.options.duplicates == "keep":
            return copy
        moment = changes(step, self.time.seconds[rows], attempt) | ~(attempt > 0)
        if not moment.all():
            keys = [self.outcome + 1, *(column.codes for column in self.table.read(self._kcs))]
            copy = count_earlier(np.cumsum(moment), *(key[rows] for key in keys)) > 0
        self.notes += [f"{copy.sum():,} transactions are duplicates, and were left out."] * bool(
            copy.any()
        )
        return copy

    def _hidden_visits(self, rows: Ints, step: Ints) -> Mask:
        """Work that was logged with no view and no start is view 1, and so is a later first start.

        DataShop keeps only the earlier of the two.
        """
        unplaced = np.isnan(self.numbers(names.VIEW)) & np.isnan(self.problem_start)
        ended = np.full(step[-1] + 1, np.nan)
        np.fmax.at(ended, step[unplaced[rows]], self.time.seconds[rows[unplaced[rows]]])
        hidden = self.problem_start[rows] > ended[step]
        if hidden.any():
            self.notes.append(
                f"{hidden.sum():,} transactions repeat a step that was first done with no problem "
                "view, and were left out, as in DataShop."
            )
        return hidden

    def _note_tutor(self) -> None:
        by_tutor = apply(self[_SUBTYPE], lambda text: names.loosely(text) == "tutorperformed", bool)
        if count := (by_tutor & self.has_step).sum():
            self.notes.append(
                f"{count:,} transactions are {_BY_TUTOR}, and count as the student's own. To leave "
                f'them out, add --where "{_SUBTYPE}!={self[_SUBTYPE][int(np.argmax(by_tutor))]}"'
            )

    def _joined(self, columns: list[tuple[str, pd.Categorical]]) -> pd.Categorical:
        """Each row's non-blank values, each after its column's prefix, joined by commas."""
        combination = group_numbers(np.zeros(self.rows, np.int8), *(c.codes for _, c in columns))
        texts = [
            ", ".join(pre + c[row] for pre, c in columns if c[row] not in MISSING)
            for row in first_of_groups(combination)
        ]
        return categorical(texts)[combination]

    @cached_property
    def hierarchy(self) -> pd.Categorical:
        levels = [(f"{name} ", self.table.column(at)) for name, at in self.header.levels]
        return self._joined(levels) if levels else self[names.HIERARCHY]

    def conditions(self, group: Ints) -> pd.Categorical:
        """Each group's conditions as "name (type)", sorted by type and then by name."""
        found = [pd.DataFrame({"group": group[:0], "type": "", "name": ""})]
        for at, kind in zip_longest(*self._conditions):
            if at is not None:
                name = self.table.column(at)
                types = self[""] if kind is None else self.table.column(kind)
                rows = first_of_groups(group_numbers(group, name.codes, types.codes))
                rows = rows[~among(name, MISSING)[rows]]
                types = relabel(types[rows], lambda text: "" if text in MISSING else f" ({text})")
                cells = {"type": np.asarray(types), "name": np.asarray(name[rows])}
                found.append(pd.DataFrame({"group": group[rows], **cells}))
        each = pd.concat(found).drop_duplicates().sort_values(["group", "type", "name"])
        count = np.bincount(each["group"], minlength=group.max() + 1)
        joined = join_lists(to_text(each["name"] + each["type"]), count, ", ")
        return relabel(categorical(joined), lambda text: text or ".")

    @cached_property
    def problem(self) -> Ints:
        return group_numbers(self.hierarchy.codes, self[names.PROBLEM].codes)

    def _views(self) -> Ints:
        """The logged view, or else DataShop's: 1 and the problem's earlier start times.

        In a table with neither column, the view goes up when a student returns to a problem.
        """
        logged = self.numbers(names.VIEW)
        valid = (logged >= 0) & (logged < 2**31)
        if valid.all():
            return logged.astype(np.int64)
        student, started = self.student.codes, ~np.isnan(self.problem_start)
        visit: Ints
        if names.VIEW in self._at or started.any():
            visit = np.unique(self.problem_start, return_inverse=True)[1]
        else:
            moves = changes(student[self.in_time], self.problem[self.in_time])
            visit = np.cumsum(moves, dtype=np.int64)[self.rank]
            started[:] = True
        visit = group_numbers(student, self.problem, visit)
        first = first_of_groups(visit)
        counted = (
            np.where(started, count_earlier(student[first], self.problem[first])[visit], 0) + 1
        )
        return np.where(valid, logged, counted).astype(np.int64)

    def _join_resubmissions(self, view: Ints) -> Ints:
        """OLI logs a resubmitted answer as a new view of a problem that was started only once.

        DataShop counts it with the first view. Where a spreadsheet has dropped the seconds, two
        true views can seem to start together, so the first must still be in use after that time.
        """
        visit = group_numbers(
            self.student.codes, self.problem, pd.factorize(self.problem_start)[0] + 1
        )
        lowest = np.full(visit.max() + 1, view.max())
        np.minimum.at(lowest, visit, view)
        sure = (self.problem_start % 60 > 0) | (self.time.seconds > self.problem_start)
        started_once = np.zeros(len(lowest), bool)
        started_once[visit[(view == lowest[visit]) & sure]] = True
        return np.where(started_once[visit], lowest[visit], view)

    def starts(self) -> Floats:
        """When work on each transaction began: at the student's last one, or with its problem.

        Transactions of the same second begin together.
        """
        order, time = self.in_time, self.time.seconds[self.in_time]
        follows = ~changes(self.student.codes[order]) & np.roll(self.has_step[order], 1)
        firsts, counts = runs(self.student.codes[order], time)
        before = np.where(follows & self.has_step[order], np.roll(time, 1), np.nan)
        before = np.fmin.reduceat(before, firsts).repeat(counts)
        start = np.fmax(before, np.minimum(self.problem_start[order], time))
        if _PROBLEM_START not in self._at:
            start = np.where(np.isnan(start), time - self.numbers("Duration (sec)")[order], start)
        starts = np.full(self.rows, np.nan)
        starts[order] = np.where(time - start <= _LONGEST_PAUSE_SECONDS, start, np.nan)
        return starts
