"""Finding the rows that are one and the same answer, which must count as one observation.

Rows of one answer agree on the outcome, while separate answers often do not. That is the evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skillfit.arrays import (
    Ints,
    Mask,
    changes,
    count_earlier,
    first_of_groups,
    group_numbers,
    stable_order,
)
from skillfit.data.log import Log
from skillfit.data.neighbours import check_rows_are_answers, number_runs
from skillfit.data.row_order import Order
from skillfit.read import header as names
from skillfit.read import usual_names as usual
from skillfit.read.advice import AmbiguityError
from skillfit.read.header import listing
from skillfit.read.table import SelectedRows, Table

# Of the groups of rows that hold an error, this share must hold nothing else...
_AGREEMENT = 0.9
# ...and with this many such groups, that is no accident.
_CONVINCING = 10
_DUPLICATES = "rows are duplicates of an earlier row"


@dataclass(frozen=True, eq=False)
class SameAnswers:
    """`leader` is the first row of each row's answer. `copies` marks the rows to leave out."""

    leader: Ints
    copies: Mask
    notes: list[str]


@dataclass(frozen=True)
class _Agreement:
    holds: bool
    convinces: bool

    @classmethod
    def within(cls, group: Ints, correct: Ints) -> "_Agreement":
        tested = (np.bincount(group) > 1) & (np.bincount(group, correct == 0) > 0)
        unanimous = tested & (np.bincount(group, correct == 1) == 0)
        holds = bool(unanimous.sum() >= _AGREEMENT * tested.sum())
        return cls(holds, holds and tested.sum() >= _CONVINCING)


def _always_agree(group: Ints, correct: Ints) -> bool:
    """On right answers too: where nearly all are wrong, errors agree by chance."""
    return all(_Agreement.within(group, side).convinces for side in (correct, 1 - correct))


def find_same_answers(log: Log, find_order: Callable[[], Order]) -> SameAnswers | None:
    """None if each row is an answer of its own."""
    view = log.header.find(names.VIEW)
    keys = [log.student.codes, *(part.codes for part in log.item_parts)]
    keys += [] if view is None else [log.table.column(view).codes]
    if _surely_apart(keys):
        return None
    group = group_numbers(*keys)
    _check_samples(log, group)
    order = find_order()
    markers: list[Ints] = []
    if order.when is not None:
        markers.append(np.unique(order.when, return_inverse=True)[1])
    if not markers and not log.item_parts:
        markers = _unnamed_markers(log)
        if not markers:
            return _without_markers(log)
    group = group_numbers(group, *markers)
    if _all_apart(group):
        return None
    shared = np.bincount(group)[group] > 1
    rows, some = np.flatnonzero(shared), SelectedRows(log.table, shared)
    kcs = [column.codes for column in some.read(log.kc_columns)]
    exact = view is not None or (order.when is not None and _is_precise(log, markers[0]))
    copy, notes = _find_copies(log, some, group_numbers(group[rows], *kcs), exact, bool(markers))
    copies = np.zeros(len(group), bool)
    copies[rows[copy]] = True
    rows, kcs = rows[~copy], [codes[~copy] for codes in kcs]
    # The n-th row of one KC goes with the n-th row of the others.
    answer = group_numbers(group[rows], count_earlier(group[rows], *kcs))
    agreement, leader = _Agreement.within(answer, log.correct[rows]), np.arange(len(group))
    identified = (markers or view is not None) if log.item_parts else exact and not order.dated
    # Steps to predict have no outcomes to agree on, so an item's name must do.
    unscored = "step" in log.header.item_columns() and (log.correct < 0).all()
    if agreement.convinces or (agreement.holds and (identified or unscored)):
        answer = group_numbers(answer, log.correct[rows] + 1)
        leader[rows] = rows[first_of_groups(answer)[answer]]
    elif not (log.item_parts or exact):
        check_rows_are_answers(log)
    return SameAnswers(leader, copies, notes)


def _without_markers(log: Log) -> SameAnswers | None:
    """For a log that has nothing but students, KCs and outcomes."""
    student = log.student.codes
    same = group_numbers(student, *(kc.codes for kc in log.table.read(log.kc_columns)))
    copy = _repeated_runs(log, student, same, log.correct)
    if not copy.any() or log.options.duplicates == "keep":
        check_rows_are_answers(log)
        return None
    return SameAnswers(np.arange(len(copy)), copy, _drop(log, log.table, copy, sure=False))


def _repeated_runs(log: Log, student: Ints, same: Ints, correct: Ints) -> Mask:
    """The rows in stretches that stood earlier in the file, as where two exports overlap."""
    # KCs recur in the same order by chance more often than items do.
    length, order = 5 if log.item_parts else 8, stable_order(student)
    student, same, correct = student[order], same[order].astype(np.int64), correct[order]
    runs, copy = number_runs(student, same, length), np.zeros(len(same), bool)
    if _always_agree(runs, correct[: len(runs)]):
        again = count_earlier(number_runs(student, 3 * same + correct, length)) > 0
        copy[order] = np.convolve(again, np.ones(length, bool))
    return copy


