"""The order in which a log's answers were given, for counting opportunities and first attempts."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from skillfit.arrays import (
    Floats,
    Ints,
    Mask,
    changes,
    compact,
    count_earlier,
    group_numbers,
    stable_order,
)
from skillfit.data.clocks import Clock, find_clocks, may_count, number_columns, read_time_columns
from skillfit.data.log import Log
from skillfit.errors import InputError
from skillfit.read import usual_names as usual
from skillfit.read.advice import Advice, AmbiguityError
from skillfit.read.cells import among, in_sorted_order, numbers
from skillfit.read.header import STEP_TIMES
from skillfit.read.times import DAY

_FILE = "in the order of the file"
_AS_FILED = {"file_order": "all"}
# The share of answers that may depend on an arbitrary choice between two orders.
_FEW = 0.01
# Rows that step back in time this rarely stand in order within blocks, as in joined files.
_BLOCKS = 0.25
# A column that goes up with the time so often, and never down, counts the answers.
_CONVINCING_STEPS = 20


@dataclass(frozen=True, eq=False)
class Doubt:
    """Another order that the log allows."""

    rank: Ints
    cause: str
    advice: Advice


@dataclass(frozen=True, eq=False)
class Order:
    """`rank` is each row's place among those of its student, and `basis` says what decided it.

    `when` holds the time or counter, if the log has one. If `dated`, that is in seconds.
    """

    rank: Ints
    basis: str
    when: Floats | None = None
    dated: bool = False
    doubt: Doubt | None = None

    def check(self, rows: Ints, correct: Ints, *groups: Ints) -> None:
        """Refuse if the other order would change the run of outcomes within the `groups`."""
        if self.doubt is not None:
            one, other = (
                correct[stable_order(*groups, r[rows])] for r in (self.rank, self.doubt.rank)
            )
            if (one != other).sum() > _FEW * len(rows):
                raise AmbiguityError(self.doubt.cause, self.doubt.advice)


def ranks(*keys: np.ndarray) -> Ints:
    """Each row's place when sorted by the first key, then the second. Ties stay as they are."""
    rank = np.empty(len(keys[0]), np.int32)
    rank[np.lexsort(keys[::-1])] = np.arange(len(rank))
    return rank


class _Sequence:
    """One way to line up each student's rows."""

    def __init__(self, student: Ints, rank: Ints, basis: str) -> None:
        self.rank, self.basis = rank, basis
        self._rows = stable_order(student, rank)
        self._student = student[self._rows]

    def steps(self, values: Floats) -> Floats:
        """How the values change from one row of a student to the next. Blanks are skipped."""
        values, student = values[self._rows], self._student
        if (blank := np.isnan(values)).any():
            values, student = values[~blank], student[~blank]
        return np.diff(values)[student[1:] == student[:-1]]

    def backward(self, values: Floats) -> float:
        """The share of the changes that go down."""
        steps = self.steps(values)
        return (steps < 0).sum() / max((steps != 0).sum(), 1)

    def sorted_by(self, values: Floats) -> Ints:
        """Ranks by the values. Ties follow this sequence, backwards if it has the newest first."""
        return ranks(values, -self.rank if self.backward(values) > 1 - _BLOCKS else self.rank)


def order_of_ties(table: str, name: str, student: Ints, values: Floats) -> Order:
    """By the values of the column `name`, with ties in doubt unless the file is in their order."""
    filed = _Sequence(student, np.arange(len(student)), _FILE)
    order = Order(filed.sorted_by(values), f'by "{name}"')
    return (
        order if filed.backward(values) < _BLOCKS else _with_open_ties(table, name, order, values)
    )


def find_order(log: Log) -> Order:
    """The rows' order, by Row or in the file, stands unless a time or counter contradicts it."""
    student, trusts_file = log.student.codes, log.options.file_order == "all"
    row, found = find_clocks(log, thorough=False)
    sequences = [filed := _Sequence(student, compact(np.arange(len(student))), _FILE)]
    if row is not None and not trusts_file:
        sequences.insert(0, _Sequence(student, ranks(row), 'by "Row"'))
    if found and len(log.header.like(STEP_TIMES)) > 2:
        values = found[0].readings[0]
        if np.isnan(values).any() or sequences[0].backward(values):
            _, found = find_clocks(log, thorough=True)
    clocks = [] if trusts_file else _finest(found, filed)
    if found and not found[0].is_legible and not trusts_file:
        in_order = clocks and min(map(filed.backward, clocks[0].readings)) == 0
        if "order" in log.header.mapped or not (in_order or row is not None):
            _refuse_illegible(log, found[0], filed)
        clocks = clocks if row is None else []
    if clocks:
        return _as_it_stands(log, clocks, sequences) or _by_clock(log, clocks[0], sequences)
    order = Order(filed.rank, _FILE)
    if row is not None and not trusts_file:
        order = _by_row(log, row, sequences[0], filed)
    elif not log.options.file_order:
        doubt = None if log.header.holds_steps else _unknown_counter(log)
        order = _by_opportunity(log) or replace(order, doubt=doubt)
    return replace(order, when=found[0].readings[0], dated=found[0].dated) if found else order


