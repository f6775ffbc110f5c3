"""Choosing rows by their cells, as --where does."""

import numpy as np
import pandas as pd

from skillfit.arrays import Mask
from skillfit.errors import InputError
from skillfit.read.cells import MISSING, among, apply, concatenate, encoded, numbers, to_text
from skillfit.read.header import listing
from skillfit.read.table import SelectedRows, Table


def select_rows(table: Table, where: tuple[str, ...]) -> Table:
    """Rows that have any one of the values given for a column with =, and none given with !=."""
    if not where:
        return table
    header = table.meanings({})
    conditions: dict[tuple[int, bool], list[str]] = {}
    for condition in where:
        name, _, value = condition.partition("=")
        key = header.named(name.removesuffix("!")), not name.endswith("!")
        conditions.setdefault(key, []).append(value)
    columns = table.read([at for at, _ in conditions])
    keep = np.ones(len(columns[0]), bool)
    for ((at, wanted), values), column in zip(conditions.items(), columns, strict=True):
        matches = [_equals(column, value) for value in values]
        if wanted and not all(map(np.any, matches)):
            raise InputError(
                f'{table.name} has no row whose "{table.header[at]}" is the value given with '
                "--where; check its spelling."
            )
        keep &= np.any(matches, axis=0) == wanted
    if not keep.any():
        raise InputError(f"{table.name} has no row that meets all the conditions of --where.")
    names = listing(dict.fromkeys(table.header[at] for at, _ in conditions))
    note = f"{(~keep).sum():,} of {len(keep):,} rows were left out by their value of {names}."
    return SelectedRows(table, keep, note)


def _equals(column: pd.Categorical, value: str) -> Mask:
    """The value as it is spelt; if no cell is, then in any letter case or as a number."""
    wanted = concatenate([encoded(to_text([value]))])
    if not wanted[0]:
        return among(column, MISSING)
    if wanted[0] in column.categories:
        return among(column, [wanted[0]])
    folded = apply(column, lambda cell: cell.casefold() == wanted[0].casefold(), bool)
    return folded | (numbers(column) == numbers(wanted)[0])