def _surely_apart(keys: list[Ints]) -> bool:
    """A test in little memory, which a clean export passes. Overflow can only make it fail."""
    packed = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        packed *= int(key.max()) + 1
        packed += key
    packed.sort()
    return bool(changes(packed).all())


def _all_apart(group: Ints) -> bool:
    return group.max() + 1 == len(group)


def _is_precise(log: Log, when: Ints) -> bool:
    """Whether a student's different answers seldom share a time."""
    moment = group_numbers(log.student.codes, when)
    answers = group_numbers(moment, log.correct + 1, *(part.codes for part in log.item_parts))
    return answers.max() - moment.max() <= 0.02 * moment.max()


def _unnamed_markers(log: Log) -> list[Ints]:
    """Columns of unknown names that tell a student's answers apart, as items and ids do."""
    head, student = log.table.head, log.header.student_column() or 0
    known = [head[at].codes for at in (student, *log.kc_columns)]
    varied = [
        at
        for at in log.other_columns
        if group_numbers(*known, head[at].codes).max() > 0.4 * len(known[0])
        and group_numbers(*known, head[at].codes).max() > 1.5 * group_numbers(*known).max()
    ]
    return [
        column.codes
        for column in log.table.read(varied)
        if len(column.categories) < len(column) and not _gives_outcome(log, column.codes)
    ]


def _gives_outcome(log: Log, codes: Ints) -> bool:
    """As a score does: rows of different students agree on the outcome if they share a value."""
    rows = first_of_groups(group_numbers(codes, log.student.codes))
    return _Agreement.within(codes[rows], log.correct[rows]).convinces


def _find_copies(
    log: Log, some: SelectedRows, same: Ints, exact: bool, timed: bool
) -> tuple[Mask, list[str]]:
    """The rows of `some` that repeat an earlier one. `same` numbers student, item, time and KCs."""
    nothing, header, correct = np.zeros(len(same), bool), log.header, log.correct[some.keep]
    if _all_apart(same) or log.options.duplicates == "keep":
        return nothing, []
    opportunities = [at for model in header.kc_models.values() for at in model.opportunities]
    # Two exports may differ in their opportunities, rows' numbers and predictions.
    compared = [] if exact and timed else opportunities
    if not header.holds_steps:
        compared = [at for at in log.other_columns if at not in header.like(usual.ROW_NUMBER)]
    columns, shared = some.read(compared), same
    if exact and log.item_parts:
        # A database gives each copy an id of its own.
        columns = [column for column in columns if len(column.categories) < len(column)]
    # Copies may differ in a column such as their source, which their outcomes then show.
    if header.holds_steps or not log.kc_columns or not _always_agree(same, correct):
        same = group_numbers(same, *(column.codes for column in columns))
    agreement = _Agreement.within(same, correct)
    if not (exact or agreement.holds):
        # Among real repeats of an item, copies still show by standing next to their originals.
        adjacent = np.cumsum(changes(shared, np.flatnonzero(some.keep) - np.arange(len(same)))) - 1
        if (nearby := _Agreement.within(adjacent, correct)).convinces:
            same, agreement = adjacent, nearby
    copy = count_earlier(same, correct + 1) > 0
    sure = agreement.holds and bool(exact or opportunities)
    if not (exact or opportunities):
        runs = _repeated_runs(log, log.student.codes[some.keep], shared, correct)
        if runs.sum() > 0.5 * copy.sum() * agreement.holds:
            return runs, _drop(log, some, runs, sure)
    if copy.any() and (log.options.duplicates or sure or agreement.convinces):
        return copy, _drop(log, some, copy, sure)
    kept = f"{copy.sum():,} {_DUPLICATES}, but may be practice, and were kept."
    return nothing, [kept] if timed and copy.any() else []


def _drop(log: Log, table: Table, copy: Mask, sure: bool) -> list[str]:
    """The note on leaving the copies out, or a refusal if that takes the user's word."""
    found = f"{copy.sum():,} {_DUPLICATES}"
    if sure or log.options.duplicates:
        return [f"{found}, and were left out."]
    raise AmbiguityError(
        f"{table.place(int(np.argmax(copy)))}: {found}. Say whether to drop them, or to keep "
        "them as answers of their own.",
        {"duplicates": "drop"},
    )


def _check_samples(log: Log, step: Ints) -> None:
    """DataShop writes a step once for each exported sample that holds it."""
    at = log.header.find("Sample")
    if at is None or not log.item_parts or not log.header.holds_steps:
        return
    sample = log.table.column(at)
    again: Mask = sample.codes != sample.codes[first_of_groups(step)[step]]
    if again.any():
        raise AmbiguityError(
            f"{log.table.place(int(np.argmax(again)))}: this step also stands in another sample, "
            f"and would count twice. Choose one of {listing(sample.categories)}.",
            {"where": (f"{log.header.names[at]}={sample.value_counts().idxmax()}",)},
        )
