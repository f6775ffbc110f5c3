"""The students and items of a sparse log that have enough answers to carry information."""

import numpy as np
from scipy import sparse

from skillfit.arrays import Mask
from skillfit.read.limits import MATRIX_CELLS, MATRIX_ITEMS, MATRIX_STUDENTS

# The widest and the sparsest matrices that the shipped model has learnt from.
MOST_ITEMS, LEAST_FILLED = 2000, 0.03

_FEWEST_ANSWERS_KEPT = 0.25


def within_limits(students: int, items: int) -> bool:
    return (
        items <= MATRIX_ITEMS and students <= MATRIX_STUDENTS and students * items <= MATRIX_CELLS
    )


def best_answered(answers: np.ndarray) -> Mask:
    """The MOST_ITEMS items with most answers. Equals are chosen among by fixed lots."""
    lots = np.random.default_rng(0).random(len(answers))
    return np.argsort(np.argsort(lots - answers)) < MOST_ITEMS


def well_answered(seen: sparse.csr_array) -> tuple[Mask, Mask]:
    """The students and the items to keep, of a matrix with 1 for each answer.

    Students are taken from the busiest down, while the part stays LEAST_FILLED and within the
    limits. Where that would cost most of the answers, only the limits are met.
    """
    items = best_answered(seen.sum(axis=0))
    answers, width = seen @ items, max(int(items.sum()), 1)
    order = np.argsort(-answers, kind="stable")[: min(MATRIX_STUDENTS, MATRIX_CELLS // width)]
    totals = answers[order].cumsum()
    busiest = order[totals >= LEAST_FILLED * width * np.arange(1, len(order) + 1)]
    enough = answers[busiest].sum() >= _FEWEST_ANSWERS_KEPT * totals[-1]
    return np.isin(np.arange(len(answers)), busiest if enough else order), items
