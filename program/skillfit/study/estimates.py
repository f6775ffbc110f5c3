"""A fit's parameter tables: estimates, 95% intervals, and flags where an interval would mislead."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from skillfit.afm.blocks import cut_blocks
from skillfit.afm.identification import MOST_LINKED_KCS
from skillfit.afm.parameters import (
    INTERCEPT,
    NO_SLIP,
    SLIP,
    SLOPE,
    SLOPE_LIMIT,
    Parameters,
    logistic,
)
from skillfit.afm.solver import count_outcomes
from skillfit.afm.uncertainty import (
    MOST_CELLS,
    MOST_ON_SMALLER_SIDE,
    Uncertainty,
    at_outer_limit,
    estimate_uncertainty,
    remove_bias,
)
from skillfit.arrays import Floats, Mask
from skillfit.parallel import Workers, sharing_cores
from skillfit.study.model import Model
from skillfit.study.sample import Sample

Z_95 = 1.959963984540054
# Past these standard errors, an interval would span a parameter's whole range.
_LARGEST_ERRORS = np.array([[5.0], [2.5], [5.0]])
_SLOPE_OFFSET = 0.1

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


@dataclass(frozen=True, eq=False)
class Estimates:
    """`flags` has a row a KC, and a column of truth values for each of FLAGS.

    `inseparable` lists the sets of KCs that the data cannot tell apart. `tables` are those that
    only this kind of model has, by the names of their files.
    """

    kcs: pd.DataFrame
    flags: pd.DataFrame
    students: pd.DataFrame
    inseparable: list[list[str]]
    notes: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def flagged_kcs(self) -> pd.DataFrame:
        """`kcs` as users get it, with the flags spelt out."""
        kcs, names = self.kcs.copy(), self.flags.columns.to_numpy()
        flags = [FLAG_SEPARATOR.join(names[raised]) for raised in self.flags.to_numpy()]
        kcs.insert(kcs.columns.get_loc("observations") + 1, "flag", flags)
        return kcs


def estimate(sample: Sample, model: Model, workers: Workers) -> Estimates:
    with sharing_cores(workers):
        data, parameters = cut_blocks(sample.design, sample.correct), model.parameters
        centre = remove_bias(data, parameters)
        uncertainty = estimate_uncertainty(data, centre)
    steps, correct, *_ = count_outcomes(data)
    flags, doubtful = _flags(parameters, centre, uncertainty)
    flags = {"always_correct": correct == steps, "never_correct": correct == 0} | flags
    errors = np.where(doubtful, np.nan, uncertainty.kcs)
    intercept, slope = parameters.kc_weights[:SLIP]
    blank = np.full(len(slope), np.nan)
    slip_logit, slip_centre = (-p.slip_logits if p.slips else blank for p in (parameters, centre))
    slip_low, slip_high = _interval(slip_logit, slip_centre, errors[SLIP])
    kcs = {
        "kc": model.kcs,
        "intercept": intercept,
        "intercept_probability": logistic(intercept),
        "slope": slope,
        "slip_probability": np.where(slip_logit <= -NO_SLIP, 0, logistic(slip_logit)),
        "observations": steps.astype(np.int64),
        **_columns("intercept", intercept, centre.kc_weights[INTERCEPT], errors[INTERCEPT]),
        **_columns("slope", slope, centre.kc_weights[SLOPE], errors[SLOPE]),
        "slip_low": logistic(slip_low),
        "slip_high": logistic(slip_high),
        "tau": parameters.kc_weights[SLIP] if parameters.slips else blank,
        "tau_0": np.full(len(slope), parameters.tau_0) if parameters.slips else blank,
    }
    students = {
        "student": model.students,
        "intercept": parameters.theta,
        **_columns("intercept", parameters.theta, centre.theta, uncertainty.students),
        "observations": np.bincount(sample.design.student),
    }
    inseparable = [[model.kcs[kc] for kc in kcs] for kcs in uncertainty.inseparable]
    tables = pd.DataFrame(kcs), pd.DataFrame(flags), pd.DataFrame(students)
    return Estimates(*tables, inseparable, _notes(model, uncertainty))


def _flags(
    parameters: Parameters, centre: Parameters, uncertainty: Uncertainty
) -> tuple[dict[str, Mask], Mask]:
    """The flags by name, and (3, KCs) the estimates that get no interval."""
    at_limit, at_zero = at_outer_limit(parameters)[:SLIP], parameters.kc_weights[SLOPE] <= 0
    unchecked = uncertainty.unidentified is None
    unidentified = (
        at_limit & False if uncertainty.unidentified is None else uncertainty.unidentified
    )
    doubtful = uncertainty.kcs > _LARGEST_ERRORS
    doubtful[:SLIP] |= at_outer_limit(centre)[:SLIP]
    vague = doubtful[:SLIP] & ~unidentified & ~at_limit
    doubtful[:SLIP] |= at_limit | unidentified
    doubtful[SLOPE] |= at_zero
    flags = {
        "intercept_at_limit": at_limit[INTERCEPT],
        "slope_at_limit": at_limit[SLOPE],
        "slope_at_zero": at_zero & ~unidentified[SLOPE],
        "intercept_not_identified": unidentified[INTERCEPT],
        "slope_not_identified": unidentified[SLOPE],
        "intercept_undetermined": vague[INTERCEPT],
        "slope_undetermined": vague[SLOPE],
        "not_checked": np.full(len(at_zero), unchecked),
    }
    return flags, doubtful


def _interval(value: Floats, centre: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Around the estimate without its bias, but never leaving out the estimate itself."""
    return np.minimum(centre - Z_95 * error, value), np.maximum(centre + Z_95 * error, value)


def _columns(name: str, value: Floats, centre: Floats, error: Floats) -> dict[str, Floats]:
    if name == "slope":
        # Steeper slopes have larger errors, so the interval is even in log(slope + offset).
        shifted = centre + _SLOPE_OFFSET
        ends = _interval(np.log(value + _SLOPE_OFFSET), np.log(shifted), error / shifted)
        low, high = ((np.exp(end) - _SLOPE_OFFSET).clip(0, SLOPE_LIMIT) for end in ends)
    else:
        low, high = _interval(value, centre, error)
    return {f"{name}_se": error, f"{name}_low": low, f"{name}_high": high}


def _notes(model: Model, uncertainty: Uncertainty) -> list[str]:
    if not np.isnan(uncertainty.students).any():
        return []
    reason = (
        f"more than {MOST_LINKED_KCS:,} KCs are linked by shared steps"
        if uncertainty.unidentified is None
        else f"students x KC parameters is over {MOST_CELLS:,}, "
        f"or both are over {MOST_ON_SMALLER_SIDE:,}"
    )
    return [f"{model.name} has no standard errors, because {reason}."]