def _as_it_stands(log: Log, clocks: list[Clock], sequences: list[_Sequence]) -> Order | None:
    """The first of the sequences that some reading of a clock bears out."""
    for sequence, clock in product(sequences, clocks):
        for values in clock.readings:
            if not sequence.backward(values):
                basis = f'by "{clock.name}"' if sequence.basis == _FILE else sequence.basis
                order = Order(sequence.rank, basis, values, clock.dated)
                return _break_ties(log, order, values, clock.name, trusted=True)
    return None


def _refuse_illegible(log: Log, clock: Clock, filed: _Sequence) -> None:
    """The file's order is only offered if the times, taken as text, mostly go up with it."""
    try:
        clock.settled(log.table)
    except InputError as error:
        text = in_sorted_order(log.table.column(log.header.names.index(clock.name)))
        if filed.backward(text.codes.astype(float)) > _BLOCKS:
            raise
        cause = f"{error} Or say that the rows stand in order."
        raise AmbiguityError(cause, _AS_FILED) from None


def _by_opportunity(log: Log) -> Order | None:
    """In a sorted table with no times, the file's own counts are all that is left of the order."""
    columns = [at for model in log.header.kc_models.values() for at in model.opportunities]
    if not columns:
        return None
    values = numbers(log.table.column(columns[0]))
    learner, number = _by_kc(log), np.unique(values, return_inverse=True)[1]
    known = ~np.isnan(values)
    if count_earlier(learner[known], number[known]).any():
        return None
    if not _Sequence(learner, np.arange(len(values)), _FILE).backward(values):
        return None
    return Order(ranks(values), f'by "{log.header.names[columns[0]]}"')


def _unknown_counter(log: Log) -> Doubt | None:
    """A column of an unknown name that may number the answers, and contradicts the file."""
    columns = read_time_columns(log, number_columns(log))
    if not columns:
        return None
    learner = _by_kc(log)
    by_student, by_kc = (
        _Sequence(group, np.arange(len(learner)), _FILE) for group in (log.student.codes, learner)
    )
    for column in columns:
        values = column.likeliest
        if not may_count(column, falls=by_student.backward(values) > 1 - _FEW):
            continue
        distinct, number = np.unique(values, return_inverse=True)
        # Durations and scores repeat by chance. A counter of each KC's answers does not.
        if group_numbers(learner, number).max() < 0.99 * len(values) - 1:
            continue
        if (by_student if 2 * len(distinct) > len(values) else by_kc).backward(values):
            return _rival(log, column.name, ranks(values))
    return None


def _finest(clocks: list[Clock], filed: _Sequence) -> list[Clock]:
    """Those that tell most rows apart, the sure ones first."""
    moves = [np.count_nonzero(filed.steps(clock.readings[0])) for clock in clocks]
    fine = [clock for clock, n in zip(clocks, moves, strict=True) if 2 * n > max(moves)]
    return sorted(fine, key=lambda clock: not clock.sure)


def _by_row(log: Log, row: Floats, numbered: _Sequence, filed: _Sequence) -> Order:
    """With no times, only the file can say how the parts of a Row that restarts follow."""
    number = np.unique(row, return_inverse=True)[1]
    order = Order(numbered.rank, numbered.basis, row if number.max() + 1 < len(row) else None)
    if not _is_reused(log, number) or not filed.backward(row):
        return order
    if filed.backward(row) > _BLOCKS:
        return _break_ties(log, order, row, "Row", trusted=False)
    return replace(order, doubt=_restart(log, "Row", filed))


def _by_clock(log: Log, clock: Clock, sequences: list[_Sequence]) -> Order:
    """The clock contradicts the order of the rows."""
    table, filed, named = log.table, sequences[-1], "order" in log.header.mapped
    values = clock.settled(table)
    blank = np.isnan(values) & ~among(log.student, table.blanks)
    if blank.any():
        fullest = min(clock.columns, key=lambda column: column.blank.sum())
        raise AmbiguityError(
            f'{table.place(int(np.argmax(blank)))}: "{fullest.name}" is blank on '
            f"{blank.sum():,} of {len(blank):,} rows, and the rows are not in order, so their "
            "place is unknown. Fill them in, or leave them out.",
            {"where": tuple(fullest.without_blanks)},
        )
    closest = min(sequences, key=lambda sequence: sequence.backward(values))
    backward = closest.backward(values)
    order = Order(closest.sorted_by(values), f'by "{clock.name}"', values, clock.dated)
    if not clock.dated and backward < _BLOCKS and _restarts(log, values):
        doubt = _restart(log, clock.name, filed)
        return replace(order, doubt=doubt) if named else Order(filed.rank, _FILE)
    if clock.dated and not named and backward < _BLOCKS and _lacks_afternoons(values, closest):
        cause = f'"{clock.name}" in {table.name} seems to be a 12-hour clock without AM and PM.'
        doubt = Doubt(order.rank, f"{cause} Say whether the rows stand in order.", _AS_FILED)
        return Order(closest.rank, closest.basis, values, clock.dated, doubt)
    if not clock.sure:
        doubt = _rival(log, clock.name, order.rank)
        return Order(closest.rank, closest.basis, values, clock.dated, doubt)
    return _break_ties(log, order, values, clock.name, trusted=backward < _BLOCKS)


