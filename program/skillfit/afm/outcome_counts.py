"""PFA's covariates: a student's earlier successes and failures on a KC."""

from dataclasses import replace

import numpy as np

from skillfit.afm.design import Design
from skillfit.afm.terms import FAILURES, SUCCESSES
from skillfit.arrays import Floats, Mask, runs, stable_order, sum_by

# The weight, in steps, of the KC's own rate in a guess at a student's hidden outcomes.
_PRIOR_STEPS = 2


def with_outcome_counts(design: Design, correct: np.ndarray, hidden: Mask | None = None) -> Design:
    """With each tag's earlier successes and failures on its KC. Only 1 and 0 are outcomes.

    A `hidden` outcome is not looked at. It counts as a share of a success, at the rate of the
    student's earlier known outcomes, so that the counts keep their scale.
    """
    student = design.to_tags(design.student)
    order = stable_order(student, design.kc, design.practice)
    starts, lengths = runs(student[order], design.kc[order])

    def earlier(per_step: Mask) -> Floats:
        values = design.to_tags(per_step)[order]
        before, counts = np.cumsum(values) - values, np.empty(len(order))
        counts[order] = before - before[starts].repeat(lengths)
        return counts

    scored = (correct == 1) | (correct == 0)
    known = scored if hidden is None else scored & ~hidden
    successes, tried = earlier(known & (correct == 1)), earlier(scored)
    if hidden is not None:
        right, seen = (sum_by(design.kc, design.to_tags(s)) for s in (known & correct, known))
        rate, told = ((right + 0.5) / (seen + 1))[design.kc], earlier(known)
        successes += (tried - told) * (successes + _PRIOR_STEPS * rate) / (told + _PRIOR_STEPS)
    return replace(design, tag_covariates={SUCCESSES: successes, FAILURES: tried - successes})
