"""Telling further tries at one item from new practice of it. Tries follow errors, and soon."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask, changes, count_earlier, group_numbers, stable_order
from skillfit.data.log import Log
from skillfit.data.row_order import Order, ranks
from skillfit.read import header as names
from skillfit.read import usual_names as usual
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import numbers

_SOON_SECONDS = 3600
_FEW = 0.01
# Standard errors by which repeats must follow errors more often than chance would have it.
_CONVINCING = 3.5


def find_retries(log: Log, rows: Ints, find_order: Callable[[], Order]) -> tuple[Mask, list[str]]:
    """Which of the answers on `rows` to leave out as retries, and a note on any few that stay."""
    at, view = log.header.find(*usual.ATTEMPT), log.header.find(names.VIEW)
    retry = np.zeros(len(rows), bool)
    items = log.item_parts or _unnamed_item(log)
    if at is None and not items:
        return retry, []
    student, wrong = log.student.codes[rows], log.correct[rows] == 0
    parts = items + log.table.read([] if view is None else [view])
    item = group_numbers(student, *(part.codes[rows] for part in parts))
    if item.max() + 1 == len(rows):
        return retry, []
    order = find_order()
    rank = order.rank[rows]
    attempt = np.zeros(len(rows)) if at is None else numbers(log.table.column(at))[rows]
    if at is not None and order.when is not None:
        rank = ranks(order.when[rows], attempt, rank)
    by_item, by_student = stable_order(item, rank), stable_order(student, rank)
    repeats = np.flatnonzero(~changes(item[by_item]))
    later, earlier = by_item[repeats], by_item[repeats - 1]
    turn = np.empty(len(rows), np.int32)
    turn[by_student] = count_earlier(student[by_student])
    soon = np.ones(len(later), bool)
    if order.dated and order.when is not None:
        soon = ~(order.when[rows[later]] - order.when[rows[earlier]] > _SOON_SECONDS)
    at_once, after_error = soon & (turn[later] == turn[earlier] + 1), wrong[earlier]
    numbered = attempt[later] == attempt[earlier] + 1

    chance = wrong.mean()
    # The errors' share of the repeats, if they are repeated three times as often as the rest.
    threefold = 3 * chance / (1 + 2 * chance)

    def follow_errors(chosen: Mask, share: float) -> bool:
        count, errors = chosen.sum(), after_error[chosen].sum()
        spread = np.sqrt(count * chance * (1 - chance))
        return errors >= share * count and errors - count * chance > _CONVINCING * spread

    settled = log.options.attempts == "first"
    if numbered.any() and after_error[numbered].mean() >= 0.9 and soon[numbered].mean() >= 0.5:
        found, settled = numbered, True
    elif items and numbered.any() and at_once[numbered].mean() >= 0.8:
        found = numbered
    elif follow_errors(numbered & soon, threefold):
        found = numbered & soon
    elif items and follow_errors(soon, 0.95):
        found = soon & after_error
    elif items and follow_errors(at_once, threefold):
        # Some tutors let a right answer be sent again, too.
        found = at_once & (after_error | (after_error[at_once].mean() < 0.9))
    else:
        # Without evidence, only the user's word counts.
        found = (at_once & after_error if at is None else numbered) & settled
    if not settled and 0 < found.sum() <= _FEW * len(rows):
        return retry, [f"{found.sum():,} answers may be retries, and count as practice."]
    retry[later[found]] = True
    if retry.any() and not settled:
        raise AmbiguityError(
            f"{log.table.place(int(rows[np.argmax(retry)]))}: {retry.sum():,} of {len(rows):,} "
            "answers look like retries of an item that was just tried. Say whether only first "
            "attempts count, as is usual for learning curves, or all.",
            {"attempts": "first"},
        )
    return retry, []


def _unnamed_item(log: Log) -> list[pd.Categorical]:
    """A column of an unknown name whose values recur, and each go with their own KCs."""
    if not (log.kc_columns and log.other_columns):
        return []
    head = log.table.head
    kc = head[log.kc_columns[0]]
    for at in log.other_columns:
        values = len(head[at].categories)
        finer = 1.5 * len(kc.categories) < values < 0.7 * len(kc)
        if finer and group_numbers(head[at].codes, kc.codes).max() < 1.5 * values:
            return [log.table.column(at)]
    return []
