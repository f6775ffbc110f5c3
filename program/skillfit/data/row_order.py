"""The order in which a table's steps were done, for counting opportunities and first attempts."""

import numpy as np

from skillfit.arrays import Floats, Ints
from skillfit.read.cells import numbers
from skillfit.read.header import STEP_TIMES, Header
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table
from skillfit.read.times import read_times

# DataShop dates a step by its first correct transaction, or else by its last.
_STEP_TIMES = [STEP_TIMES[at] for at in (2, 3, 1, 0)]


def rank_rows(table: Table, header: Header, options: ReadOptions) -> Ints:
    """By the order column if one is named, else by Row, else by time, else as the rows stand."""
    return np.argsort(np.argsort(_order_key(table, header, options), kind="stable"))


def _order_key(table: Table, header: Header, options: ReadOptions) -> Floats:
    def times(at: int) -> Floats:
        return read_times(table, header.names[at], table.read([at])[at], options.date_order).seconds

    if (at := header.mapped.get("order")) is not None:
        key = times(at)
        table.refuse(np.isnan(key), f'"{header.names[at]}" is blank; fill it in.')
        return key
    at = header.find("Row")
    key = numbers(table.read([at or 0])[at or 0])
    if at is not None and not np.isnan(key).any():
        return key
    key = np.full(len(key), np.nan)
    for at in map(header.find, _STEP_TIMES):
        if at is not None and np.isnan(key).any():
            key = np.where(np.isnan(key), times(at), key)
    return np.zeros(len(key)) if np.isnan(key).any() else key
