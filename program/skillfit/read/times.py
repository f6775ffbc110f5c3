"""Reading times, as DataShop and other programs write them and as spreadsheets respell them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from skillfit.arrays import Floats, Ints, Mask
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import MISSING, apply, categorical, counting_numbers, numbers, relabel
from skillfit.read.options import DATE_ORDERS
from skillfit.read.table import Table

DAY = 86_400
# Seconds since 1970 are taken for a date from the year 1990 on.
FIRST_DATE = 6.3e8
# Among such dates, 0 and the first day of 1970, 1900 or 1753 stand for a time that was never set.
_EARLIEST_UNSET = -7e9
_EPOCH, _NO_DATE = datetime(1970, 1, 1), datetime(1, 1, 1)
_EXCEL_EPOCH = (datetime(1899, 12, 30) - _EPOCH).days
# Without its minutes and seconds, a column has few distinct times left for dateutil to parse.
_MINUTES = (
    r"^(?P<hour>.*?\d):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-6]\d(?:[.,]\d+)?))?(?P<rest>.*)$"
)
# Forms that dateutil does not know: of file names, Oracle, Apache, SAS, Finnish and Chinese.
_RESPELLINGS = (
    (r"^\[(.*)\]$", r"\1"),
    (r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3 "),
    (r"^(\d{8})_(\d{6})$", r"\1T\2"),
    (r"^(.{6,}\d)[ T_-](\d\d?)[.h-](\d\d)[.-](\d\d(?:\.\d+)?(?: ?[AP]M)?)$", r"\1 \2:\3:\4"),
    (r"(\d{4}|\pL{3}\d\d):(\d\d:)", r"\1 \2"),
    (r"([ T]\d\d?:\d\d:\d\d):(\d{3})", r"\1.\2"),
    (r"^(\d{4})\pL(\d\d?)\pL(\d\d?)\pL ", r"\1-\2-\3 "),
)
_PLACE = re.compile(r"\[?([A-Z][A-Za-z]+(?:/[A-Z][\w-]+)+)\]?$")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.-])(\d\d?)([/. -])\s*\d\d?\2\s*\d{2,4}(?![\d:])")
# JavaScript writes "GMT-0400 (Eastern Daylight Time)", whose sign dateutil would turn round.
_ZONE_REMARK = re.compile(r"(GMT|UTC)(?=[-+]\d)|\s*\([^()]*\)$|(?<=[-+]\d{4}) [A-Z]+$|\[UTC\]$")
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"AEST": 10, "AEDT": 11},
}


@dataclass(frozen=True, eq=False)
class Times:
    """Seconds since 1970, NaN where blank.

    `certain` is False where day and month could be swapped, but that would not change the order.
    """

    seconds: Floats
    date_order: str | None = None
    certain: bool = True


class TimeColumn:
    """`readings` has the seconds for each date order that fits best, NaN where there are none.

    `without_blanks` are the conditions of --where that leave out the rows with no time.
    """

    def __init__(self, name: str, cells: pa.ChunkedArray, date_order: str | None) -> None:
        cells = pc.utf8_trim_whitespace(cells)
        self.name, self.blank = name, np.asarray(pc.is_in(cells, pa.array(list(MISSING))))
        cells = pc.if_else(self.blank, None, cells) if self.blank.any() else cells
        some = counting_numbers(cells[int(np.argmin(np.r_[self.blank, False])) :][:200].drop_null())
        self.is_number = 2 * np.isnan(some).sum() <= len(some)
        self.readings: dict[str | None, Floats] = (
            {None: _from_numbers(counting_numbers(cells))}
            if self.is_number
            else _parse(cells, date_order)
        )
        unset = (self.likeliest < DAY) & (self.likeliest > _EARLIEST_UNSET)
        self.without_blanks = [f"{name}!="] * bool(self.blank.any())
        if unset.any() and 2 * (self.likeliest > FIRST_DATE).sum() > (~self.blank).sum():
            spellings = pc.unique(cells.filter(unset))[:5].to_pylist()
            self.without_blanks += [f"{name}!={cell}" for cell in spellings]
            self.blank = self.blank | unset
            self.readings = {o: np.where(unset, np.nan, t) for o, t in self.readings.items()}

    @property
    def likeliest(self) -> Floats:
        return next(iter(self.readings.values()))

    @property
    def illegible(self) -> Mask:
        """The cells that are neither blank nor a whole date."""
        dateless = np.abs(self.likeliest - _seconds(_NO_DATE)) < DAY
        return (np.isnan(self.likeliest) | dateless) & ~self.blank

    def settled(self, table: Table) -> Times:
        """Refuse cells that are no time, and dates whose order is open."""
        (order, best), *others = self.readings.items()
        table.refuse(
            self.illegible,
            f'"{self.name}" is no date that fits the other rows; write it as 2024-12-31 23:59:59.',
        )
        for _, other in others:
            if (np.diff(other[np.argsort(best)]) < 0).any():
                raise AmbiguityError(
                    f'{table.place(int(np.argmax((best != other) & ~self.blank)))}: "{self.name}" '
                    "can be read month first (mdy) or day first (dmy), and that changes the order "
                    f"of the rows. As {order} it spans less time.",
                    {"date_order": order},
                )
        return Times(best, order, not others)


def _from_numbers(values: Floats) -> Floats:
    """Excel's serial days (1954 to 2118), or Unix time in seconds or in thousandths of them."""
    known = values[values > 0]
    if len(known) and ((known > 20_000) & (known < 80_000)).all():
        return np.round((values + _EXCEL_EPOCH) * DAY, 3)
    # Joined logs may differ in their units, but a counter from 0 has only one.
    size = values if (least := known.min(initial=1e18)) > FIRST_DATE else least
    return values / 1000 ** sum(size > top for top in (1e11, 1e14, 1e17))


