"""Arithmetic on the small block that each level has to itself in a Hessian."""

import numpy as np

from skillfit.afm.design import CACHED_STEPS
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.terms import ITEM, STUDENT
from skillfit.arrays import Floats, Ints, Mask, sum_by
from skillfit.threads import map_parts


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


class ItemCrossing:
    """Where a grouping's levels meet the items, which have one term.

    A cell's *lean* is its crossing over its item's curvature, (m, cells). Students may meet an item
    for each step, so the cells are taken in parts that fit in the processor's cache.
    """

    def __init__(self, layout: Layout, hessian: Parts, grouping: str) -> None:
        self.key = (STUDENT, ITEM) if grouping == STUDENT else (ITEM, grouping)
        self._levels = dict(zip(self.key, layout.data.cells(*self.key).levels, strict=True))
        self._own, self._items, self._grouping = hessian[grouping,], hessian[ITEM,][0, 0], grouping
        self._crossing = hessian[self.key].reshape(len(self._own), -1)
        step = max(CACHED_STEPS, 4 * max(len(self._items), self._own.shape[2]))
        self._parts = [slice(at, at + step) for at in range(0, self._crossing.shape[1], step)]

    def lean(self, at: slice = slice(None)) -> Floats:
        return self._crossing[:, at] / self._items.take(self._levels[ITEM][at])

    def less_items(self) -> Floats:
        """The grouping's own blocks with the items eliminated."""

        def explained(at: slice) -> Floats:
            products = self._crossing[:, None, at] * self.lean(at)
            return sum_each(self._levels[self._grouping][at], products, self._own.shape[2])

        return self._own - sum(map_parts(explained, self._parts))

    def pass_on(self, covariances: Floats) -> tuple[Floats, Floats]:
        """From the levels' covariances: the cells', (m, cells), and what the items' gain."""
        crossed = np.empty_like(self._crossing)

        def inherited(at: slice) -> Floats:
            lean = self.lean(at)
            passed = times_each(covariances.take(self._levels[self._grouping][at], axis=2), lean)
            np.negative(passed, out=crossed[:, at])
            gains = np.einsum("ic,ic->c", lean, passed)
            return sum_each(self._levels[ITEM][at], gains, len(self._items))

        return crossed, sum(map_parts(inherited, self._parts), np.zeros(len(self._items)))


def within(blocks: Floats, free: Mask) -> Floats:
    """The blocks with the identity in the place of held weights."""
    return np.where(free[:, None] & free, blocks, np.eye(len(free))[:, :, None])
