"""A transaction export: who did what when, and in which view of which problem."""

from functools import cached_property

import numpy as np
import pandas as pd

from skillfit.arrays import (
    Floats,
    Ints,
    changes,
    first_of_groups,
    group_numbers,
    runs,
    stable_order,
)
from skillfit.data.outcomes import read_outcomes
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read.cells import (
    BLANKS,
    MISSING,
    among,
    categorical,
    in_sorted_order,
    numbers,
    relabel,
)
from skillfit.read.header import Header
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table
from skillfit.read.times import read_times

_PROBLEM_START = "Problem Start Time"
_OPTIONAL = (
    "Row",
    "Sample Name",
    "Attempt At Step",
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
        self.student = in_sorted_order(self.columns[student])
        self.rows = len(self.student)
        self.outcome = read_outcomes(table, self[names.OUTCOME], options.codes)
        self.time = read_times(table, "Time", self["Time"], options.date_order)
        self.has_step = ~among(self[names.STEP], BLANKS | {"NA"})
        if not self.has_step.any():
            raise InputError(f"{table.name} has no transaction with a step name; export it again.")
        table.refuse(
            self.has_step & np.isnan(self.time.seconds),
            "a transaction has no time, so its place among the others is unknown; fill it in.",
        )
        # Equal times keep the export's own order, which the Row column remembers.
        self.in_time = np.lexsort([self.numbers("Row"), self.time.seconds, self.student.codes])
        self.rank = np.argsort(self.in_time)
        started = read_times(table, _PROBLEM_START, self[_PROBLEM_START], self.time.date_order)
        self.problem_start = started.seconds
        self.view = self._join_resubmissions(self._views())
        kept = np.flatnonzero(self.has_step)
        keys = (self.problem, self.view, self[names.STEP].codes, self["Sample Name"].codes)
        step = group_numbers(self.student.codes[kept], *(key[kept] for key in keys))
        ties = [self.rank, self.numbers("Attempt At Step"), self.time.seconds]
        order = np.lexsort([*(tie[kept] for tie in ties), step])
        self.kept, self.step = kept[order], step[order]

    def __getitem__(self, name: str) -> pd.Categorical:
        if name in self._at:
            return self.columns[self._at[name]]
        return categorical([""])[np.zeros(self.rows, np.int8)]

    def numbers(self, name: str) -> Floats:
        return numbers(self[name])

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
        levels = [(f"{name} ", self.columns[at]) for name, at in self.header.levels]
        return self._joined(levels) if levels else self[names.HIERARCHY]

    @cached_property
    def condition(self) -> pd.Categorical:
        joined = self._joined([("", self.columns[at]) for at in self._conditions])
        return relabel(joined, lambda text: ", ".join(sorted(set(text.split(", ")))) or ".")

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

    def _join_resubmissions(self, view: Ints) -> Ints:
        """OLI logs a resubmitted answer as a new view of a problem that was started only once.

        DataShop counts it with the first view. Where a spreadsheet has dropped the seconds, two
        true views can seem to start together, so the first must still be in use after that time.
        """
        visit = group_numbers(self.student.codes, self.problem, self[_PROBLEM_START].codes)
        lowest = np.full(visit.max() + 1, view.max())
        np.minimum.at(lowest, visit, view)
        sure = (self.problem_start % 60 > 0) | (self.time.seconds > self.problem_start)
        started_once = np.zeros(len(lowest), bool)
        started_once[visit[(view == lowest[visit]) & sure]] = True
        return np.where(started_once[visit], lowest[visit], view)

    def starts(self) -> Floats:
        """When work on each transaction began: at the last earlier one, or with its problem."""
        order = self.in_time[
            stable_order(*(k[self.in_time] for k in (self.student.codes, self.problem, self.view)))
        ]
        opens = changes(self.student.codes[order], self.problem[order], self.view[order])
        time, start = self.time.seconds, np.empty(self.rows)
        before = np.where(opens, self.problem_start[order], np.roll(time[order], 1))
        firsts, counts = runs(np.cumsum(opens), time[order])
        start[order] = before[firsts].repeat(counts)
        start = np.where(np.isnan(start), time - self.numbers("Duration (sec)"), start)
        return np.where(time - start <= _LONGEST_PAUSE_SECONDS, start, np.nan)
