"""Minimising an objective: projected Newton with a line search, damped where it is not convex."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from skillfit.afm.layout import Parts
from skillfit.afm.likelihood import Expansion, Objective
from skillfit.afm.newton import NewtonStep, newton_step
from skillfit.arrays import Floats

# A fit has converged when a Newton step expects the objective to fall by less than this.
TOLERANCE = 1e-6
_MAX_STEPS = 500
_LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e9
# Bounds on the fall that a step achieves, as a share of the fall that it expects.
_POOR_GAIN, _TAIL_GAIN = 0.1, 1.15
# The Hessian is kept while each step expects at most this share of the last one's fall, and until
# some weight has moved this far.
_QUICK, _CLOSE_BY = 0.05, 0.12
# Over this distance, a step's expected fall is as good as the real one.
_QUADRATIC = 1e-3


@dataclass(frozen=True, eq=False)
class Minimum:
    """`hessian` is the last one found, close to `weights`."""

    weights: Floats
    value: float
    converged: bool
    hessian: Parts


def minimise(
    objective: Objective,
    weights: Floats,
    *,
    tolerance: float = TOLERANCE,
    is_pointless: Callable[[Floats, float], bool] | None = None,
    scoring_above: float = inf,
) -> Minimum:
    """The search is given up where a Newton step's end and expected value `is_pointless`.

    While steps expect more than `scoring_above`, Fisher's information stands in for the Hessian.
    The objective is worked out roughly for as long as they expect more than its error.
    """
    scoring, noise = scoring_above < inf, objective.rough_error
    here, drift, last_fall = objective.expand(weights, expected=scoring, rough=True), 0.0, inf
    # Far from its minimum, a slipping model's quadratic is too rough to be worth solving closely.
    damping, accuracy = 0.0, 0.1 if objective.slips else 0.01
    for _ in range(_MAX_STEPS):
        move = newton_step(objective, weights, here, damping, accuracy)
        if move and is_pointless and not damping:  # noqa: SIM102
            if is_pointless(move.end, here.value - move.expected_fall):
                break
        exact_enough = not here.rough or tolerance > noise
        if move and exact_enough and abs(move.expected_fall) * (1 + damping) < tolerance:
            return _last_move(objective, weights, here, move)
        found = None
        if move and move.expected_fall >= 0:
            closing_in, last_fall = move.expected_fall < _QUICK * last_fall, move.expected_fall
            drift += _distance(weights, move.end) if closing_in and not scoring else inf
            scoring = scoring and move.expected_fall > scoring_above
            kept = here.hessian if drift < _CLOSE_BY else None
            rough = here.rough and move.expected_fall > noise
            there = objective.expand(move.end, expected=scoring, hessian=kept, rough=rough)
            if here.rough == rough:
                found = _search_line(objective, weights, here, move, there.value)
            elif abs(here.value - move.expected_fall - there.value) < noise:
                found = move.end
            else:
                here, drift = objective.expand(weights, expected=scoring), 0.0
                continue
        if move and found is not None:
            whole = found is move.end
            here = there if whole else objective.expand(found, expected=scoring, rough=rough)
            weights = found
            drift = drift if whole and kept else 0.0
            damping = damping / 10 if damping > _LEAST_DAMPING / 100 else 0.0
            # Solve more exactly as the steps shrink, to keep Newton's convergence.
            accuracy = min(accuracy, max(0.01, 1e-3 * move.expected_fall**0.5))
        elif damping > _MOST_DAMPING:
            break
        else:
            damping = max(10 * damping, _LEAST_DAMPING)
    return Minimum(weights, here.value, False, here.hessian)


def _distance(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).max())


def _last_move(objective: Objective, start: Floats, here: Expansion, move: NewtonStep) -> Minimum:
    exact = _distance(start, move.end) < _QUADRATIC
    value = (
        here.value - move.expected_fall if exact else objective.value(move.end, rough=here.rough)
    )
    if value <= here.value:
        return Minimum(move.end, value, True, here.hessian)
    return Minimum(start, here.value, True, here.hessian)


def _search_line(
    objective: Objective, start: Floats, here: Expansion, move: NewtonStep, end_value: float
) -> Floats | None:
    """A point along `move` that is better than `here`."""

    def at(length: float) -> Floats:
        return (start + length * (move.end - start)).clip(objective.lower, objective.upper)

    def value(length: float) -> float:
        return objective.value(at(length), rough=here.rough)

    gain = (here.value - end_value) / move.expected_fall
    if gain < _POOR_GAIN:
        for length in (1 / 2, 1 / 4, 1 / 16):
            if here.value - value(length) > _POOR_GAIN * length * move.expected_fall:
                return at(length)
        return None
    # On a tail like exp(-x), Newton moves by 1 and gains 1.26 times what it expects: go further.
    length, best = 1, end_value
    while gain > _TAIL_GAIN and (far := value(2 * length)) < best - TOLERANCE / 10:
        length, best = 2 * length, far
    return move.end if length == 1 else at(length)
