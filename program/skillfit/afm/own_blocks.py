"""Arithmetic on the small block that each level has to itself in a Hessian."""

import numpy as np

from skillfit.afm.layout import Layout, Parts
from skillfit.afm.terms import ITEM, STUDENT
from skillfit.arrays import Floats, Ints, Mask, sum_by


def invert_each(blocks: Floats) -> tuple[Floats, Floats]:
    """The inverses of (m, m, levels) symmetric blocks, and their pivots (m, levels).

    LAPACK would spend most of its time on starting each of these tiny problems.
    """
    swept, pivots = blocks.copy(), np.empty(blocks.shape[1:])
    for at, pivot in enumerate(pivots):
        pivot[:] = swept[at, at]
        row = swept[at] / pivot
        swept -= swept[:, at, None] * row
        swept[at] = swept[:, at] = row
        swept[at, at] = -1 / pivot
    return -swept, pivots


def times_each(blocks: Floats, vectors: Floats) -> Floats:
    return np.einsum("ijk,jk->ik", blocks, vectors)


def sum_each(levels: Ints, values: Floats, size: int) -> Floats:
    """Sum (..., cells) by the cells' levels, into (..., size)."""
    levels = levels.astype(np.intp)
    sums = [sum_by(levels, row, size) for row in values.reshape(-1, len(levels))]
    return np.reshape(sums, (*values.shape[:-1], size))


def less_items(layout: Layout, hessian: Parts, grouping: str) -> tuple[Floats, Floats]:
    """A grouping's own blocks with the items eliminated, and how each cell's item leans on it.

    Items have one term. The lean is the cell's crossing over the item's curvature, (m, cells).
    """
    key = (STUDENT, ITEM) if grouping == STUDENT else (ITEM, grouping)
    levels = dict(zip(key, layout.data.cells(*key).levels, strict=True))
    crossing = hessian[key].reshape(len(layout.groupings[grouping]), -1)
    lean = crossing / hessian[ITEM,][0, 0].take(levels[ITEM])
    explained = sum_each(levels[grouping], crossing[:, None] * lean, layout.data.sizes[grouping])
    return hessian[grouping,] - explained, lean


def within(blocks: Floats, free: Mask) -> Floats:
    """The blocks with the identity in the place of held weights."""
    return np.where(free[:, None] & free, blocks, np.eye(len(free))[:, :, None])
