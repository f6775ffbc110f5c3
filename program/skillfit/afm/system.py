"""Solving with a Hessian at a cost linear in the data.

With D the students' block, which is block diagonal, C their crossings and A all the rest, the
other weights solve (A - C' D^-1 C) x = b - C' D^-1 b_students. That matrix is never formed:
conjugate gradients multiply by its sparse parts.
"""

from collections.abc import Callable

import numpy as np

from skillfit.afm.layout import Layout, Parts
from skillfit.afm.matrices import as_matrix
from skillfit.afm.own_blocks import ItemCrossing, invert_each, times_each, within
from skillfit.afm.terms import ITEM, KC, OVERALL, STUDENT
from skillfit.arrays import Floats, Mask

_CG_ITERATIONS = 500
_CLOSE = 1e-4
# From this many elements on, the products take most of the time, and it pays to save some.
_LARGE = 100_000
_NO_CURVATURE = 1e-6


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
        self._large = sum(part.size for part in hessian.values()) >= _LARGE
        self._flat: Floats | None = None
        self._enough = 0.0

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

    def solve(
        self, right: Floats, free: Mask, accuracy: float, *, amend: bool = False
    ) -> tuple[Floats, Floats] | None:
        """The x, 0 outside `free`, that solves the free rows, and the matrix times x.

        None if the matrix is not positive definite. To `amend` the last solution of a large system,
        its error is allowed again, however small `right` is.
        """
        precondition = self._preconditioner(free)
        x, residual = np.zeros_like(right), right.copy()
        direction = precondition(residual)
        size = float(residual @ direction)
        allowed = self._enough if amend and self._large else 1e-14
        enough = self._enough = max(size * accuracy**2, allowed)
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
            items = ItemCrossing(layout, self.hessian, KC)
            reduced = items.less_items()
            convex = (invert_each(reduced)[1] > 0).all(axis=0)
            own[KC] = np.where(convex, reduced, own[KC])
            lean = as_matrix(layout, {items.key: items.lean()})
        inverses = {}
        for grouping, blocks in own.items():
            kept = layout.part(free, grouping)
            inverses[grouping] = invert_each(within(blocks, kept))[0] * (kept[:, None] & kept)

        def by_level(residual: Floats) -> Floats:
            if lean:
                residual = residual - lean[1] @ residual
            solved = np.zeros(len(residual))
            for grouping, inverse in inverses.items():
                layout.part(solved, grouping)[:] = times_each(
                    inverse, layout.part(residual, grouping)
                )
            return solved - lean[0] @ solved if lean else solved

        if self._flat is None:
            self._flat = self._flat_directions(free, by_level)
        flat = self._flat * free
        return lambda residual: by_level(residual) + (flat @ residual) @ flat

    def _flat_directions(self, free: Mask, by_level: Callable[[Floats], Floats]) -> Floats:
        """Moves that are far less curved than the own blocks show, scaled to a curvature of 1.

        All intercepts can rise together while the students fall, and each OVERALL weight can move
        while the levels make up for it. Only penalties resist the first in AFM with one KC a step.
        """
        layout, overall = self.layout, self.layout.slices.get(OVERALL, slice(0, 0))
        moves = np.zeros((1 + overall.stop - overall.start, layout.size))
        layout.part(moves[0], KC)[0] = layout.part(free, KC)[0]
        if layout.data.single_kc and self._others == [KC]:
            return moves / max((1 - self._student_inverse[0, 0]).sum(), 1) ** 0.5
        if not self._large:
            return moves[:0]
        for at, move in enumerate(moves[1:], overall.start):
            move[at] = free[at]
            move[: overall.start] -= by_level(self._among_others @ move)[: overall.start]
        crossed = [self._to_students @ move for move in moves]
        curvature = np.inner(moves, [self._among_others @ move for move in moves])
        curvature -= np.inner(crossed, [self.students_alone(each) for each in crossed])
        values, vectors = np.linalg.eigh(curvature)
        curved = values > _NO_CURVATURE
        return (vectors[:, curved] / values[curved] ** 0.5).T @ moves
