"""Solving with a Hessian at a cost linear in the data.

With D the students' block, which is block diagonal, C their crossings and A all the rest, the
other weights solve (A - C' D^-1 C) x = b - C' D^-1 b_students. That matrix is never formed:
conjugate gradients multiply by its sparse parts.
"""

from collections.abc import Callable

import numpy as np

from skillfit.afm.layout import Layout, Parts
from skillfit.afm.matrices import as_matrix
from skillfit.afm.terms import ITEM, KC, OVERALL, STUDENT
from skillfit.arrays import Floats, Ints, Mask, sum_by

_CG_ITERATIONS = 500
_CLOSE = 1e-4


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
    lean = crossing / hessian[ITEM,][0, 0][levels[ITEM]]
    explained = sum_each(levels[grouping], crossing[:, None] * lean, layout.data.sizes[grouping])
    return hessian[grouping,] - explained, lean


def within(blocks: Floats, free: Mask) -> Floats:
    """The blocks with the identity in the place of held weights."""
    return np.where(free[:, None] & free, blocks, np.eye(len(free))[:, :, None])


class ReducedSystem:
    """A Hessian with the students eliminated. Its vectors are 0 in the students' places."""

    def __init__(self, layout: Layout, hessian: Parts) -> None:
        self.layout, self.hessian = layout, hessian
        self.students = layout.slices[STUDENT]
        self._student_inverse = invert_each(hessian[STUDENT,])[0]
        self._others = [grouping for grouping in layout.groupings if grouping != STUDENT]
        crossings = {key: hessian[key] for key in layout.crossings if STUDENT in key}
        others = {key: part for key, part in hessian.items() if STUDENT not in key}
        self._to_students, self._from_students = as_matrix(layout, crossings)
        self._among_others = as_matrix(layout, others, symmetric=True)[0]

    def students_alone(self, right: Floats) -> Floats:
        """D^-1 times the students' part of `right`, and 0 elsewhere."""
        solved = np.zeros(len(right))
        part = self.layout.part(right, STUDENT)
        solved[self.students] = times_each(self._student_inverse, part).ravel()
        return solved

    def reduce(self, right: Floats) -> Floats:
        """b - C' D^-1 b_students."""
        reduced = right - self._from_students @ self.students_alone(right)
        reduced[self.students] = 0
        return reduced

    def complete(self, x: Floats, right: Floats) -> Floats:
        """`x` with the students' best values beside it."""
        return x + self.students_alone(right - self._to_students @ x)

    def multiply(self, x: Floats) -> Floats:
        """(A - C' D^-1 C) x."""
        students = self.students_alone(self._to_students @ x)
        return self._among_others @ x - self._from_students @ students

    def solve(self, right: Floats, free: Mask, accuracy: float) -> tuple[Floats, Floats] | None:
        """The x, 0 outside `free`, that solves the free rows, and the matrix times x.

        None if the matrix is not positive definite.
        """
        precondition = self._preconditioner(free)
        x, residual = np.zeros_like(right), right.copy()
        direction = precondition(residual)
        size = float(residual @ direction)
        enough = max(size * accuracy**2, 1e-14)
        for _ in range(_CG_ITERATIONS):
            if size <= enough:
                break
            product = self.multiply(direction)
            curvature = direction @ product
            if curvature <= 0:
                return None
            length = size / curvature
            x += length * direction
            residual -= length * product
            preconditioned = precondition(residual)
            size, last = float(residual @ preconditioned), size
            direction = preconditioned + size / last * direction
        return x, right - residual

    def solve_all(self, right: Floats, free: Mask | None = None) -> Floats:
        """H^-1 `right`, students included, for a positive definite H. It is 0 outside `free`."""
        free = np.ones(len(right), bool) if free is None else free
        solved = self.solve(self.reduce(right), free, _CLOSE)
        if solved is None:
            raise np.linalg.LinAlgError("The Hessian is not positive definite.")
        return self.complete(solved[0], right)

    def _preconditioner(self, free: Mask) -> Callable[[Floats], Floats]:
        """Each level's own block. Items nest in KCs, so they are eliminated from those first."""
        layout, own = self.layout, {g: self.hessian[g,] for g in self._others}
        lean = None
        if ITEM in own:
            reduced, cells = less_items(layout, self.hessian, KC)
            convex = (invert_each(reduced)[1] > 0).all(axis=0)
            own[KC] = np.where(convex, reduced, own[KC])
            lean = as_matrix(layout, {(ITEM, KC): cells})
        inverses = {}
        for grouping, blocks in own.items():
            kept = layout.part(free, grouping)
            inverses[grouping] = invert_each(within(blocks, kept))[0] * (kept[:, None] & kept)
        shift = self._common_shift(free)

        def precondition(residual: Floats) -> Floats:
            if lean:
                residual = residual - lean[1] @ residual
            solved = shift * (shift @ residual)
            for grouping, inverse in inverses.items():
                part = layout.part(solved, grouping)
                part += times_each(inverse, layout.part(residual, grouping))
            return solved - lean[0] @ solved if lean else solved

        return precondition

    def _common_shift(self, free: Mask) -> Floats:
        """In AFM with one KC a step, all intercepts can rise together while the students fall.

        Only the students' penalty resists that, which the own blocks do not show.
        """
        shift = np.zeros(len(free))
        if self.layout.data.single_kc and not {ITEM, OVERALL} & set(self._others):
            resistance = max((1 - self._student_inverse[0, 0]).sum(), 1)
            self.layout.part(shift, KC)[0] = self.layout.part(free, KC)[0] / resistance**0.5
        return shift
