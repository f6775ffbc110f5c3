"""From the rows of a table to answers, so that each answer is one step."""

from functools import cached_property

import numpy as np

from skillfit.arrays import Ints, renumbering
from skillfit.data.log import Log
from skillfit.data.retries import find_retries
from skillfit.data.row_order import Order, find_order
from skillfit.data.same_answer import find_same_answers
from skillfit.read.table import SelectedRows, Table


class Answers:
    """`rows` are the rows of `log` on which the answers first stand.

    `table` is without duplicates and retries. If an answer fills several of its rows,
    `answer_of_row` says which.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self.table: Table = log.table
        self.rows: Ints | slice = slice(None)
        self.answer_of_row: Ints | None = None
        self.notes: list[str] = []
        same = find_same_answers(log, lambda: self.order)
        may_retry = not log.header.holds_steps and log.options.attempts != "all"
        if same is None and not may_retry:
            return
        own = np.arange(len(log.correct))
        leader, keep = (own, own >= 0) if same is None else (same.leader, ~same.copies)
        self.notes += [] if same is None else same.notes
        if may_retry:
            rows, retry = own[keep & (leader == own)], np.zeros(len(own), bool)
            retry[rows], notes = find_retries(log, rows, lambda: self.order)
            self.notes += notes
            if count := (keep & retry[leader]).sum():
                self.notes.append(f"{count:,} rows are retries, and were left out.")
            keep &= ~retry[leader]
        rows = own[keep & (leader == own)]
        if len(rows) < len(own):
            self.rows = rows
        if len(rows) < keep.sum():
            self.answer_of_row = renumbering(rows, len(own))[leader[keep]]
            self.notes.append(
                f"{keep.sum():,} rows, one for each KC of a step, make {len(rows):,} steps."
            )
        if not keep.all():
            self.table = SelectedRows(log.table, keep)

    @cached_property
    def order(self) -> Order:
        """Found on first use: an export that has its opportunities seldom needs it."""
        return find_order(self.log)
