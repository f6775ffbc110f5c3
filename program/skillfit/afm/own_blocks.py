"""Arithmetic on the small block that each level has to itself in a Hessian."""

import numpy as np

from skillfit.afm.design import CACHED_STEPS
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.matrices import as_matrix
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

    With c a cell's crossing, (m, cells), and d its item's curvature, the cell's *lean* is c / d.
    """

    def __init__(self, layout: Layout, hessian: Parts, grouping: str) -> None:
        self.key = (STUDENT, ITEM) if grouping == STUDENT else (ITEM, grouping)
        self._layout, self._grouping = layout, grouping
        self._levels = dict(zip(self.key, layout.data.cells(*self.key).levels, strict=True))
        self._own, self._items = hessian[grouping,], hessian[ITEM,][0, 0]
        self._crossing = hessian[self.key].reshape(len(self._own), -1)
        self._shape = hessian[self.key].shape
        # For each of the m terms, c times that term's row of c: from the items, and to them.
        self._products = [
            as_matrix(layout, {self.key: hessian[self.key] * row})[
                :: 1 if grouping == STUDENT else -1
            ]
            for row in self._crossing
        ]

    def _placed(self, grouping: str, values: Floats) -> Floats:
        vector = np.zeros(self._layout.size)
        self._layout.part(vector, grouping)[:] = values
        return vector

    def lean(self, at: slice = slice(None)) -> Floats:
        return self._crossing[:, at] / self._items.take(self._levels[ITEM][at])

    def less_items(self) -> Floats:
        """The grouping's own blocks with the items eliminated: less the sum of c c' / d."""
        inverse = self._placed(ITEM, 1 / self._items)
        explained = [self._layout.part(m @ inverse, self._grouping) for m, _ in self._products]
        return self._own - np.array(explained)

    def inherited(self, covariances: Floats) -> Floats:
        """What items' variances gain from the levels' covariances V: the sum of c' V c / d^2."""
        pairs = zip(self._products, covariances, strict=True)
        gains = np.sum([m @ self._placed(self._grouping, row) for (_, m), row in pairs], axis=0)
        return self._layout.part(gains, ITEM) / np.square(self._items)

    def crossed(self, covariances: Floats) -> Floats:
        """The cells' covariances, -V c / d. There may be a cell a step, so they come in parts."""
        crossed, levels = np.empty_like(self._crossing), self._levels[self._grouping]

        def fill(start: int) -> None:
            at = slice(start, start + CACHED_STEPS)
            crossed[:, at] = times_each(negated.take(levels[at], axis=2), self.lean(at))

        negated = -covariances
        list(map_parts(fill, range(0, len(levels), CACHED_STEPS)))
        return crossed.reshape(self._shape)


def within(blocks: Floats, free: Mask) -> Floats:
    """The blocks with the identity in the place of held weights."""
    return np.where(free[:, None] & free, blocks, np.eye(len(free))[:, :, None])
