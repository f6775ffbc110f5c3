"""Fitting AFM+S, which is not convex: where its searches start, and which optimum is kept."""

from functools import partial
from math import inf, log

import numpy as np
from scipy.special import logit

from skillfit.afm.additive import as_solution, count_outcomes, fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solution import Solution
from skillfit.afm.solver import TOLERANCE, Minimum, minimise
from skillfit.afm.terms import AFM_S_TERMS, KC, NO_SLIP, OVERALL, SLOPE_LIMIT, STUDENT
from skillfit.arrays import Floats, Mask

# AFM+S starts from AFM's solution with (tau_0, slopes times this): slips that are rare, that are
# most errors, and that follow fast learning. Each kind is the best optimum on some real data.
_STARTS = ((3.0, 1), (0.5, 1), (2.0, 4))
# Points this close, in every KC weight and in the objective, lie in one valley.
_SAME_WEIGHTS, _SAME_VALUE = 0.5, 0.01
# Searches that only choose among valleys end sooner the more KCs there are, since some KC
# is then always creeping along its valley. The tolerance for each KC grows up to this many.
_MANY_KCS = 1000
# A KC is tried with the steepest slope if a first guess at that loses less than this.
_PROMISING = 3.0
# A pilot has this many steps, and as many for each KC, and is at most this share of the data.
_PILOT_STEPS, _PILOT_STEPS_A_KC, _PILOT_SHARE = 20_000, 100, 0.25
_PILOT_STUDENTS, _RARE_SLIPS = 30, 4.0
# Only quartiles are taken from a pilot, so its searches may end this far from a minimum.
_PILOT_TOLERANCE_A_KC = 0.03
# While a step expects more than this for each KC, the search from a pilot is far from its end.
_FAR_A_KC = 0.2
# Where slips gain less than this, or some KC's odds of a slip are over this times the common ones,
# single KCs may have better valleys, which a pilot cannot see.
_CLEAR_GAIN, _UNEVEN_SLIPS = 10.0, 5.0


def fit_afm_s(
    data: Blocks, afm: Solution, tolerance: float = TOLERANCE, scoring_above: float = inf
) -> Solution:
    """The best of a few fixed starts from AFM's solution, and of AFM itself (no slip).

    Groups of KCs that share no step hang together only through the students and tau_0. So each
    takes the best of the valleys that the starts found for it, before the last search.
    """
    layout = Layout(data, AFM_S_TERMS)
    objective, beyond_students = Objective(layout), slice(layout.slices[STUDENT].stop, None)
    best = _no_slip(layout, afm)
    groups = int(data.kc_groups.max()) + 1
    rough = max(TOLERANCE * groups * min(groups, _MANY_KCS), tolerance)

    def leads_to_best(end: Floats, value: float) -> bool:
        apart = np.abs(end - best.weights)[beyond_students].max()
        return bool(apart < _SAME_WEIGHTS) and value > best.value - _SAME_VALUE

    # KCs that share steps can cross a plateau together, where a rough search would stop.
    enough = rough if data.single_kc else tolerance
    search = partial(minimise, tolerance=enough, scoring_above=scoring_above)
    ends, margin = [], max(10 * TOLERANCE, tolerance)
    for tau_0, steeper in _STARTS:
        slope = np.minimum(afm.weights["slope"] * steeper, SLOPE_LIMIT)
        start = layout.vector({**afm.weights, "tau_0": tau_0, "slope": slope})
        ends.append(search(objective, start, is_pointless=leads_to_best))
        # A search that was given up has not converged, and must not replace one that has.
        if ends[-1].value < best.value - (
            margin if ends[-1].converged else max(margin, _SAME_VALUE)
        ):
            best = ends[-1]
    if rough > tolerance:
        lowest, *others = (end.weights for end in sorted(ends, key=lambda end: end.value))
        best = minimise(
            objective, _best_of_each_group(objective, lowest, others, rough), tolerance=tolerance
        )
    better = best.value < afm.objective - margin
    return as_solution(layout, best if better else _no_slip(layout, afm))