def _parse(cells: pa.ChunkedArray, date_order: str | None) -> dict[str | None, Floats]:
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            return {None: np.asarray(cells.cast(kind).cast(pa.int64()), float) / 1e6}
        except pa.ArrowInvalid:  # They are not all in ISO 8601's form.
            continue
    for form, usual in _RESPELLINGS:
        if pc.any(pc.match_substring_regex(cells[:1000], form)).as_py():
            cells = pc.replace_substring_regex(cells, form, usual)
    hour, minutes, seconds, rest = pc.extract_regex(cells, _MINUTES).flatten()
    hours = categorical(pc.coalesce(pc.binary_join_element_wise(hour, rest, ":00"), cells))
    hours = _with_century(hours)
    within = np.nan_to_num(60 * numbers(categorical(minutes)))
    within += np.nan_to_num(numbers(categorical(seconds)))
    orders = [date_order] if date_order else DATE_ORDERS
    found = {order: _parse_hours(hours, order) + within for order in orders}
    # The likelier order fails on fewer rows, or else spans less time.
    fit = {o: (np.isnan(t).sum(), np.ptp(np.nan_to_num(t, nan=t[0]))) for o, t in found.items()}
    best, *others = sorted(found, key=fit.__getitem__)
    rivals = [
        o for o in others if fit[o][0] == fit[best][0] and (abs(found[o] - found[best]) > 0).any()
    ]
    return {order: found[order] for order in (best, *rivals)}


def _with_century(hours: pd.Categorical) -> pd.Categorical:
    """In 24-12-31, the year comes first if that is no month and only the last number varies."""
    ends = hours.categories.str.extract(r"^(\d\d)[-/.]\d\d[-/.](\d\d)\b").astype(float)
    if ends[0].min() > 12 and np.ptp(ends[0].dropna()) <= 1 < np.ptp(ends[1].dropna()):
        return relabel(hours, lambda text: text and "20" + text)
    return hours


def _parse_hours(hours: pd.Categorical, order: str) -> Floats:
    """A zone of unknown offset does no harm as long as it is the only one."""
    zones: dict[str | None, int | None] = {}

    def offset_of(name: str | None, offset: int | None) -> int:
        if offset is None and (name is None or name in _ZONE_HOURS):
            offset = 3600 * _ZONE_HOURS.get(name or "", 0)
        zones[name] = offset
        return offset or 0

    def parse(text: str) -> float:
        ordered = _DAY_AND_MONTH.search(text)
        day_first = bool(ordered and (order == "dmy" or ordered[2] == "."))
        try:
            place, text = _PLACE.search(text), _ZONE_REMARK.sub(" ", _PLACE.sub("", text))
            time = parser.parse(text, default=_NO_DATE, dayfirst=day_first, tzinfos=offset_of)
            if place and not time.utcoffset():
                time = time.replace(tzinfo=ZoneInfo(place[1]))
            offset = time.utcoffset() or timedelta()
        except (ValueError, ArithmeticError, KeyError, OSError):
            return np.nan
        # dateutil swaps day and month by itself where that makes a date.
        swapped = ordered and int(ordered[1]) != (time.day if day_first else time.month)
        partial = time.year == 1 and (":" not in text or time.date() != _NO_DATE.date())
        mixed = None in zones.values() and len(zones) > 1
        return np.nan if swapped or partial or mixed else _seconds(time) - offset.total_seconds()

    return apply(hours, parse, float)


def _seconds(time: datetime) -> float:
    return (time.replace(tzinfo=None) - _EPOCH).total_seconds()


def time_of_day(column: TimeColumn) -> Floats | None:
    """The seconds since midnight, if the column has clock times without dates."""
    seconds = column.likeliest - _seconds(_NO_DATE)
    return seconds if (np.abs(seconds[~column.blank]) < DAY).all() else None


def as_timestamps(seconds: Floats | Ints) -> pa.Array:
    """To the second, and null for NaN. As text they have DataShop's spelling."""
    known = np.abs(seconds) < 2e11
    whole = np.floor(np.where(known, seconds, 0)).astype(np.int64)
    return pa.array(whole, pa.timestamp("s"), mask=~known)
