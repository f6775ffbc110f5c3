"""Finding the rows that are one and the same step, which must count as one observation."""

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask, count_earlier, first_of_groups, group_numbers
from skillfit.data.tags import JOIN
from skillfit.read import header as names
from skillfit.read.header import Header, listing
from skillfit.read.table import Table

# In a file with a row for each KC, rows that share a step agree on everything but the KC. Where
# fewer than this share do, the columns simply do not tell the steps apart.
_AGREEMENT = 0.95


def find_split_steps(
    table: Table,
    header: Header,
    columns: dict[int, pd.Categorical],
    identity: list[pd.Categorical],
    correct: Ints,
) -> Ints | None:
    """Each row's step, if the table has a row for each KC of a step. Otherwise None.

    `identity` holds the student and item columns.
    """
    kc_columns = [at for model in header.kc_models.values() for at in model.kcs]
    loaded = [columns[at] for at in kc_columns if at in columns]
    if not kc_columns or any(JOIN in label for column in loaded for label in column.categories):
        return None
    step = _same_step(table, header, columns, identity)
    if step is None:
        return None
    rows = np.flatnonzero(np.bincount(step)[step] > 1)
    if not len(rows):
        return None
    kcs = table.read([at for at in kc_columns if at not in columns]) | columns
    same_kcs = count_earlier(step[rows], *(kcs[at].codes[rows] for at in kc_columns)) > 0
    other_outcome = correct[rows] != correct[first_of_groups(step)[step[rows]]]
    agrees = np.zeros(len(step), bool)
    agrees[step[rows]] = True
    shared = agrees.sum()
    agrees[step[rows[same_kcs | other_outcome]]] = False
    if agrees.sum() < _AGREEMENT * shared:
        return None
    leader = np.where(agrees[step], first_of_groups(step)[step], np.arange(len(step)))
    return group_numbers(leader)


def _same_step(
    table: Table, header: Header, columns: dict[int, pd.Categorical], identity: list[pd.Categorical]
) -> Ints | None:
    """Groups of rows that agree on student, item and occasion; None if nothing marks occasions."""
    view, row = header.find(names.VIEW), header.find("Row")
    time = header.role("order", "First Transaction Time", "Step Start Time", "Step End Time")
    has_item = len(identity) > 1
    if (view is None and time is None) or not has_item:
        # Two steps in the same second are told apart by their item only. A repeated Row is not.
        time = row
        if row is None:
            return None
    views = [columns[view]] if view is not None else []
    step = group_numbers(*(column.codes for column in (*identity, *views)))
    if time is not None and step.max() + 1 < len(step):
        step = group_numbers(step, table.read([time])[time].codes)
    return step


def check_samples(
    table: Table, header: Header, columns: dict[int, pd.Categorical], identity: list[pd.Categorical]
) -> None:
    """DataShop writes a step once for each exported sample that holds it."""
    at = header.find("Sample")
    if at is None or len(columns[at].categories) < 2 or len(identity) < 2:
        return
    view = header.find(names.VIEW)
    keys = [*identity, *([] if view is None else [columns[view]])]
    step, sample = group_numbers(*(key.codes for key in keys)), columns[at].codes
    again: Mask = sample != sample[first_of_groups(step)[step]]
    table.refuse(
        again,
        f"this step also stands in another sample, and would count twice. The samples are "
        f"{listing(columns[at].categories)}; export one at a time.",
    )
