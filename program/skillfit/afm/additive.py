"""Fitting AFM, which is convex, from a start that saves it steps."""

import numpy as np

from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solution import Solution
from skillfit.afm.solver import Minimum, minimise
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


def fit_afm(data: Blocks) -> Solution:
    layout = Layout(data, AFM_TERMS)
    return as_solution(layout, minimise(Objective(layout), layout.vector(_afm_start(data))))


def as_solution(layout: Layout, found: Minimum) -> Solution:
    return Solution(layout.terms, layout.named(found.weights), found.value, found.converged)


def count_outcomes(data: Blocks, grouping: str) -> Floats:
    """For each level: steps and correct steps. For KCs, also both after the first opportunity."""
    cells = data.cells(grouping)
    counts = np.zeros((4 if grouping == KC else 2, data.sizes[grouping]))
    for block, partition, owned in zip(data.blocks, cells.partitions, cells.owned, strict=True):
        correct = block.from_steps(block.correct.astype(float), cells.place)
        counted = [np.ones(len(correct)), correct]
        if grouping == KC:
            later = np.minimum(block.covariate(PRACTICE, cells.place), 1)
            counted += [later, later * correct]
        counts[:, owned] += [partition.sum(each) for each in counted]
    return counts


def _afm_start(data: Blocks) -> Weights:
    # Each student's log odds against everyone's, after five more steps at everyone's rate.
    steps, correct = count_outcomes(data, STUDENT)
    rate = (correct.sum() + 0.5) / (data.steps + 1)
    student = np.log((correct + 5 * rate) / (steps - correct + 5 * (1 - rate)))
    steps, correct, later, later_correct = count_outcomes(data, KC)
    # Averaging over students shrinks a logit by about sqrt(1 + var(theta) pi / 8).
    stretch = np.sqrt(1 + student.var() * np.pi / 8) / (steps.sum() / data.steps)
    log_odds = np.log((correct + 0.5) / (steps - correct + 0.5))
    intercept = (log_odds * stretch).clip(-INTERCEPT_LIMIT, INTERCEPT_LIMIT)
    # Where all of a weight's steps have one outcome the likelihood is monotone in it, so its
    # limit is the exact optimum. Newton steps would creep there one logit at a time.
    intercept[(correct == steps) & (steps > 0)] = INTERCEPT_LIMIT
    intercept[(correct == 0) & (steps > 0)] = -INTERCEPT_LIMIT
    slope = np.where((later_correct == later) & (later > 0), SLOPE_LIMIT, 0)
    return {"student": student - student.mean(), "intercept": intercept, "slope": slope}
