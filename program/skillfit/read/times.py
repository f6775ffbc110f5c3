"""Reading times, as DataShop writes them and as spreadsheets respell them."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Floats, Ints
from skillfit.errors import InputError
from skillfit.read.cells import (
    MISSING,
    among,
    apply,
    categorical,
    numbers,
    to_text,
)
from skillfit.read.options import DATE_ORDERS
from skillfit.read.table import Table

_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH = date(1899, 12, 30).toordinal()
_DATE_AND_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:[,T\s]+(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]\.?m\.?)?)"
    r"\s*(?P<zone>Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?)?$"
)


@dataclass(frozen=True, eq=False)
class Times:
    """Seconds since 1970, NaN where blank.

    `certain` is False where day and month could be swapped, but that would not change the order.
    """

    seconds: Floats
    date_order: str | None = None
    certain: bool = True


def read_times(table: Table, name: str, column: pd.Categorical, date_order: str | None) -> Times:
    blank = among(column, MISSING)
    values = numbers(column)
    if not np.isnan(values[~blank]).any():
        return Times(_from_numbers(values))
    fields = pc.extract_regex(to_text(column.categories), _DATE_AND_CLOCK)
    dates, clocks, zones = (categorical(field) for field in fields.flatten())
    within_day = apply(clocks, _clock_seconds, float) - apply(zones, _zone_seconds, float)
    absent = column.categories.isin(MISSING)
    readings = {
        order: np.where(absent, 0, apply(dates, _DayReader(order), float) * _DAY + within_day)
        for order in ([date_order] if date_order else DATE_ORDERS)
    }
    orders = sorted(readings, key=lambda order: np.isnan(readings[order]).sum())
    best, other = readings[orders[0]], readings[orders[-1]]
    table.refuse(
        np.isnan(best)[column.codes],
        f'"{name}" is no date that fits the other rows; write it as 2024-12-31 23:59:59.',
    )
    certain = bool(np.isnan(other).any() or (best == other).all())
    if not certain and (np.diff(other[np.argsort(best)]) < 0).any():
        row = int(np.argmax((best != other)[column.codes]))
        raise InputError(
            f'{table.place(row)}: the date "{column[row]}" can be read month first or day '
            "first, and that changes the order of the rows; give --date-order mdy or dmy."
        )
    return Times(np.where(blank, np.nan, best[column.codes]), orders[0], certain)


def _from_numbers(numbers: Floats) -> Floats:
    """Excel's serial days (1954 to 2118), or Unix time in seconds or milliseconds."""
    known = numbers[~np.isnan(numbers)]
    if ((known > 20_000) & (known < 80_000)).all():
        return np.round((numbers + _EXCEL_EPOCH - _EPOCH) * _DAY, 3)
    return numbers / 1000 if (known > 1e11).all() else numbers


@dataclass(frozen=True, eq=False)
class _DayReader:
    """Days since 1970 for a date in one order, or NaN if it cannot be read in that order."""

    order: str

    def __call__(self, text: str) -> float:
        from dateutil import parser

        numbers = text.replace("/", " ").replace("-", " ").replace(".", " ").split()
        ordered = all(part.isdigit() for part in numbers) and len(numbers) == 3
        ordered = ordered and len(numbers[0]) <= 2
        day_first = ordered and (self.order == "dmy" or "." in text)
        try:
            # Two different defaults give two different days if the text lacks a part.
            one, two = (
                parser.parse(
                    text, default=datetime(year, month, month), dayfirst=day_first, ignoretz=True
                )
                for year, month in ((2000, 1), (2004, 3))
            )
        except (ValueError, OverflowError):
            return np.nan
        # dateutil swaps day and month by itself where that makes a date.
        swapped = ordered and int(numbers[0]) != (one.day if day_first else one.month)
        return np.nan if one != two or swapped else one.toordinal() - _EPOCH


def _clock_seconds(text: str) -> float:
    digits = text.lower().rstrip("apm. \u202f")
    hours, minutes, seconds = [*(digits.replace(",", ".") or "0").split(":"), "0", "0"][:3]
    hour = int(hours) if digits == text else int(hours) % 12 + 12 * ("p" in text.lower())
    valid = hour <= 24 and int(minutes) < 60 and float(seconds) < 61
    return hour * 3600 + int(minutes) * 60 + float(seconds) if valid else np.nan


def _zone_seconds(text: str) -> int:
    digits = text[1:].replace(":", "")
    if not digits.isdigit():
        return 0
    return (-1 if text[0] == "-" else 1) * (int(digits[:2]) * 3600 + int(digits[2:] or 0) * 60)


def as_timestamps(seconds: Floats | Ints) -> pa.Array:
    """To the second, and null for NaN. As text they have DataShop's spelling."""
    known = np.abs(seconds) < 2e11
    whole = np.floor(np.where(known, seconds, 0)).astype(np.int64)
    return pa.array(whole, pa.timestamp("s"), mask=~known)
