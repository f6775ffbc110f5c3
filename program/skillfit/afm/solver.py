"""Finding the best parameters of AFM and AFM+S."""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.blocks import Blocks
from skillfit.afm.likelihood import Expansion
from skillfit.afm.newton import Step, newton_step
from skillfit.afm.parameters import (
    INTERCEPT,
    INTERCEPT_LIMIT,
    NO_SLIP,
    SLOPE,
    SLOPE_LIMIT,
    Parameters,
)
from skillfit.afm.problem import Problem
from skillfit.arrays import Floats

# A fit has converged when a Newton step expects the objective to fall by less than this.
TOLERANCE = 1e-6
_MAX_STEPS = 500
_LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e9
# Bounds on the fall that a step achieves, as a share of the fall that it expects.
_POOR_GAIN, _TAIL_GAIN = 0.1, 1.15
# Points this close, in every weight and in the objective, lie in one valley.
_SAME_WEIGHTS, _SAME_VALUE = 0.5, 0.01
# AFM+S starts from AFM's solution with (tau_0, slopes times this): slips that are rare, that are
# most errors, and that follow fast learning. Each kind is the best optimum on some real data.
_SLIP_STARTS = ((3.0, 1), (0.5, 1), (2.0, 4))


@dataclass(frozen=True, eq=False)
class Solution:
    """`objective` is the negative of the penalised log-likelihood."""

    parameters: Parameters
    objective: float
    converged: bool
    iterations: int


def fit_afm(data: Blocks) -> Solution:
    theta = _starting_students(data)
    start = Parameters(theta, _starting_weights(data, theta))
    return minimise(Problem(data, start.limits()), start)


def fit_afm_s(data: Blocks, afm: Solution) -> Solution:
    """The best of a few fixed starts from AFM's solution, and of AFM itself (no slip)."""
    best = Solution(afm.parameters.with_slip(NO_SLIP), afm.objective, afm.converged, 0)
    for tau_0, steeper in _SLIP_STARTS:
        start = afm.parameters.with_slip(tau_0)
        start.weights[SLOPE] = np.minimum(start.weights[SLOPE] * steeper, SLOPE_LIMIT)
        found = minimise(Problem(data, start.limits()), start, best)
        if found.objective < best.objective - 10 * TOLERANCE:
            best = found
    return best


def fit_students(data: Blocks, parameters: Parameters) -> Solution:
    """The best student intercepts beside KC weights that stay as they are."""
    return minimise(Problem(data, (parameters.weights, parameters.weights)), parameters)


def count_outcomes(data: Blocks) -> Floats:
    """(4, KCs): steps, correct steps, and the same two after the first opportunity."""
    counts = np.zeros((4, data.kcs))
    for block in data.blocks:
        correct, later = block.to_entries(block.correct), block.practice > 0
        counts[0, block.kcs] += block.kc_entries
        for row, counted in enumerate((correct, later, correct & later), 1):
            counts[row, block.kcs] += np.add.reduceat(counted, block.kc_starts, dtype=np.intp)
    return counts


def _starting_students(data: Blocks) -> Floats:
    """Each student's log odds against everyone's, after five more steps at everyone's rate."""
    correct, wrong = np.zeros((2, data.students))
    for block in data.blocks:
        correct[block.students] = block.to_students(block.correct)
        wrong[block.students] = block.to_students(~block.correct)
    rate = (correct.sum() + 0.5) / (correct.sum() + wrong.sum() + 1)
    theta = np.log((correct + 5 * rate) / (wrong + 5 * (1 - rate)))
    return theta - theta.mean()


def _starting_weights(data: Blocks, theta: Floats) -> Floats:
    steps, correct, later, later_correct = count_outcomes(data)
    kcs_a_step = steps.sum() / sum(len(block.student) for block in data.blocks)
    weights = np.zeros((2, data.kcs))
    # Averaging over students shrinks a logit by about sqrt(1 + var(theta) pi / 8).
    stretch = np.sqrt(1 + theta.var() * np.pi / 8) / kcs_a_step
    log_odds = np.log((correct + 0.5) / (steps - correct + 0.5))
    weights[INTERCEPT] = (log_odds * stretch).clip(-INTERCEPT_LIMIT, INTERCEPT_LIMIT)
    # Where all of a weight's steps have one outcome the likelihood is monotone in it, so its
    # limit is the exact optimum. Newton steps would creep there one logit at a time.
    weights[INTERCEPT, (correct == steps) & (steps > 0)] = INTERCEPT_LIMIT
    weights[INTERCEPT, (correct == 0) & (steps > 0)] = -INTERCEPT_LIMIT
    weights[SLOPE, (later_correct == later) & (later > 0)] = SLOPE_LIMIT
    return weights


def minimise(problem: Problem, parameters: Parameters, known: Solution | None = None) -> Solution:
    """Projected Newton with a line search, damped wherever the Hessian is not convex.

    A search whose Newton step leads to a `known` minimum ends there.
    """
    here = problem.expand(parameters)
    # Far from its minimum, AFM+S's quadratic model is too rough to be worth solving closely.
    damping, accuracy = 0.0, 0.1 if parameters.slips else 0.01
    for iteration in range(1, _MAX_STEPS + 1):
        step = newton_step(problem, parameters, here, damping, accuracy)
        if step and known and not damping and _leads_to(known, step, here.value):
            return known
        if step and abs(step.expected_fall) * (1 + damping) < TOLERANCE:
            value = problem.value(step.end)
            if value <= here.value:
                return Solution(step.end, value, True, iteration)
            return Solution(parameters, here.value, True, iteration)
        if step and (better := _search_line(problem, parameters, here.value, step)):
            parameters, here = better
            damping = damping / 10 if damping > _LEAST_DAMPING / 100 else 0.0
            # Solve more exactly as the steps shrink, to keep Newton's convergence.
            accuracy = min(accuracy, max(0.01, 1e-3 * step.expected_fall**0.5))
        elif damping > _MOST_DAMPING:
            break
        else:
            damping = max(10 * damping, _LEAST_DAMPING)
    return Solution(parameters, here.value, False, iteration)


def _leads_to(known: Solution, step: Step, value: float) -> bool:
    """Whether `step`, from `value`, ends beside the known minimum and expects nothing better."""
    apart = np.abs(step.end.weights - known.parameters.weights).max()
    return (
        bool(apart < _SAME_WEIGHTS) and value - step.expected_fall > known.objective - _SAME_VALUE
    )


def _search_line(
    problem: Problem, start: Parameters, value: float, step: Step
) -> tuple[Parameters, Expansion] | None:
    """A point along `step` that is better than `value`, and the expansion there."""

    def at(length: float) -> Parameters:
        weights = start.weights + length * (step.end.weights - start.weights)
        theta = start.theta + length * (step.end.theta - start.theta)
        return Parameters(theta, weights.clip(*problem.limits))

    if step.expected_fall < 0:
        return None
    there = problem.expand(step.end)
    gain = (value - there.value) / step.expected_fall
    if gain < _POOR_GAIN:
        for length in (1 / 2, 1 / 4, 1 / 16):
            if value - problem.value(at(length)) > _POOR_GAIN * length * step.expected_fall:
                return at(length), problem.expand(at(length))
        return None
    # On a tail like exp(-x), Newton moves by 1 and gains 1.26 times what it expects: go further.
    length, best = 1, there.value
    while gain > _TAIL_GAIN and (further := problem.value(at(2 * length))) < best - TOLERANCE / 10:
        length, best = 2 * length, further
    return (step.end, there) if length == 1 else (at(length), problem.expand(at(length)))
