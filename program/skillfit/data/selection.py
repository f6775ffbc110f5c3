"""Choosing rows by their cells, as --where does."""

import re

import numpy as np
import pandas as pd

from skillfit.arrays import Mask
from skillfit.errors import InputError
from skillfit.read.cells import MISSING, among, apply, concatenate, encoded, numbers, to_text
from skillfit.read.header import listing, loosely
from skillfit.read.table import SelectedRows, Table


def select_rows(table: Table, where: tuple[str, ...]) -> Table:
    """Rows that have any one of the values given for a column with =, and none given with !=."""
    if not where:
        return table
    header = table.meanings({})
    conditions: dict[tuple[int, bool], list[str]] = {}
    for condition in where:
        name, value = re.split("==?", condition, maxsplit=1)
        if name.endswith(("<", ">", "~")):
            raise InputError("--where cannot compare; give COLUMN=VALUE or COLUMN!=VALUE.")
        key = header.named(name.removesuffix("!")), not name.endswith("!")
        conditions.setdefault(key, []).append(value)
    columns = table.read([at for at, _ in conditions])
    keep = np.ones(len(columns[0]), bool)
    for ((at, wanted), values), column in zip(conditions.items(), columns, strict=True):
        matches = [_equals(column, value) for value in values]
        absent = [value for value, rows in zip(values, matches, strict=True) if not rows.any()]
        if any(wanted or _may_be_misspelt(column, value) for value in absent):
            raise InputError(
                f'{table.name} has no row whose "{table.header[at]}" is the value given with '
                "--where; check its spelling, and give each value whole, with a --where of its own."
            )
        keep &= np.any(matches, axis=0) == wanted
    if not keep.any():
        raise InputError(f"{table.name} has no row that meets all the conditions of --where.")
    names = listing(dict.fromkeys(table.header[at] for at, _ in conditions))
    note = f"{(~keep).sum():,} of {len(keep):,} rows were left out by their value of {names}."
    return SelectedRows(table, keep, note)


def _may_be_misspelt(column: pd.Categorical, value: str) -> bool:
    """A value to leave out may well be absent, unless it is a list, a pattern or nearly a cell."""
    if re.search("[*,|]", value) or (value in ("0", "1") and _equals(column, "true").any()):
        return True
    return value != "" and loosely(value) in map(loosely, column.categories)


def _equals(column: pd.Categorical, value: str) -> Mask:
    """The value as it is spelt; if no cell is, then in any letter case or as a number."""
    wanted = concatenate([encoded(to_text([value]))])
    if not wanted[0]:
        return among(column, MISSING)
    if wanted[0] in column.categories:
        return among(column, [wanted[0]])
    if quoted := re.fullmatch(r"(['\"])(.*)\1", wanted[0]):
        return _equals(column, quoted[2])
    folded = apply(column, lambda cell: cell.casefold() == wanted[0].casefold(), bool)
    return folded | (numbers(column) == numbers(wanted)[0])
