"""The columns of a log that may say when each answer was given."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from skillfit.arrays import Floats, group_numbers
from skillfit.data.log import Log
from skillfit.read import usual_names as usual
from skillfit.read.cells import to_text
from skillfit.read.header import STEP_TIMES, loosely
from skillfit.read.table import Table
from skillfit.read.times import DAY, FIRST_DATE, TimeColumn, time_of_day

_TIME_WORD = re.compile(r"time|date|stamp|when|epoch|unix|(\b|_)(ts|at)$")
_OTHER_EVENT = re.compile(
    r"due|birth|dob|enrol|deadline|expir|export|publish|releas|regist|remain|left"
    r"|(item|question|user|account).?creat"
)
_UPKEEP = re.compile(r"updat|modif|import|insert|load|sync", re.IGNORECASE)
_DURATION = re.compile(r"dur|elaps|spent|taken|laten|length|(response|reaction).?time|^rt$", re.I)
_COUNT_WORD = re.compile(
    r"n|t|time|pos|position|opp.*|nr|.*thisn"
    r"|(step|answer|trial|event|seq|attempt|interaction|action)(n|no|nr|num.*|index|idx)?"
)
_WITHIN_PERIODS = ("trial", "trial number", "order", "seq", "position", "turn")
_SAVED_ROWS = {loosely(name) for name in usual.ROW_NUMBER} - {"id"}
# The year 2096, in seconds since 1970.
_LAST_DATE = 4e9


@dataclass(frozen=True, eq=False)
class Clock:
    """A time or a counter. Blanks in the first of `columns` are filled from the next.

    `dated` clocks count seconds. A `sure` one is known to follow the student's work.
    """

    columns: list[TimeColumn]
    dated: bool
    sure: bool = True

    @property
    def name(self) -> str:
        return self.columns[0].name

    @property
    def readings(self) -> list[Floats]:
        """One for each order of day and month that fits."""
        first, *others = self.columns
        rest = [column.likeliest for column in others]
        return [_filled([reading, *rest]) for reading in first.readings.values()]

    @property
    def is_legible(self) -> bool:
        return not any(column.illegible.any() for column in self.columns)

    def settled(self, table: Table) -> Floats:
        return _filled([column.settled(table).seconds for column in self.columns])


def _filled(columns: list[Floats]) -> Floats:
    values = columns[0]
    for other in columns[1:]:
        values = np.where(np.isnan(values), other, values)
    return values


def find_clocks(log: Log, thorough: bool) -> tuple[Floats | None, list[Clock]]:
    """The numbers in Row if all rows have one, and the log's clocks.

    Those are the named order column, or DataShop's times, or what looks like a time or counter.
    Unless `thorough`, DataShop's times are only the two that a whole export needs.
    """
    start, first, correct, end = map(log.header.find, STEP_TIMES)
    # DataShop dates a step by its first correct transaction, or else by its last.
    own = [at for at in (correct, end, first, start) if at is not None]
    own = [] if "order" in log.header.mapped else own[: None if thorough else 2]
    numbered = [at for at in [log.header.find("Row")] if at is not None]
    times = read_time_columns(log, own + numbered)
    row = times.pop().likeliest if numbered else None
    row = None if row is None or np.isnan(row).any() else row
    if not own:
        return row, _clocks_of_log(log)
    # Other tools number their rows by the first transaction.
    others = [] if row is None else [Clock([time], True) for time in times[1:]]
    return row, [Clock(times, True), *others]


def _clocks_of_log(log: Log) -> list[Clock]:
    header, named = log.header, log.header.mapped.get("order")
    kinds = {at: _kind(header.names[at], log.table.head[at]) for at in log.other_columns}
    dates, hours = ([at for at in kinds if kinds[at] == kind] for kind in ("date", "hour"))
    dates = [at for at in dates if at == named or not _UPKEEP.search(header.names[at])] or dates
    hours = (
        [named] if named in hours else [h for h in hours if not _DURATION.search(header.names[h])]
    )
    if hours and dates and named in (None, hours[0], dates[0]):
        day, hour = read_time_columns(log, [dates[0], hours[0]])
        if day.is_number and np.nanmax(day.likeliest) < 3e7:
            digits = to_text(day.likeliest).to_pandas()
            days = pd.to_datetime(digits, format="%Y%m%d", errors="coerce")
            day.readings = {None: (days - pd.Timestamp(0)).dt.total_seconds().to_numpy()}
        if not np.nansum(day.likeliest % DAY) and (seconds := time_of_day(hour)) is not None:
            day.readings = {order: days + seconds for order, days in day.readings.items()}
            day.blank = day.blank | hour.blank
            day.without_blanks += hour.without_blanks
            return [Clock([day], True)]
    if (named is not None or not dates) and (clock := _within_periods(log, kinds)):
        return [clock]
    if named is not None:
        (column,) = read_time_columns(log, [named])
        # Whole numbers of five digits are Excel's days only under a name that says so.
        counts = column.is_number and not np.nansum(column.likeliest % DAY)
        return [Clock([column], _is_dated(column) and (not counts or named in dates))]
    times, counters = header.like(usual.TIME), header.like(usual.COUNTER)
    dates.sort(key=lambda at: times.index(at) if at in times else len(times))
    counters += [at for at in header.like(["timestamp", "ts"]) if at not in dates]
    numbered = [at for at in counters + header.like(usual.PERIOD) if kinds.get(at) == "number"]
    wanted = dates or numbered
    return [
        Clock(
            [column],
            _is_dated(column) and bool(dates),
            at in times + counters or _is_precise(log.table.head[at]),
        )
        for at, column in zip(wanted, read_time_columns(log, wanted), strict=True)
    ]


def _within_periods(log: Log, kinds: dict[int, str | None]) -> Clock | None:
    """A counter that starts again in each period, as trials do in each session."""
    firsts = [log.header.like(names)[:1] for names in (usual.PERIOD, _WITHIN_PERIODS)]
    columns = [at for first in firsts for at in first if kinds.get(at) == "number"]
    named = log.header.mapped.get("order")
    if len(columns) < 2 or named not in (None, *columns):
        return None
    period, counter = (column.codes for column in log.table.read(columns))
    turn = group_numbers(log.student.codes, counter)
    if group_numbers(turn, period).max() == turn.max():
        return None
    coarse, fine = read_time_columns(log, columns)
    span = np.nanmax(fine.likeliest) - np.nanmin(fine.likeliest) + 1
    fine.readings = {None: coarse.likeliest * span + fine.likeliest}
    return Clock([fine], False, sure=named is not None)


def may_count(column: TimeColumn, falls: bool) -> bool:
    """Whether a column of an unknown name looks like Unix time, or like numbers of answers.

    Under any name, one that `falls` from each of a student's rows to the next does.
    """
    values = np.unique(column.likeliest)
    if loosely(column.name) in _SAVED_ROWS or np.isnan(values).any():
        return False
    if falls:
        return True
    mostly_distinct = 2 * len(values) > len(column.likeliest)
    # Five-digit numbers were taken for Excel's days.
    unit = DAY if not (values % DAY).any() else 1
    dense = not (values % 1).any() and 2 * unit * len(values) > values[-1] - values[0]
    if dense:
        return mostly_distinct or bool(_COUNT_WORD.fullmatch(loosely(column.name)))
    return mostly_distinct and _is_dated(column) and unit == 1 and "id" not in column.name.lower()


def number_columns(log: Log) -> list[int]:
    """The columns with no role that hold numbers or dates."""
    kinds = {at: _kind(log.header.names[at], log.table.head[at]) for at in log.other_columns}
    return [at for at in kinds if kinds[at] in ("number", "date")]


def read_time_columns(log: Log, columns: list[int]) -> list[TimeColumn]:
    cells = log.table.text(columns)
    return [
        TimeColumn(log.header.names[at], cells.pop(0), log.options.date_order) for at in columns
    ]


def _kind(name: str, head: pd.Categorical) -> str | None:
    """Whether a column's first values are dates, hours of the day, or other numbers."""
    column = TimeColumn(name, pa.chunked_array([to_text(head.categories[:50])]), None)
    if _OTHER_EVENT.search(name.lower()):
        return None
    if np.isnan(column.likeliest).mean() > 0.5:
        # A time in a form that cannot be parsed must not pass for something else.
        spelt = np.mean(head.categories[:50].str.count(r"\d") >= 8) > 0.5
        return "date" if spelt and _TIME_WORD.search(name.lower()) else None
    if column.is_number:
        # Also 20241231 and 20241231235959, which go up with the time.
        large = np.nanmin(column.likeliest, initial=np.inf) > 1.9e7 and not column.blank.all()
        return "date" if large and _TIME_WORD.search(name.lower()) else "number"
    if time_of_day(column) is not None:
        return "hour"
    return "date" if _is_dated(column) else None


def _is_dated(column: TimeColumn) -> bool:
    seconds = column.likeliest[~np.isnan(column.likeliest)]
    return bool(len(seconds) and FIRST_DATE < np.median(seconds) < _LAST_DATE)


def _is_precise(head: pd.Categorical) -> bool:
    return 2 * len(head.categories) > len(head)
