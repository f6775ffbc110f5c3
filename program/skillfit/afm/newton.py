"""One damped Newton step inside the limits."""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.likelihood import Expansion, Objective
from skillfit.afm.own_blocks import invert_each, times_each, within
from skillfit.afm.system import ReducedSystem
from skillfit.afm.terms import STUDENT
from skillfit.arrays import Floats, Mask

# How far, in logits, a level may move on its own gradient in one step.
_RADIUS = 2.0
# Curvature that every direction keeps, so that those which the data leave free do not drift.
_FLOOR = 1e-10
_IMMOVABLE = 1e30
_LIMIT_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class NewtonStep:
    """Where a Newton step ends, and the fall in the objective that its quadratic model expects."""

    end: Floats
    expected_fall: float


def newton_step(
    objective: Objective, start: Floats, here: Expansion, damping: float, accuracy: float
) -> NewtonStep | None:
    """None if the system is not positive definite at this damping."""
    layout, lower, upper = objective.layout, objective.lower, objective.upper
    free = ~(((start <= lower) & (here.gradient >= 0)) | ((start >= upper) & (here.gradient <= 0)))
    hessian = dict(here.hessian)
    for grouping in layout.groupings:
        gradient, kept = layout.part(here.gradient, grouping), layout.part(free, grouping)
        own = hessian[grouping,] + _convexity(within(hessian[grouping,], kept), gradient, kept)
        hessian[grouping,] = own * (1 + damping * np.eye(len(own))[:, :, None])
    # The students are eliminated, so one that is held gets a curvature against which nothing moves.
    held = layout.part(lower == upper, STUDENT)
    hessian[STUDENT,] += _IMMOVABLE * held * np.eye(len(held))[:, :, None]
    system, move = ReducedSystem(layout, hessian), np.zeros_like(start)
    residual = right = system.reduce(-here.gradient)
    for _ in range(_LIMIT_ROUNDS):
        solved = system.solve(residual, free, accuracy, amend=True)
        if solved is None:
            return None
        wanted = start + move + solved[0]
        end = wanted.clip(lower, upper)
        stopped = free & (end != wanted)
        move = end - start
        if not stopped.any():
            residual = residual - solved[1]
            break
        # Hold the weights that met a limit there, and let the others make up for them.
        free = free & ~stopped
        residual = right - system.multiply(move)
    end[system.students] += system.complete(move, -here.gradient)[system.students]
    # right.x - x'Mx / 2, where Mx = right - residual, and the fall that students bring alone.
    fall = move @ (right + residual) + here.gradient @ system.students_alone(here.gradient)
    return NewtonStep(end.clip(lower, upper), float(fall) / 2)


def _convexity(own: Floats, gradient: Floats, free: Mask) -> Floats:
    """What makes each own block positive definite and keeps its step within _RADIUS.

    It vanishes with the gradient, so convergence near a minimum stays quadratic.
    """
    gradient = gradient * free
    added = np.eye(len(own))[:, :, None] * (_FLOOR + 1e-14 * np.abs(own.trace()))
    with np.errstate(all="ignore"):
        inverse, pivots = invert_each(own)
        near = np.square(times_each(inverse, gradient)).sum(axis=0) <= _RADIUS**2
    if len(lacking := np.flatnonzero(~(near & (pivots > _FLOOR).all(axis=0)))):
        values, vectors = np.linalg.eigh(own[:, :, lacking].T)
        pull = np.einsum("kij,ik->kj", vectors, gradient[:, lacking])
        raised = np.maximum(np.abs(values), np.abs(pull) / _RADIUS) - values
        added[:, :, lacking] += np.einsum("kij,kj,klj->ilk", vectors, raised, vectors)
    return added
