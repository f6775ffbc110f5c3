"""AFM and AFM+S with what is uncertain averaged over: students, items and thin KCs.

Each weight is drawn from a normal distribution whose variance is estimated, and the weights' own
distribution given the data is taken as normal too (a Gaussian variational approximation). Unlike
Laplace's, it stays close where most items are seen once, and its cost is linear in the data.
"""

from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from skillfit.afm.blocks import Blocks
from skillfit.afm.covariance import Covariance, invert_by_level
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.likelihood import Objective
from skillfit.afm.posterior import Posterior
from skillfit.afm.solution import Solution
from skillfit.afm.solver import minimise
from skillfit.afm.system import times_each
from skillfit.afm.terms import ITEM, KC, KNOWING, OVERALL, RANDOM, Weights, adjusted_terms
from skillfit.arrays import Floats
from skillfit.parallel import map_parts

# The prior of each SD is log-normal: its median, and the SD of its logarithm. It decides only
# where the data cannot, as when no item is seen twice.
_PRIORS = {
    "student": (0.8, 0.7),
    "item": (0.6, 0.7),
    "intercept": (1.2, 0.7),
    "slope": (0.15, 1.0),
    "tau": (0.3, 0.7),
}
_TOLERANCE, _TOLERANCE_A_STEP, _MAX_ROUNDS = 0.01, 1e-6, 60
_FIRST_TAU_0, _NO_VARIANCE = 2.5, 1e-8


class _Approximation:
    """The weights' distribution, and the variances of their priors, improved in turn.

    Slip weights are only estimated, not averaged over. `information` is the precision that the
    data add to the priors', and `spread` the variance that results for each step's logit.
    """

    def __init__(
        self, data: Blocks, start: Weights, slips: bool, like: "_Approximation | None"
    ) -> None:
        terms = adjusted_terms(data.sizes[ITEM] > 0, data.single_kc, slips)
        self.layout, self.converged = Layout(data, terms), False
        self.weights = self.layout.vector(start)
        self.averaged = [t.name for t in terms if t.penalty is RANDOM and t.factor == KNOWING]
        self.variances = {name: _PRIORS[name][0] ** 2 for name in self.averaged}
        self.variances |= like.variances if like else {}
        self.variances["tau"] = _NO_VARIANCE
        self.plain: Layout = like.plain if like else self.layout
        self.information: Parts = (
            like.information
            if like
            else self._information(self.objective(None).expand(self.weights).hessian)
        )

    def objective(self, spread: list[Floats] | None) -> Objective:
        return Objective(self.layout, self._precisions(self.layout), spread)

    def _precisions(self, layout: Layout) -> dict[str, Floats]:
        return {
            grouping: np.diag([1 / self.variances[term.name] for term in terms])
            for grouping, terms in layout.groupings.items()
            if grouping != OVERALL
        }

    def _information(self, hessian: Parts) -> Parts:
        """The averaged weights' parts, which come first in each grouping, less their priors."""
        precisions = self._precisions(self.plain)
        return {
            key: part[: len(precisions[key[0]]), : len(precisions[key[-1]])]
            - (precisions[key[0]][:, :, None] if len(key) == 1 else 0)
            for key, part in hessian.items()
            if OVERALL not in key and key != (KC, KC)
        }

    def _covariance(self, information: Parts) -> Covariance:
        priors = {
            (g,): information[g,] + p[:, :, None] for g, p in self._precisions(self.plain).items()
        }
        with np.errstate(invalid="ignore"):
            return invert_by_level(self.plain, information | priors)

    def improve(self) -> float:
        """Until the negative log evidence, which is returned, stops falling."""
        data, last, change, pace = self.layout.data, np.inf, np.inf, 1.0
        enough = max(_TOLERANCE, _TOLERANCE_A_STEP * data.steps)
        covariance = self._covariance(self.information)
        for _ in range(_MAX_ROUNDS):
            find = partial(self.plain.logit_variance, covariance=covariance.parts)
            self.spread = list(map_parts(find, range(len(data.blocks))))
            tolerance = min(max(change, enough), 1 + self.layout.size / 10)
            found = minimise(self.objective(self.spread), self.weights, tolerance=tolerance)
            self.weights, unsure = found.weights, _diagonals(self.plain, covariance.parts)
            value = found.value + covariance.log_determinant / 2
            value += sum(_divergence(n, self.variances[n], unsure[n]) for n in self.averaged)
            change, pace, last = abs(last - value), pace / 2 if value > last else pace, value
            if change < enough * max(pace, 0.25):
                self.converged = True
                break
            assert found.hessian
            covariance = self._update(self._information(found.hessian), pace)
        return value

    def _update(self, target: Parts, pace: float) -> Covariance:
        """Move the information towards `target`, as far as it stays a precision."""
        named, variances = self.layout.named(self.weights), dict(self.variances)
        while True:
            tried: Parts = {
                key: old + pace * (target[key] - old) for key, old in self.information.items()
            }
            covariance = self._covariance(tried)
            if np.isfinite(covariance.log_determinant):
                unsure = _diagonals(self.plain, covariance.parts)
                for name in self.averaged:
                    best = _best_variance(name, variances[name], named[name], unsure[name])
                    self.variances[name] *= (best / variances[name]) ** pace
                covariance = self._covariance(tried)
            if np.isfinite(covariance.log_determinant):
                self.information = tried
                return covariance
            self.variances, pace = dict(variances), pace / 2

    def free_slips(self) -> None:
        """Give each KC its own slip, with the variance that their scores suggest."""
        self.variances["tau"] = variance = max(self.variances["tau"], _PRIORS["tau"][0] ** 2)
        here = self.objective(self.spread).expand(self.weights, expected=True)
        covariance = invert_by_level(self.layout, here.hessian).parts
        move = times_each(covariance[KC,], self.layout.part(here.gradient, KC))[-1]
        tau = self.layout.named(self.weights)["tau"] - move
        self.variances["tau"] = _best_variance("tau", variance, tau, covariance[KC,][-1, -1])

    def result(self, cost: float) -> Posterior:
        objective, named = self.objective(self.spread), self.layout.named(self.weights)
        priors = {g: np.linalg.inv(p) for g, p in self._precisions(self.layout).items()}
        solution = Solution(self.layout.terms, named, cost, self.converged, priors)
        information = objective.expand(self.weights, expected=True).hessian
        return Posterior.of(solution, self.layout, information)


