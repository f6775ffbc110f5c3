"""Rolling transactions up into DataShop's student-step table."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Floats, Ints, compact, group_numbers, runs
from skillfit.data.kc_lists import JOIN
from skillfit.data.outcomes import CORRECT, HINT, INCORRECT, WORDS
from skillfit.data.selection import select_rows
from skillfit.data.tags import Tags, read_tags
from skillfit.data.transactions import Transactions
from skillfit.read import header as names
from skillfit.read.advice import advising_at_once
from skillfit.read.cells import categorical, join_lists, relabel, to_text
from skillfit.read.header import qualified
from skillfit.read.options import ReadOptions
from skillfit.read.table import MemoryTable, Table
from skillfit.read.times import as_timestamps

# A longer duration is no measurement, and sums of such could overflow.
_LONGEST_SECONDS = 1e12


def roll_up(table: Table, options: ReadOptions) -> "RolledTable":
    """One row for each student, step and problem view, in DataShop's order and columns."""
    with advising_at_once(options, lambda more: roll_up(table, more)):
        transactions = Transactions(select_rows(table, options.where), options)
    return RolledTable(transactions)


class RolledTable(MemoryTable):
    """`first` is the row of `transactions` with each step's first attempt."""

    def __init__(self, tx: Transactions) -> None:
        rollup = _Rollup(tx)
        super().__init__(tx.table.name, rollup.table(), tx.table.checksum)
        self.transactions, self.first = tx.table, rollup.first
        skipped = (~tx.has_step).sum()
        note = f"{tx.rows:,} transactions were rolled up into {len(self.first):,} steps"
        note += f"; {skipped:,} had no step." if skipped else "."
        self.notes = (*tx.table.notes, note, *tx.notes)
        tx.table.forget()

    def place(self, row: int) -> str:
        return f"Step {row + 1} of the rollup of {self.name}"


class _Rollup:
    """The steps, by student and by the time of their first correct (or else last) transaction."""

    def __init__(self, transactions: Transactions) -> None:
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
        # A step takes the KCs of the student's correct transactions on it, in any view, or of all
        # of them if none was correct.
        self.task = group_numbers(tx.student.codes, tx.problem, tx[names.STEP].codes)
        ever_solved = np.bincount(self.task, tx.outcome == CORRECT) > 0
        self.gives_kcs = (tx.outcome == CORRECT) | ~ever_solved[self.task]
        self.learner = group_numbers(tx.student.codes, tx["Sample Name"].codes)[self.first]

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, dtype=float)[self.order]

    def _time(self, rows: Ints, seconds: Floats) -> pa.Array:
        """Where day and month are uncertain, dates keep their own spelling."""
        if self.tx.time.certain:
            return as_timestamps(seconds)
        own = self.tx["Time"][rows]
        return pc.if_else(seconds == self.tx.time.seconds[rows], to_text(own), "")

    def table(self) -> pa.Table:
        tx, first = self.tx, self.first
        time, durations = tx.time.seconds, tx.numbers("Duration (sec)")[tx.kept]
        durations[np.abs(durations) > _LONGEST_SECONDS] = np.nan
        start = tx.starts()[first]
        timed = (self._sum(~np.isnan(durations)) > 0) & ~np.isnan(start)
        duration = np.where(timed, self._sum(np.nan_to_num(durations)), np.nan)
        first_attempt = tx.outcome[first]
        words = categorical([WORDS[outcome] for outcome in sorted(WORDS)])
        cells = [
            relabel(tx["Sample Name"][first], lambda name: name or "All Data"),
            *(column[first] for column in (tx.student, tx.hierarchy, tx[names.PROBLEM], tx.view)),
            tx[names.STEP][first],
            self._time(first, start),
            self._time(first, time[first]),
            self._time(self.decisive, np.where(self.solved, time[self.decisive], np.nan)),
            self._time(self.last, time[self.last]),
            _durations(duration),
            _durations(duration, first_attempt == CORRECT),
            _durations(duration, first_attempt != CORRECT),
            words[first_attempt - min(WORDS)],
            *(self._sum(self.outcome == outcome) for outcome in (INCORRECT, HINT, CORRECT)),
            tx.conditions(self.task)[self.task[first]],
        ]
        columns: dict[str, object] = {"Row": np.arange(1, len(first) + 1)}
        columns |= dict(zip(names.STEP_COLUMNS, cells, strict=True))
        for model, at in tx.header.kc_models.items():
            columns |= self._kc_columns(model, tx.table.read(at.kcs))
        return pa.table(columns)

    def _kc_columns(self, model: str, columns: list[pd.Categorical]) -> dict[str, pa.Array]:
        logged = read_tags(self.tx.table, model, columns, [], self.tx.options.kc_separator or JOIN)
        rows = logged.step
        by_task = logged.regroup(self.task[rows], int(self.task.max()) + 1, self.gives_kcs[rows])
        tags = by_task.take(self.task[self.first]).counted(self.learner)
        return kc_columns(model, tags)


def kc_columns(model: str, tags: Tags) -> dict[str, pa.Array]:
    """A KC model's three columns in a rollup, with the predictions blank."""
    opportunities = to_text(tags.opportunity)
    return {
        qualified(names.KC, model): join_lists(to_text(tags.kc), tags.count, JOIN),
        qualified(names.OPPORTUNITY, model): join_lists(opportunities, tags.count, JOIN),
        qualified(names.PREDICTION, model): pa.repeat("", len(tags.count)),
    }


def _durations(seconds: Floats, applies: np.ndarray | bool = True) -> pa.Array:
    distinct, codes = np.unique(
        np.where(applies, np.round(seconds, 3), np.nan), return_inverse=True
    )
    text = pc.replace_substring_regex(to_text(distinct), "^$", ".")
    return pa.DictionaryArray.from_arrays(compact(codes), text)
