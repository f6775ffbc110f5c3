"""One damped Newton step inside the limits, at a cost linear in the data.

With D the diagonal student block, C the student x KC block and A the KC block, the KC weights
solve (A - C' D^-1 C) x = -(g - C' D^-1 g_theta). That matrix is never formed: conjugate gradients
multiply by its sparse parts, preconditioned by each KC's own 2 x 2 or 3 x 3 block.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from skillfit.afm.blocks import Blocks
from skillfit.afm.likelihood import Expansion
from skillfit.afm.parameters import INTERCEPT, SLIP, Parameters
from skillfit.afm.problem import Problem
from skillfit.arrays import Floats, Mask, sum_by

# How far, in logits, a student or a KC may move on its own gradient in one step.
_RADIUS = 2.0
# Curvature that every direction keeps, so that those which the data leave free do not drift.
_FLOOR = 1e-10
_CG_ITERATIONS = 500
_LIMIT_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Step:
    """Where a step ends, and the fall in the objective that its quadratic model expects."""

    end: Parameters
    expected_fall: float


def newton_step(
    problem: Problem,
    start: Parameters,
    here: Expansion,
    damping: float,
    accuracy: float,
) -> Step | None:
    """None if the system is not positive definite at this damping."""
    weights, gradient = start.weights, here.gradient.weights
    lower, upper = problem.limits
    free = ~(((weights <= lower) & (gradient >= 0)) | ((weights >= upper) & (gradient <= 0)))
    system = _ReducedSystem(problem.data, here, free, damping)
    move = np.zeros_like(weights)
    residual = right = system.right_side()
    for _ in range(_LIMIT_ROUNDS):
        solved = system.solve(residual, free, accuracy)
        if solved is None:
            return None
        wanted = weights + move + solved[0]
        end = np.minimum(np.maximum(wanted, lower), upper)
        stopped = free & (end != wanted)
        move = end - weights
        if not stopped.any():
            residual = residual - solved[1]
            break
        # Hold the weights that met a limit there, and let the others make up for them.
        free = free & ~stopped
        residual = right - system.multiply(move)
    theta_move, theta_fall = system.student_move(move)
    # right.x - x'Mx / 2, where Mx = right - residual.
    fall = float(np.vdot(move, right + residual)) / 2
    return Step(Parameters(start.theta + theta_move, end), fall + theta_fall)


class _ReducedSystem:
    """The damped Newton system with the students eliminated."""

    def __init__(self, data: Blocks, here: Expansion, free: Mask, damping: float) -> None:
        self.data, self.hessian, self.gradient = data, here.hessian, here.gradient
        self.slips = here.gradient.slips
        students = np.maximum(np.abs(here.hessian.students), np.abs(here.gradient.theta) / _RADIUS)
        self.students = students * (1 + damping) + _FLOOR
        self.identity = np.eye(len(free))[:, :, None]
        own = here.hessian.own
        self.own = own + self._convexity(free)
        self.own *= 1 + damping * self.identity
        rows = np.arange(0, free.size, free.shape[1])[:, None]
        self.cross = [
            (pairs, here.hessian.pairs[:, pairs.cells], (rows + pairs.run_kc).ravel())
            for pairs in data.pairs
        ]
        self.shared = here.hessian.shared_with_kcs() if self.slips else None

    def _own_within(self, own: Floats, free: Mask) -> Floats:
        """(K, m, m): the own blocks, with the identity in the place of held weights."""
        return np.where(free[:, None] & free, own, self.identity).transpose(2, 0, 1)

    def _convexity(self, free: Mask) -> Floats:
        """What makes each own block positive definite and keeps its step within _RADIUS.

        It vanishes with the gradient, so convergence near a minimum stays quadratic.
        """
        values, vectors = np.linalg.eigh(self._own_within(self.hessian.own, free))
        pull = np.einsum("kij,ik->kj", vectors, self.gradient.weights * free)
        added = np.maximum(np.abs(values), np.abs(pull) / _RADIUS) - values
        added += _FLOOR + 1e-14 * np.abs(values[:, -1:])
        return np.einsum("kij,kj,klj->ilk", vectors, added, vectors)

    def _to_students(self, x: Floats) -> Floats:
        """C x."""
        product = self.hessian.shared * x[SLIP, -1] if self.slips else np.zeros(self.data.students)
        for pairs, cross, _ in self.cross:
            by_pair = x.take(pairs.run_kc, axis=1).repeat(pairs.run_lengths, axis=1)
            product[pairs.students] += sum_by(pairs.student, np.einsum("ip,ip->p", by_pair, cross))
        return product

    def _to_kcs(self, u: Floats) -> Floats:
        """C' u."""
        product = np.zeros(self.gradient.weights.shape)
        for pairs, cross, cells in self.cross:
            by_pair = cross * u[pairs.students].take(pairs.student)
            by_run = np.add.reduceat(by_pair, pairs.run_starts, axis=1)
            np.add.at(product.ravel(), cells, by_run.ravel())
        if self.slips:
            product[SLIP, -1] = self.hessian.shared @ u
        return product

    def multiply(self, x: Floats) -> Floats:
        """(A - C' D^-1 C) x."""
        product = np.einsum("ijk,jk->ik", self.own, x)
        product -= self._to_kcs(self._to_students(x) / self.students)
        if self.shared is not None:
            product += self.shared * x[SLIP, -1]
            product[SLIP, -1] += np.vdot(self.shared, x)
        if self.hessian.couples.size:
            first, second = self.data.couples
            for here, there, cells in ((first, second, "ijc"), (second, first, "jic")):
                terms = np.einsum(f"{cells},jc->ic", self.hessian.couples, x.take(there, axis=1))
                for row, term in zip(product, terms, strict=True):
                    np.add.at(row, here, term)
        return product

    def right_side(self) -> Floats:
        return self._to_kcs(self.gradient.theta / self.students) - self.gradient.weights

    def student_move(self, move: Floats) -> tuple[Floats, float]:
        """The students' best move beside the KCs' `move`, and the fall they would bring alone."""
        gradient = self.gradient.theta
        theta_move = -(gradient + self._to_students(move)) / self.students
        return theta_move, float(gradient @ (gradient / self.students)) / 2

    def _preconditioner(self, free: Mask) -> Callable[[Floats], Floats]:
        inverse = np.linalg.inv(self._own_within(self.own, free)).transpose(1, 2, 0)
        by_kc = partial(np.einsum, "ijk,jk->ik", inverse * (free[:, None] & free))
        if self.slips or self.data.couples.size:
            return by_kc
        # In AFM with one KC a step, all intercepts can rise together while the students fall.
        # Only the students' penalty resists that, which the own blocks do not show.
        shift = np.zeros(free.shape)
        shift[INTERCEPT] = free[INTERCEPT] / max((1 - 1 / self.students).sum(), 1) ** 0.5
        return lambda residual: by_kc(residual) + shift * np.vdot(shift, residual)

    def solve(self, right: Floats, free: Mask, accuracy: float) -> tuple[Floats, Floats] | None:
        """The x, zero outside `free`, that solves the free rows, and the matrix times x."""
        precondition = self._preconditioner(free)
        x, residual = np.zeros_like(right), right.copy()
        direction = precondition(residual)
        size = np.vdot(residual, direction)
        enough = max(size * accuracy**2, 1e-14)
        for _ in range(_CG_ITERATIONS):
            if size <= enough:
                break
            product = self.multiply(direction)
            curvature = np.vdot(direction, product)
            if curvature <= 0:
                return None
            length = size / curvature
            x += length * direction
            residual -= length * product
            preconditioned = precondition(residual)
            size, last = np.vdot(residual, preconditioned), size
            direction = preconditioned + size / last * direction
        return x, right - residual
