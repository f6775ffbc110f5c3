"""Fitting AFM, which is convex, from a start that saves it steps."""

import numpy as np

from skillfit.afm.blocks import Block, Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solution import Solution
from skillfit.afm.solver import TOLERANCE, Minimum, minimise
from skillfit.afm.terms import (
    AFM_TERMS,
    INTERCEPT_LIMIT,
    KC,
    PRACTICE,
    SLOPE_LIMIT,
    STUDENT,
    Weights,
)
from skillfit.arrays import Floats

# A slope starts at 0 unless its information is above this, which is an error of 0.05.
_CLEAR_SLOPE = 400


def fit_afm(data: Blocks, tolerance: float = TOLERANCE) -> Solution:
    layout = Layout(data, AFM_TERMS)
    start = layout.vector(_afm_start(data))
    return as_solution(layout, minimise(Objective(layout), start, tolerance=tolerance))


def as_solution(layout: Layout, found: Minimum) -> Solution:
    return Solution(layout.terms, layout.named(found.weights), found.value, found.converged)


def count_outcomes(data: Blocks, grouping: str, *, with_practice: bool = False) -> Floats:
    """For each level: steps and correct steps. For KCs, also both after the first opportunity.

    `with_practice` adds the KCs' sums of t, of t^2, and of t over their correct steps.
    """

    def counted(block: Block, place: int) -> list[Floats]:
        correct = block.from_steps(block.correct.astype(float), place)
        counts = [np.ones(len(correct)), correct]
        if grouping == KC:
            t = block.covariate(PRACTICE, place)
            later = np.minimum(t, 1)
            counts += [later, later * correct]
            counts += [t, t * t, t * correct] if with_practice else []
        return counts

    return data.sum_by_level(grouping, counted)


def _afm_start(data: Blocks) -> Weights:
    # Each student's log odds against everyone's, after five more steps at everyone's rate.
    steps, correct = count_outcomes(data, STUDENT)
    rate = (correct.sum() + 0.5) / (data.steps + 1)
    student = np.log((correct + 5 * rate) / (steps - correct + 5 * (1 - rate)))
    steps, correct, later, later_correct, *practice = count_outcomes(data, KC, with_practice=True)
    # Averaging over students shrinks a logit by about sqrt(1 + var(theta) pi / 8).
    stretch = np.sqrt(1 + student.var() * np.pi / 8) / (steps.sum() / data.steps)
    log_odds = np.log((correct + 0.5) / (steps - correct + 0.5))
    # A regression of the outcomes on t, divided by p (1 - p), gives about the slope in logits.
    t, squares, t_correct = practice
    mean_t, rate = t / steps.clip(1), (correct + 0.5) / (steps + 1)
    information = (squares - t * mean_t) * rate * (1 - rate)
    slope = (t_correct - mean_t * correct).clip(0) * stretch / information.clip(1)
    slope *= information > _CLEAR_SLOPE
    intercept = (log_odds * stretch - slope * mean_t).clip(-INTERCEPT_LIMIT, INTERCEPT_LIMIT)
    # Where all of a weight's steps have one outcome the likelihood is monotone in it, so its
    # limit is the exact optimum. Newton steps would creep there one logit at a time.
    intercept[(correct == steps) & (steps > 0)] = INTERCEPT_LIMIT
    intercept[(correct == 0) & (steps > 0)] = -INTERCEPT_LIMIT
    slope = np.where((later_correct == later) & (later > 0), SLOPE_LIMIT, slope)
    return {"student": student - student.mean(), "intercept": intercept, "slope": slope}
