"""Our own advice on each KC. It rests on the adjusted fit, and needs that to be clear."""

import numpy as np
import pandas as pd
from scipy.special import expit

from skillfit.afm.posterior import Posterior
from skillfit.afm.terms import KC
from skillfit.arrays import Floats, runs, stable_order
from skillfit.settings import Thresholds
from skillfit.study.sample import Sample
from skillfit.study.tables import Z_95

NO_LEARNING, MORE_PRACTICE, LESS_PRACTICE = "no learning", "more practice", "less practice"
# "No learning" rules out a slope this large, and so large a gain in logits over the usual practice.
_SMALL_SLOPE, _SMALL_GAIN = 0.05, 0.75
# Advice on the amount of practice needs students to have had some.
_LEAST_OPPORTUNITIES = 3


def practice_by_kc(sample: Sample) -> pd.DataFrame:
    """Each KC's steps, students, first opportunity, and the median and busiest student's last."""
    design = sample.design
    student = design.to_tags(design.student)
    order = stable_order(design.kc, student)
    starts, steps = runs(design.kc[order], student[order])
    last = np.maximum.reduceat(design.practice[order], starts).astype(np.int64) + 1
    first = np.minimum.reduceat(design.practice[order], starts).astype(np.int64) + 1
    pairs = pd.DataFrame({"steps": steps, "first": first, "last": last})
    by_kc = pairs.groupby(design.kc[order[starts]])
    table = {
        "observations": by_kc["steps"].sum(),
        "students": by_kc.size(),
        "first_opportunity": by_kc["first"].min(),
        "usual_opportunities": by_kc["last"].median().astype(np.int64),
        "most_opportunities": by_kc["last"].max(),
    }
    return pd.DataFrame(table).reset_index(drop=True)


def advise(
    sample: Sample, fit: Posterior, practice: pd.DataFrame, flags: pd.DataFrame, limits: Thresholds
) -> pd.DataFrame:
    """At most one piece of `advice` a KC, with its reason, and its `cost` in steps.

    The cost is the KC's errors or, where less practice may do, its steps.
    """
    usual, steps = (practice[name].to_numpy() for name in ("usual_opportunities", "observations"))
    start = practice["first_opportunity"].to_numpy()
    first, last = _error_rates(fit, start - 1), _error_rates(fit, usual - 1)
    slope, margin = fit.solution.totals["slope"], Z_95 * fit.errors["slope"]
    known = ~(flags["intercept_not_identified"] | flags["slope_not_identified"]).to_numpy()
    known &= practice["students"].to_numpy() >= limits.min_students
    practised = known & (usual - start + 1 >= _LEAST_OPPORTUNITIES)
    flat = (slope + margin < _SMALL_SLOPE) & ((slope + margin) * (usual - start) < _SMALL_GAIN)
    # A curve that the model does not follow gets no advice, so the observed rates must agree.
    early = _observed(sample, start, start + 1)
    late = _observed(sample, (start + usual) // 2, usual)
    (_, _, first_high), (last_low, _, last_high) = first, last
    low = np.max([first_high, last_high, early, late], axis=0) < limits.low_error
    erring = np.minimum(last_low, late)
    cases = {
        LESS_PRACTICE: practised & low,
        NO_LEARNING: practised & flat & (slope <= margin) & (erring > limits.low_error),
        MORE_PRACTICE: known & (erring > limits.high_error) & (slope > 0),
    }
    advice = np.select(list(cases.values()), list(cases), "")
    reasons = [""] * len(advice)
    for kc in np.flatnonzero(advice != ""):
        opportunity, rates = (start, first) if advice[kc] == LESS_PRACTICE else (usual, last)
        at, (least, rate, most) = opportunity[kc], rates[:, kc]
        reasons[kc] = (
            f"the average student's error rate at opportunity {at} is {rate:.0%} ({least:.0%} to "
            f"{most:.0%}), and the adjusted slope {slope[kc]:z.3f} ({slope[kc] - margin[kc]:z.3f} "
            f"to {slope[kc] + margin[kc]:z.3f})"
        )
    wrong = sample.design.to_tags(~sample.correct)
    errors = np.bincount(sample.design.kc[wrong], minlength=len(steps))
    cost = np.where(advice == LESS_PRACTICE, steps, errors) * (advice != "")
    return pd.DataFrame({"advice": advice, "advice_reason": reasons, "cost": cost})


def _observed(sample: Sample, first: np.ndarray, last: np.ndarray) -> Floats:
    """Each KC's error rate from one opportunity to another."""
    design = sample.design
    inside = (design.practice >= (first - 1)[design.kc]) & (design.practice < last[design.kc])
    wrong = inside & design.to_tags(~sample.correct)
    errors, steps = (np.bincount(design.kc[each], minlength=design.kcs) for each in (wrong, inside))
    return errors / np.maximum(steps, 1)


def _error_rates(fit: Posterior, practice: np.ndarray) -> Floats:
    """(3, KCs): low, estimate and high, for the average student and item, on a KC alone."""
    totals, covariance = fit.solution.totals, fit.covariances[KC]
    logit = totals["student"].mean() + totals["intercept"] + totals["slope"] * practice
    known, steady = expit(logit), expit(totals.get("tau", np.inf))
    # The delta method, for the logit of P(correct) = known * steady.
    by_intercept, by_slope, by_tau = 1 - known, (1 - known) * practice, 1 - steady
    gradient = np.array([by_intercept, by_slope, by_tau][: len(covariance)])
    wrong = (1 - known * steady).clip(1e-12, 1 - 1e-12)
    error = np.sqrt(np.einsum("ik,ijk,jk->k", gradient, covariance, gradient)) / wrong
    return expit(np.log(wrong / (1 - wrong)) + np.outer([-1, 0, 1], Z_95 * error))
