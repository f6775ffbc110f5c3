"""What neighbouring rows show in a log that has no precise time to tell its answers apart."""

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask, stable_order
from skillfit.data.log import Log
from skillfit.errors import InputError

# Standard errors by which neighbours must agree more often than rows further apart.
_CONVINCING = 4


def number_runs(student: Ints, values: Ints, length: int) -> Ints:
    """A number for the `length` values of a student from each row on. Rows go by student.

    Each run that reaches into the next student has a number of its own.
    """
    starts = max(len(values) - length + 1, 0)
    digest = np.zeros(starts, np.int64)
    for shift in range(length):
        digest = digest * 0x1E3779B97F4A7C15 + values[shift : shift + starts]
    whole = student[:starts] == student[length - 1 :]
    return pd.factorize(np.where(whole, digest, ~np.arange(starts)))[0]


def check_rows_are_answers(log: Log) -> None:
    """Refuse a row for each KC, if nothing but their outcomes shows which rows belong together."""
    if not log.kc_columns or log.options.duplicates:
        return
    order = stable_order(log.student.codes)
    order = order[log.correct[order] >= 0]
    student, correct = log.student.codes[order], log.correct[order]
    kc = log.table.column(log.kc_columns[0]).codes[order]

    def disagree(lag: int, same_kc: bool) -> Mask:
        pairs = (student[lag:] == student[:-lag]) & ((kc[lag:] == kc[:-lag]) == same_kc)
        return (correct[lag:] != correct[:-lag])[pairs]

    near, far, apart = disagree(1, False), disagree(2, False), disagree(1, True)
    if not (near.any() and far.any()):
        return
    spread = np.sqrt(near.var() / len(near) + far.var() / len(far))
    limit = min(0.85 * far.mean(), far.mean() - _CONVINCING * spread)
    # Streaks would make neighbours of one KC agree as well, and those are surely two answers.
    if near.mean() < limit and near.mean() * len(apart) <= 0.9 * apart.sum():
        raise InputError(
            f"{log.table.name} seems to have a row for each KC of an answer: neighbouring rows of "
            "different KCs agree on the outcome too often. No column shows which rows belong "
            "together, so export it with the item, the time or the id of each answer. If each "
            "row is an answer of its own, say so with --duplicates keep."
        )
