"""Flags on the KC estimates that the data leave unbounded or open."""

import numpy as np
import pandas as pd

from skillfit.afm.additive import count_outcomes
from skillfit.afm.blocks import Blocks
from skillfit.afm.identification import identify
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solution import Solution
from skillfit.afm.terms import AFM_TERMS, INTERCEPT_LIMIT, KC, NO_SLIP, SLOPE_LIMIT

FLAG_SEPARATOR = "; "
FLAGS = {
    "always_correct": "every first attempt was correct, so the estimates are limits",
    "never_correct": "no first attempt was correct, so the estimates are limits",
    "intercept_at_limit": "the intercept stopped at its limit of 10 or -10",
    "slope_at_limit": "the slope stopped at its limit of 5",
    "slope_at_zero": "the slope is held at its lower limit of 0",
    "intercept_not_identified": "other values of the intercept fit exactly as well",
    "slope_not_identified": "other values of the slope fit exactly as well",
    "intercept_undetermined": "the data barely bound the intercept",
    "slope_undetermined": "the data barely bound the slope",
    "not_checked": "too many KCs share steps to check whether they can be told apart",
}
# Past these standard errors, an interval would span the parameter's whole range.
_LARGEST_ERRORS = {"intercept": INTERCEPT_LIMIT / 2, "slope": SLOPE_LIMIT / 2}


def no_flags(kcs: int) -> pd.DataFrame:
    return pd.DataFrame(False, range(kcs), list(FLAGS))


def flag_estimates(data: Blocks, solution: Solution) -> tuple[pd.DataFrame, list[list[int]]]:
    """For AFM or AFM+S: a column for each of FLAGS, and the sets of KCs that trade off exactly."""
    weights, flags = solution.weights, no_flags(data.sizes[KC])
    steps, correct, *_ = count_outcomes(data, KC)
    flags["always_correct"], flags["never_correct"] = correct == steps, correct == 0
    slips = weights.get("tau_0", NO_SLIP) < NO_SLIP
    layout = Layout(data, solution.terms if slips else AFM_TERMS)
    held = np.array([np.abs(weights[t.name]) >= t.limits[1] for t in layout.groupings[KC]])
    information = Objective(layout).expand(layout.vector(weights), expected=True).hessian
    found = identify(layout, information, held)
    flags["not_checked"] = found is None
    for row, (name, largest) in enumerate(_LARGEST_ERRORS.items()):
        flags[f"{name}_at_limit"] = held[row]
        if found:
            flags[f"{name}_not_identified"] = found.unidentified[row]
            vague = found.variances[row] > largest**2
            flags[f"{name}_undetermined"] = vague & ~found.unidentified[row]
    flags["slope_at_zero"] = (weights["slope"] <= 0) & ~flags["slope_not_identified"]
    return flags, found.inseparable if found else []