def _no_slip(layout: Layout, afm: Solution) -> Minimum:
    plain = layout.vector({**afm.weights, "tau_0": NO_SLIP})
    return Minimum(plain, afm.objective, afm.converged, {})


def _best_of_each_group(
    objective: Objective, weights: Floats, others: list[Floats], rough: float
) -> Floats:
    """`weights`, with a group's replaced by others' or the steepest slopes where that is better."""
    layout, weights = objective.layout, weights.copy()
    own, least = layout.part(weights, KC), objective.by_kc_group(weights)

    def with_kcs(kcs: Floats) -> Floats:
        tried = weights.copy()
        layout.part(tried, KC)[:] = kcs
        return tried

    def offer(kcs: Floats) -> None:
        values = objective.by_kc_group(with_kcs(kcs))
        own[:, values < least] = kcs[:, values < least]
        np.minimum(values, least, out=least)

    for other in others:
        kcs = layout.part(other, KC).copy()
        kcs[-1] += other[-1] - weights[-1]
        if np.abs(kcs - own).max() >= _SAME_WEIGHTS:
            offer(kcs)
    # At the steepest slope, every error after the first opportunity is a slip. The guess at its
    # rate adds one slip at the common rate.
    *_, later, correct = count_outcomes(layout.data, KC)
    steps = 1 + np.exp(weights[-1])
    tau = (
        logit((correct + steps - 1) / (later + steps)) - weights[-1]
        if weights[-1] < 20
        else own[-1]
    )
    steep = np.array([own[0], np.full(len(later), SLOPE_LIMIT), tau])
    promising = objective.by_kc_group(with_kcs(steep)) < least + _PROMISING
    if (promising := promising & (later > 0) & (own[1] < SLOPE_LIMIT)).any():
        start, held = with_kcs(np.where(promising, steep, own)), Objective(layout)
        held.hold(start, STUDENT, OVERALL)
        # A slope that is free crawls back to the valley that is known already.
        layout.named(held.lower)["slope"][promising] = SLOPE_LIMIT
        offer(layout.part(minimise(held, start, tolerance=rough).weights, KC))
    return weights


def fit_afm_s_from_pilot(
    data: Blocks, afm: Solution, design: Design, correct: Mask
) -> Solution | None:
    """One search, from what the starts found for some of the students.

    The start is AFM's solution, stretched as the pilot's slips stretch the pilot's AFM. None for
    small data, and unless the search finds clear slips that are much alike for all KCs.
    """
    steps = max(_PILOT_STEPS, _PILOT_STEPS_A_KC * design.kcs)
    share = max(steps / len(design), _PILOT_STUDENTS / design.students)
    if share > _PILOT_SHARE:
        return None
    chosen = design.student % int(1 / share) == 0
    pilot = Blocks(design.where(chosen).renumbered()[0], correct[chosen])
    tolerance = _PILOT_TOLERANCE_A_KC * design.kcs
    before = fit_afm(pilot, tolerance)
    after = fit_afm_s(pilot, before, tolerance, scoring_above=0).weights
    start = {"tau_0": np.minimum(after["tau_0"], _RARE_SLIPS)}
    for name, weights in afm.weights.items():
        # Quartiles, since the pilot's thin KCs can run to their limits.
        (low, high), (new_low, new_high) = (
            np.quantile(w[name], [0.25, 0.75]) for w in (before.weights, after)
        )
        stretch = np.clip((new_high - new_low + 0.01) / (high - low + 0.01), 1, 4)
        start[name] = (weights - (low + high) / 2) * stretch + (new_low + new_high) / 2
    layout = Layout(data, AFM_S_TERMS)
    objective = Objective(layout)
    weights = layout.vector(start).clip(objective.lower, objective.upper)
    found = minimise(objective, weights, scoring_above=_FAR_A_KC * design.kcs)
    alike = layout.named(found.weights)["tau"].min() > -log(_UNEVEN_SLIPS)
    clear = found.value < afm.objective - _CLEAR_GAIN
    return as_solution(layout, found) if clear and alike else None
