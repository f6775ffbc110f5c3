"""A table with a row for each answer, as the source of a response matrix."""

import re
from dataclasses import replace

import numpy as np

from skillfit.arrays import count_earlier, group_numbers
from skillfit.data.loading import build_steps
from skillfit.data.log import missing_columns
from skillfit.data.steps import Steps
from skillfit.read import usual_names as usual
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import numbers, relabel
from skillfit.read.options import ReadOptions
from skillfit.read.table import Table

_MOST_OCCASIONS = 12
_EARLY = re.compile(r"pre|base|before|first|fall|autumn", re.IGNORECASE)


def read_long(table: Table, options: ReadOptions) -> Steps | None:
    """None if the table is a wide matrix."""
    header, columns = table.meanings(options.columns), dict(options.columns)
    melted = header.like(["variable", "name"])
    if melted and header.like(["value"]) and header.outcome_column() is None:
        # As pandas' melt and tidyr's pivot_longer name their columns.
        columns = {"item": header.names[melted[0]], "outcome": "value"} | columns
        header = table.meanings(columns)
    is_export = header.holds_steps or header.holds_transactions
    has_both = header.item_columns() and header.outcome_column() is not None
    if not (is_export or has_both or columns.keys() & {"item", "outcome"}):
        return None
    if header.student_column() is None and header.like(["id"]):
        columns["student"] = header.names[header.like(["id"])[0]]
        header = table.meanings(columns)
    if not header.holds_transactions and not (has_both and header.student_column() is not None):
        raise missing_columns(table, header, options, ("student", "item", "outcome"))
    # Only first attempts count here. As in a wide matrix, every code must be known.
    options = replace(options, columns=columns, attempts="all")
    steps = build_steps(table, options, [], strict=not is_export)
    if is_export or (occasion := _occasion(steps)) is None:
        return steps
    return build_steps(table, replace(options, columns=columns | {"order": occasion}), [])


def _occasion(steps: Steps) -> str | None:
    """The numbers of the attempts, if the order so far would take later ones for the first.

    Another column that tells repeated answers apart, such as a pretest from a posttest, is refused.
    """
    assert steps.item is not None
    cell = group_numbers(steps.student.codes, steps.item)
    if cell.max() + 1 == len(cell) or steps.is_timed or steps.options.file_order:
        return None
    order = np.argsort(steps.rank)
    later = np.empty(len(cell), bool)
    later[order] = count_earlier(cell[order]) > 0
    repeated = np.bincount(cell)[cell] > 1
    for at in steps.other_columns:
        name = steps.header.names[at]
        if (
            len(steps.table.head[at].categories) > _MOST_OCCASIONS
            or steps.header.names.count(name) > 1
        ):
            continue
        column = steps.column(name)
        levels = column.categories.tolist()
        apart = count_earlier(cell[repeated], column.codes[repeated]) == 0
        if len(levels) > _MOST_OCCASIONS or apart.mean() < 0.95:
            continue
        value = numbers(relabel(column, lambda level: re.sub(r"^[^\d-]+", "", level)))
        early = [level for level in levels if _EARLY.match(level)]
        unordered = not early and np.isnan(value).any()
        if early or unordered:
            value = 1.0 - column.isin(early or [column[order[0]]])
        lowest = np.full(cell.max() + 1, np.inf)
        np.minimum.at(lowest, cell, value)
        if not unordered and (value == lowest[cell])[~later].all():
            continue
        if at in steps.header.like(usual.ATTEMPT):
            return name
        raise AmbiguityError(
            f'{steps.table.name} has {later.sum():,} repeated answers, which "{name}" tells apart. '
            "Choose the occasion whose answers count.",
            {"where": (f"{name}={column[int(np.argmin(value))]}",)},
        )
    return None
