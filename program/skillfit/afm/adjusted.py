"""AFM and AFM+S with what is uncertain averaged over: students, items and thin KCs.

Each weight is drawn from a normal distribution whose variance is estimated, and the weights' own
distribution given the data is taken as normal too (a Gaussian variational approximation). Unlike
Laplace's, it stays close where most items are seen once, and its cost is linear in the data.
"""

from functools import partial

import numpy as np
from scipy.special import expit

from skillfit.afm.blocks import Blocks
from skillfit.afm.covariance import Covariance, invert_by_level, level_covariances
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.likelihood import Objective
from skillfit.afm.own_blocks import times_each
from skillfit.afm.posterior import Posterior, overall_loadings
from skillfit.afm.solution import Solution
from skillfit.afm.solver import minimise
from skillfit.afm.terms import ITEM, KC, OVERALL, Weights, adjusted_terms
from skillfit.afm.variance_priors import Variances
from skillfit.arrays import Floats
from skillfit.threads import map_parts

# A fit ends when a round changes the log evidence by less than either of these.
_TOLERANCE, _TOLERANCE_A_STEP = 0.01, 1e-6
_MAX_ROUNDS = 80
_FIRST_TAU_0 = 2.5
# A smaller gain in log evidence is too rough to give the slip's error.
_LEAST_GAIN = 0.25


def fit_adjusted(data: Blocks, afm: Solution, slips: bool) -> list[Posterior]:
    """The adjusted AFM and, with `slips`, AFM+S. They have item effects if the data have items.

    Their objectives differ by the gain in log evidence from one slip for all KCs.
    """
    start = {"student": afm.weights["student"]}
    for name, limit in (("intercept", 3), ("slope", 1)):
        tamed = afm.weights[name].clip(-limit, limit)
        start[f"fixed_{name}"] = np.median(tamed, keepdims=True)
        start[name] = tamed - start[f"fixed_{name}"]
    approximation = _Approximation(data, start)
    variances = approximation.variances
    cost = approximation.improve()
    if variances.follow_repeated_items():
        cost = approximation.improve()
    plain = approximation.posterior(cost)
    if not slips:
        return [plain]
    # The common slip is tested and estimated under priors that say nothing of the logits' scale.
    approximation.free_scale()
    cost = approximation.improve()
    approximation.add_common_slip()
    gain = cost - approximation.improve()
    variances.anchored = True
    variances.follow_repeated_items()
    approximation.free_slips()
    approximation.improve()
    return [plain, approximation.posterior(plain.solution.objective - gain, gain)]