def fit_adjusted(data: Blocks, afm: Solution, slips: bool) -> list[Posterior]:
    """The adjusted AFM and, with `slips`, the adjusted AFM+S after it.

    Their objectives are the negative log evidence, AFM+S's with one slip for all KCs.
    """
    start = {"student": afm.weights["student"]}
    for name, limit in (("intercept", 3), ("slope", 1)):
        tamed = afm.weights[name].clip(-limit, limit)
        start[f"fixed_{name}"] = np.median(tamed, keepdims=True)
        start[name] = tamed - start[f"fixed_{name}"]
    plain = _Approximation(data, start, False, None)
    fits = [plain.result(plain.improve())]
    if slips:
        start = fits[0].solution.weights | {"tau_0": np.array([_FIRST_TAU_0])}
        slipping = _Approximation(data, start, True, plain)
        cost = slipping.improve()
        slipping.free_slips()
        slipping.improve()
        fits.append(slipping.result(cost))
    return fits


def _diagonals(layout: Layout, covariance: Parts) -> Weights:
    return {
        term.name: covariance[grouping,][at, at]
        for grouping, terms in layout.groupings.items()
        for at, term in enumerate(terms)
        if grouping != OVERALL
    }


def _prior_cost(name: str, variance: float) -> float:
    median, width = _PRIORS[name]
    return float(np.log(variance / median**2) / (2 * width)) ** 2 / 2


def _divergence(name: str, variance: float, unsure: Floats) -> float:
    """A term's share of the divergence from the prior, beside the penalty and the determinant."""
    return float((np.log(variance) + unsure / variance - 1).sum()) / 2 + _prior_cost(name, variance)


def _best_variance(name: str, variance: float, weights: Floats, unsure: Floats) -> float:
    """If each level's data were one normal observation, of the precision that they now add."""
    precision, pull = (1 / unsure - 1 / variance).clip(0), np.square(weights / unsure)

    def cost(logarithm: float) -> float:
        tried = np.exp(logarithm)
        shrinkage = 1 + tried * precision
        return (np.log(shrinkage) - tried * pull / shrinkage).sum() / 2 + _prior_cost(name, tried)

    bounds = np.log(variance) - 8, np.log(variance) + 2
    return float(np.exp(minimize_scalar(cost, bounds=bounds, options={"xatol": 3e-3}).x))
