"""Student x item response matrices, from a wide matrix, a long table or a DataShop export."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skillfit.arrays import Mask, changes, first_of_groups, stable_order
from skillfit.data.long_table import read_long
from skillfit.data.outcomes import UNSCORED
from skillfit.data.sparse_logs import LEAST_FILLED, well_answered, within_limits
from skillfit.data.steps import Steps
from skillfit.data.wide import Matrix, read_array, read_wide
from skillfit.errors import InputError
from skillfit.read.advice import advising_at_once
from skillfit.read.header import listing
from skillfit.read.options import ReadOptions
from skillfit.read.sources import open_table
from skillfit.read.table import Table

LEAST_ITEMS, LEAST_STUDENTS = 3, 3


@dataclass(frozen=True, eq=False)
class Responses:
    """`values` is students x items: 1 correct, 0 incorrect, NaN missing.

    Items that everyone answered alike, or nobody answered, and students with no answer are set
    aside: they are listed, and are not in `values`. For a long table or a DataShop export, `steps`
    holds its steps and `step_items` the name of each of `steps.items`.
    In a large or sparse log, `thin_items` and `thin_students` had too few answers to be kept.
    """

    name: str
    values: NDArray[np.float32]
    students: list[str]
    items: list[str]
    constant_items: list[str]
    empty_students: list[str]
    notes: tuple[str, ...] = ()
    checksum: str | None = None
    steps: Steps | None = None
    step_items: Sequence[str] = ()
    thin_items: Sequence[str] = ()
    thin_students: Sequence[str] = ()

    def without_thin_lines(self) -> "Responses":
        """Of a matrix with very few answers, the students and items that have most of them."""
        seen = ~np.isnan(self.values)
        if seen.mean() >= LEAST_FILLED:
            return self
        scores = sparse.csr_array(np.where(seen, self.values + 1, 0).astype(np.int8))
        part = _well_answered(self.name, scores, self.students, self.items)
        return replace(
            self,
            values=part.values,
            students=part.students,
            items=part.items,
            constant_items=self.constant_items + part.constant_items,
            empty_students=self.empty_students + part.empty_students,
            thin_items=[*self.thin_items, *part.thin_items],
            thin_students=[*self.thin_students, *part.thin_students],
        )


def read_responses(source: Any, options: ReadOptions | None = None) -> Responses:
    """Read a path, a DataFrame, a 2-D array (NaN = missing) or the result of `read_steps`."""
    options = options or ReadOptions()
    if isinstance(source, Responses):
        return source
    if isinstance(source, Steps):
        return _first_attempts(source)
    is_frame = hasattr(source, "columns")
    if not is_frame and not isinstance(source, str | os.PathLike):
        return _set_aside("The array", read_array(source, options))
    return _read_table(open_table(source, options), options, source.index if is_frame else None)


def _read_table(table: Table, options: ReadOptions, index: Any) -> Responses:
    with advising_at_once(options, lambda more: _read_table(table, more, index)):
        if (steps := read_long(table, options)) is not None:
            return _first_attempts(steps)
        responses = _set_aside(table.name, read_wide(table, options, index))
    return replace(responses, notes=table.notes + responses.notes, checksum=table.checksum)


def _first_attempts(steps: Steps) -> Responses:
    """Each student's first attempt at each item. If that has no outcome, the cell is missing."""
    table, item = steps.table, steps.item
    steps.require_outcomes()
    if item is None:
        raise InputError(f"{table.name} has no item or step column; name it with --item-column.")
    students, examples = steps.student.categories.tolist(), first_of_groups(item)
    known = np.flatnonzero(steps.has_student)
    student = steps.student.codes
    order = known[stable_order(student[known], item[known], steps.rank[known])]
    first = order[changes(student[order], item[order])]
    items = _item_names([part[examples].tolist() for part in steps.item_parts])
    notes = (steps.describe_columns(None), *steps.notes)
    if repeats := len(known) - len(first):
        steps.check_order(known, item[known])
        notes += (f"{repeats:,} later attempts at an item were left out; the first one counts.",)
    cells, shape = (student[first], item[first]), (len(students), len(items))
    scores = sparse.csr_array((steps.correct[first] - UNSCORED, cells), shape, dtype=np.int8)
    if within_limits(*shape):
        responses = _set_aside(table.name, Matrix(scores.toarray() + UNSCORED, students, items))
    else:
        responses = _well_answered(table.name, scores, students, items)
    return replace(responses, notes=notes, checksum=table.checksum, steps=steps, step_items=items)


def _well_answered(
    name: str, scores: sparse.csr_array, students: list[str], items: list[str]
) -> Responses:
    """`scores` holds 1 for a wrong answer and 2 for a right one."""
    varies = np.flatnonzero(((scores == 1).sum(axis=0) > 0) & ((scores == 2).sum(axis=0) > 0))
    rows, kept = well_answered((scores[:, varies] > 0).astype(np.int32))
    columns = np.isin(np.arange(len(items)), varies[kept])
    part = scores[rows][:, columns].toarray() + UNSCORED
    responses = _set_aside(name, Matrix(part, _chosen(students, rows), _chosen(items, columns)))
    constant = [items[at] for at in np.setdiff1d(np.arange(len(items)), varies)]
    return replace(
        responses,
        constant_items=constant + responses.constant_items,
        thin_items=[items[at] for at in varies[~kept]],
        thin_students=_chosen(students, ~rows),
    )


def _item_names(parts: list[list[str]]) -> list[str]:
    """Problem and step, after the hierarchy where it takes that to tell the items apart."""
    for shown in (parts[-2:], parts):
        joined = [" / ".join(texts) for texts in zip(*shown, strict=True)]
        if len(set(joined)) == len(joined):
            return joined
    return [f"{name} #{number}" for number, name in enumerate(joined, 1)]


def _set_aside(name: str, matrix: Matrix) -> Responses:
    scores = matrix.scores
    varies = (scores == 1).any(axis=0) & (scores == 0).any(axis=0)
    scores = scores[:, varies]
    answers = (scores != UNSCORED).any(axis=1)
    scores = scores[answers]
    constant = _chosen(matrix.items, ~varies)
    if scores.shape[1] < LEAST_ITEMS or len(scores) < LEAST_STUDENTS:
        aside = f" Set aside as constant or empty: {listing(constant)}." if constant else ""
        raise InputError(
            f"{name} has {len(scores):,} students and {scores.shape[1]:,} items with both right "
            f"and wrong answers; give at least {LEAST_STUDENTS} and {LEAST_ITEMS}.{aside}"
        )
    values = np.where(scores == UNSCORED, np.float32("nan"), scores.astype(np.float32))
    students, empty = _chosen(matrix.students, answers), _chosen(matrix.students, ~answers)
    items = _chosen(matrix.items, varies)
    return Responses(name, values, students, items, constant, empty, matrix.notes)


def _chosen(labels: Sequence[str], keep: Mask) -> list[str]:
    return [label for label, kept in zip(labels, keep, strict=True) if kept]