def _lacks_afternoons(seconds: Floats, sequence: _Sequence) -> bool:
    """Whether the hours run from 1 to 12, and never go back by more than half a day."""
    hours = seconds[~np.isnan(seconds)] % DAY // 3600
    return hours.min() == 1 and hours.max() <= 12 and sequence.steps(seconds).min() > -DAY / 2


def _rival(log: Log, name: str, rank: Ints) -> Doubt:
    cause = (
        f'{log.table.name} is not in the order of "{name}". Say whether that column gives the '
        "order of the answers; if the file does, set the file order to all."
    )
    return Doubt(rank, cause, {"columns": {"order": name}})


def _restarts(log: Log, values: Floats) -> bool:
    """Whether a counter comes back to a number that the student had for another answer."""
    number = group_numbers(log.student.codes, np.unique(values, return_inverse=True)[1])
    stretches = changes(number[stable_order(log.student.codes)]).sum()
    return stretches > number.max() + 1 and _is_reused(log, number)


def _is_reused(log: Log, number: Ints) -> bool:
    """Whether different answers share a number."""
    return group_numbers(number, _answer(log)).max() > number.max()


def _answer(log: Log) -> Ints:
    return group_numbers(log.student.codes, log.correct + 1, *(p.codes for p in log.item_parts))


def _restart(log: Log, name: str, filed: _Sequence) -> Doubt:
    cause = (
        f'"{name}" starts again within {log.table.name}, as in joined files, so it does not give '
        "the order of the answers. Put the parts in order, the earliest first."
    )
    return Doubt(filed.rank, cause, _AS_FILED)


def _break_ties(log: Log, order: Order, values: Floats, name: str, trusted: bool) -> Order:
    """Equal times follow the rows if those are `trusted`, and no finer column says otherwise."""
    sequence = _Sequence(log.student.codes, order.rank, order.basis)
    tied: Mask = sequence.steps(values) == 0
    if tied.any():
        # Rows that may well be one answer need no order.
        tied &= sequence.steps(np.where(np.isnan(values), np.nan, _answer(log))) != 0
    if tied.sum() <= _FEW * len(values) or log.options.file_order:
        return order
    if not (trusted and log.header.holds_steps) and (finer := _refine(log, order, values, name)):
        return finer
    if trusted:
        return replace(order, basis=f"{order.basis}, with {tied.sum():,} ties as the rows stand")
    return _with_open_ties(log.table.name, name, order, values)


def _refine(log: Log, order: Order, values: Floats, name: str) -> Order | None:
    """Look for a column that tells the ties apart. It may count each KC's answers separately."""
    learner = _by_kc(log)
    counters = [log.header.names[at] for at in log.header.like(usual.COUNTER)]
    for other in read_time_columns(log, number_columns(log)):
        finer = _Sequence(learner, ranks(values, other.likeliest, order.rank), name)
        steps, moves = finer.steps(other.likeliest), finer.steps(values)
        if len(steps) != len(moves) or (steps[moves == 0] > 0).sum() <= 0.5 * (moves == 0).sum():
            continue
        counts = (moves > 0).sum() >= _CONVINCING_STEPS and (steps[moves > 0] > 0).all()
        if counts and "order" in log.header.mapped:
            cause = (
                f'"{name}" does not settle the order in {log.table.name}: many rows of a student '
                f'tie, and "{other.name}" tells them apart.'
            )
            return replace(
                order, doubt=Doubt(finer.rank, cause, {"columns": {"order": other.name}})
            )
        if counts or other.name in counters:
            return replace(order, rank=finer.rank, basis=f'{order.basis} and "{other.name}"')
    return None


def _by_kc(log: Log) -> Ints:
    return group_numbers(
        log.student.codes, *(kc.codes for kc in log.table.read(log.kc_columns[:1]))
    )


def _with_open_ties(table: str, name: str, order: Order, values: Floats) -> Order:
    cause = (
        f'"{name}" does not settle the order in {table}: many rows of a student tie, and the file '
        "is not in order. Name a finer order column if there is one, or let ties follow the file."
    )
    return replace(order, doubt=Doubt(ranks(values, -order.rank), cause, {"file_order": "ties"}))