class _Approximation:
    """The weights' means, their covariance and their priors' variances, improved in turn.

    The terms of `plain` are averaged over, and slip weights only estimated. `information` is the
    precision that the data add to the priors', and `spread` each step's logit's variance.
    """

    def __init__(self, data: Blocks, start: Weights) -> None:
        self.layout = self.plain = self._layout(data, slips=False)
        self.weights, self.variances = self.plain.vector(start), Variances(self.plain)
        self.spread: list[Floats] | None = None
        self.converged = False
        first = self._objective().expand(self.weights, rough=True)
        self.information = self._information(first.hessian)

    @staticmethod
    def _layout(data: Blocks, slips: bool) -> Layout:
        return Layout(data, adjusted_terms(data.sizes[ITEM] > 0, data.single_kc, slips))

    def _objective(self) -> Objective:
        objective = Objective(self.layout, self.variances.precisions(self.layout), self.spread)
        if "tau" in self.variances.components:
            # KCs' own slips vary around the common one, which stays as it was estimated.
            for limit in (objective.lower, objective.upper):
                self.layout.named(limit)["tau_0"][:] = self.layout.named(self.weights)["tau_0"]
        return objective

    def _information(self, hessian: Parts) -> Parts:
        """The averaged weights' parts, which come first in each grouping, less their priors."""
        priors = self.variances.precisions(self.plain)
        parts = {
            key: part[: len(priors[key[0]]), : len(priors[key[-1]])]
            for key, part in hessian.items()
            if OVERALL not in key and key != (KC, KC)
        }
        return {key: p - priors[key[0]] if len(key) == 1 else p for key, p in parts.items()}

    def _covariance(self, information: Parts, crossings: bool = True) -> Covariance:
        """Its log determinant is NaN if `information` and the priors make no precision."""
        own = {(g,): information[g,] + p for g, p in self.variances.precisions(self.plain).items()}
        with np.errstate(invalid="ignore"):
            return invert_by_level(self.plain, information | own, crossings=crossings)

    def _unsure(self, covariance: Covariance) -> Weights:
        own = {key[0]: part for key, part in covariance.by_level().parts.items()}
        return _by_term(self.plain, own)

    def improve(self) -> float:
        """Until the negative log evidence, which is returned, stops falling."""
        data, last, change, pace = self.layout.data, np.inf, np.inf, 1.0
        enough = max(_TOLERANCE, _TOLERANCE_A_STEP * data.steps)
        # Wrong answers can curve a slipping model's loss downwards, by more than new priors bear.
        while np.isnan((covariance := self._covariance(self.information)).log_determinant):
            self.information = {key: part / 2 for key, part in self.information.items()}
        for _ in range(_MAX_ROUNDS):
            self.spread = self._spread(covariance)
            # The crossings have a value a step, and are not needed again.
            covariance = covariance.by_level()
            # The means need be no closer than the covariance that they go with.
            tolerance = min(max(change, enough), 1 + self.layout.size / 10)
            found = minimise(self._objective(), self.weights, tolerance=tolerance)
            self.weights, value = found.weights, found.value + covariance.log_determinant / 2
            value += self.variances.divergence(self._unsure(covariance))
            change, pace, last = abs(last - value), pace / 2 if value > last else pace, value
            self.converged = change < enough * max(pace, 0.25)
            if self.converged:
                break
            covariance = self._update(self._information(found.hessian), pace)
            del found
        return value

    def _spread(self, covariance: Covariance) -> list[Floats]:
        find = partial(self.plain.logit_variance, covariance=covariance.parts)
        return list(map_parts(find, range(len(self.plain.data.blocks))))

    def _update(self, target: Parts, pace: float) -> Covariance:
        """Move the information towards `target`, as far as it stays a precision."""
        named, before = self.layout.named(self.weights), dict(self.variances.components)
        while True:
            tried: Parts = {
                k: old + pace * (target[k] - old) for k, old in self.information.items()
            }
            covariance = self._covariance(tried, crossings=False)
            if np.isfinite(covariance.log_determinant):
                for term, unsure in self._unsure(covariance).items():
                    self.variances.improve(term, named[term], unsure, pace)
                covariance = self._covariance(tried)
            if np.isfinite(covariance.log_determinant):
                self.information = tried
                return covariance
            self.variances.components, pace = dict(before), pace / 2

    def free_scale(self) -> None:
        """Only the variances' priors change, so their update needs no look at the data."""
        self.variances.anchored = False
        self._update(self.information, pace=1)

    def add_common_slip(self) -> None:
        named, self.layout = self.layout.named(self.weights), self._layout(self.plain.data, True)
        self.weights = self.layout.vector({**named, "tau_0": _FIRST_TAU_0})
        self.plain.patterns.clear()

    def free_slips(self) -> None:
        """Give each KC its own slip, with the variance that one scoring step suggests."""
        self.variances.add("tau")
        here = self._objective().expand(self.weights, expected=True, rough=True)
        own = invert_by_level(self.layout, here.hessian, crossings=False).parts[KC,]
        tau = -times_each(own, self.layout.part(here.gradient, KC))[-1]
        self.variances.improve("tau", tau, own[-1, -1])

    def posterior(self, cost: float, slip_gain: float | None = None) -> Posterior:
        layout, named = self.layout, self.layout.named(self.weights)
        information = self._objective().expand(self.weights, expected=True).hessian
        own, overall = level_covariances(layout, information), overall_loadings(layout, information)
        loadings = list(overall)
        if ITEM in own:
            knowing = {t.name: named[t.name] for t in self.plain.terms}
            loadings.append(self.variances.scale_error(own[ITEM][0, 0]) * layout.vector(knowing))
        if slip_gain is not None:
            loadings.append(_slip_loading(overall, self.weights[-1], slip_gain))
        solution = Solution(layout.terms, named, cost, self.converged)
        return Posterior.of(solution, layout, own, np.array(loadings))


def _slip_loading(overall: Floats, tau_0: float, gain: float) -> Floats:
    """What the information leaves out of the error of tau_0, the last weight, and of its followers.

    It holds the variances fixed, and those stretch with the slip. The evidence does not: it falls
    by `gain` on the way to no slip, which puts the slip's error at slip / sqrt(2 gain).
    """
    covariance = overall[:, -1] @ overall
    variance = 1 / (2 * max(gain, _LEAST_GAIN) * expit(tau_0) ** 2)
    return covariance / covariance[-1] * np.sqrt(max(variance - covariance[-1], 0))


def _by_term(layout: Layout, own: dict[str, Floats]) -> Weights:
    """Each weight's variance, from its level's covariance."""
    return {
        term.name: covariance[at, at]
        for grouping, covariance in own.items()
        for at, term in enumerate(layout.groupings[grouping])
    }
