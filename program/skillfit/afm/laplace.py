"""Mixed models, by the Laplace approximation to the marginal likelihood, as lme4's glmer has it.

With u the random weights' best values, f the penalised loss there, H its Hessian by u, and S_g
the covariance of each of the L_g levels of grouping g, the negative log-likelihood is

    F = f + log|H| / 2 + sum(L_g log|S_g|) / 2.

It is minimised over the fixed effects and the S_g, by a quasi-Newton method with exact gradients.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from skillfit.afm.blocks import Blocks
from skillfit.afm.covariance import Covariance, Elimination, invert_by_level, level_covariances
from skillfit.afm.layout import Derivatives, Layout, Parts
from skillfit.afm.likelihood import A, Objective, odds_against
from skillfit.afm.posterior import Posterior, overall_loadings
from skillfit.afm.semidefinite import nearest_semidefinite_step
from skillfit.afm.solution import Solution
from skillfit.afm.solver import minimise
from skillfit.afm.system import ReducedSystem
from skillfit.afm.terms import OVERALL, Terms
from skillfit.arrays import Floats

# The search ends when its next step expects F to fall by less than this.
_TOLERANCE = 1e-4
# While a step expects more than this, the curvature is found afresh rather than updated.
_FAR = 0.3
_MAX_STEPS, _HALVINGS = 100, 6
# Variances, in squared logits of a typical step. The least keeps every S_g invertible.
_FIRST_VARIANCE, _FIRST_SLOPE_VARIANCE, _LEAST_VARIANCE = 0.5, 0.1, 1e-6
_MOST_VARIANCE, _LEAST_INFORMATION = 400.0, 1e-4


def _mean_squares(layout: Layout, grouping: str) -> Floats:
    """Of each term's covariate, where that is not 0. It is 0 for a covariate that always is."""
    blocks, place, squares = layout.data.blocks, layout.data.cells(grouping).place, []
    for name in (term.covariate for term in layout.groupings[grouping]):
        values = [block.covariate(name, place) for block in blocks] if name else [np.ones(1)]
        squares.append(sum(v @ v for v in values) / max(sum(map(np.count_nonzero, values)), 1))
    return np.array(squares)


def _units(layout: Layout, grouping: str) -> Floats:
    """For each term, the variance of its weights that adds 1 to that of a typical logit."""
    return 1 / _mean_squares(layout, grouping).clip(1)


def penalised(layout: Layout, covariances: dict[str, Floats]) -> Objective:
    """f, where a level's weights have these covariances. Other groupings keep their penalties."""
    least = {g: np.diag(_LEAST_VARIANCE * _units(layout, g)) for g in covariances}
    return Objective(layout, {g: np.linalg.inv(s + least[g]) for g, s in covariances.items()})


@dataclass(frozen=True, eq=False)
class _Point:
    """`parameters` are each S_g, flattened, and then the fixed effects."""

    parameters: Floats
    weights: Floats
    value: float
    gradient: Floats
    hessian: Parts
    covariance: Covariance
    precisions: dict[str, Floats]
    converged: bool


class _Marginal:
    """F and its derivatives. Where an exact inverse of H is slow, levels stand in for it."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.fixed, self.exact = layout, layout.slices[OVERALL], Elimination(layout)
        self.random = {g: terms for g, terms in layout.groupings.items() if g != OVERALL}
        edges = np.cumsum([0, *(len(terms) ** 2 for terms in self.random.values())])
        self.places = dict(zip(self.random, (slice(*at) for at in pairwise(edges)), strict=True))

    def covariances(self, parameters: Floats) -> dict[str, Floats]:
        return {g: parameters[at].reshape(len(self.random[g]), -1) for g, at in self.places.items()}

    def start(self) -> _Point:
        first = {}
        for grouping, terms in self.random.items():
            shares = [_FIRST_SLOPE_VARIANCE if t.covariate else _FIRST_VARIANCE for t in terms]
            units = _units(self.layout, grouping) * (_mean_squares(self.layout, grouping) > 0)
            first[grouping] = np.diag(units * shares)
        zeros, rough = np.zeros(self.layout.size), np.sqrt(self.layout.size)
        weights = minimise(penalised(self.layout, first), zeros, tolerance=rough).weights
        return self.at(np.concatenate([*first.values(), weights[self.fixed]], axis=None), weights)

    def at(self, parameters: Floats, start: Floats) -> _Point:
        layout, weights = self.layout, start.copy()
        weights[self.fixed] = parameters[self.fixed.start - self.fixed.stop :]
        objective = penalised(layout, self.covariances(parameters))
        precisions = {grouping: objective.precisions[grouping][:, :, 0] for grouping in self.random}
        objective.hold(weights, OVERALL)
        found = minimise(objective, weights, tolerance=_TOLERANCE * 10)
        weights, here = found.weights, objective.expand(found.weights)
        invert = self.exact.invert if self.exact.is_quick else lambda h: invert_by_level(layout, h)
        covariance = invert(here.hessian)
        # log|H| / 2 has the gradient r by the weights, so moving u costs it s = H^-1 r.
        r = self._log_determinant_gradient(weights, covariance)
        system = ReducedSystem(layout, here.hessian)
        s = system.solve_all(r, objective.lower < objective.upper)
        value, gradient = here.value + covariance.log_determinant / 2 - float(s @ here.gradient), []
        pull = objective.pull(weights) - here.gradient
        for grouping, precision in precisions.items():
            levels = layout.data.sizes[grouping]
            value -= levels * np.linalg.slogdet(precision)[1] / 2
            # dF/dS = (L P - P sum(V + u u' - s u' - u s') P) / 2, where P = S^-1.
            pu, ps = layout.part(pull, grouping), precision @ layout.part(s, grouping)
            spread = precision @ covariance.parts[grouping,].sum(axis=2) @ precision
            half = (levels * precision - spread - pu @ pu.T + 2 * pu @ ps.T) / 4
            gradient.append(half + half.T)
        s[system.students] = 0
        gradient.append((here.gradient + system.reduce(r) - system.multiply(s))[self.fixed])
        flat = np.concatenate(gradient, axis=None)
        return _Point(
            parameters, weights, value, flat, here.hessian, covariance, precisions, found.converged
        )

    def _log_determinant_gradient(self, weights: Floats, covariance: Covariance) -> Floats:
        """Z' (w' z'Vz) / 2, where w' = p (1 - p) (1 - 2 p) is how a step's curvature changes."""
        layout, named = self.layout, self.layout.named(weights)

        def of_block(at: int) -> tuple[float, Derivatives]:
            p = 1 / (1 + odds_against(layout.logit(at, named, A)))
            return 0, {(A,): layout.logit_variance(at, covariance.parts) * p * (1 - p) * (0.5 - p)}

        return layout.add_up(of_block, second=False)[1]

    def has_run_away(self, point: _Point) -> bool:
        """Where the data separate, or most levels have one step, F can fall for ever."""
        covariances = self.covariances(point.parameters).items()
        return any(
            (s.diagonal() > _MOST_VARIANCE * _units(self.layout, g)).any() for g, s in covariances
        )

    def curvature(self, point: _Point) -> tuple[Floats, list[tuple[slice, Floats]]]:
        """Fisher's information if levels were independent, and for each S_g a level's mean Q.

        Q = P - P V P is what a level's data say of its weights. S_g has sum(Q x Q) / 2.
        """
        blocks, metrics = [], []
        for grouping, precision in point.precisions.items():
            own = point.covariance.parts[grouping,]
            q = precision[:, :, None] - np.einsum("ij,jkl,km->iml", precision, own, precision)
            # A variance that no data see has no information, and rounding can leave less than none.
            units, least = _units(self.layout, grouping) ** 0.5, _LEAST_INFORMATION
            values, vectors = np.linalg.eigh(q.mean(axis=2) * np.outer(units, units))
            lacking = (vectors * (np.maximum(np.abs(values), least) - values)) @ vectors.T
            q += (lacking / np.outer(units, units))[:, :, None]
            blocks.append(np.einsum("ijl,kml->ikjm", q, q).reshape(precision.size, -1) / 2)
            metrics.append((self.places[grouping], q.mean(axis=2) * (q.shape[2] / 2) ** 0.5))
        loadings = overall_loadings(self.layout, point.hessian)[:, self.fixed]
        return block_diag(*blocks, np.linalg.inv(loadings.T @ loadings)), metrics


def fit_mixed(data: Blocks, terms: Terms, *, exact_value: bool = True) -> Solution:
    """Without `exact_value`, a large fit's objective is left as the search saw it."""
    marginal = _Marginal(Layout(data, terms))
    point, converged = _search(marginal)
    value = point.value
    if exact_value and not marginal.exact.is_quick:
        exact = marginal.exact.log_determinant(point.hessian)
        value += (exact - point.covariance.log_determinant) / 2
    weights = marginal.layout.named(point.weights)
    return Solution(terms, weights, float(value), converged, marginal.covariances(point.parameters))


def mixed_posterior(data: Blocks, solution: Solution) -> Posterior:
    layout = Layout(data, solution.terms)
    here = penalised(layout, solution.covariances).expand(layout.vector(solution.weights))
    own, overall = level_covariances(layout, here.hessian), overall_loadings(layout, here.hessian)
    return Posterior.of(solution, layout, own, overall)


def _search(marginal: _Marginal) -> tuple[_Point, bool]:
    point, fresh = marginal.start(), True
    for _ in range(_MAX_STEPS):
        if fresh:
            curvature, metrics = marginal.curvature(point)
        move = nearest_semidefinite_step(point.parameters, point.gradient, curvature, metrics)
        expected = -float(move @ (point.gradient + curvature @ move / 2))
        if expected < _TOLERANCE:
            return point, point.converged
        if marginal.has_run_away(point):
            break
        for _ in range(_HALVINGS):
            tried = marginal.at(point.parameters + move, point.weights)
            if tried.value < point.value:
                break
            move = move / 3
        else:
            if fresh:
                return point, expected < 100 * _TOLERANCE
            fresh = True
            continue
        change, bent = tried.gradient - point.gradient, curvature @ move
        point, fresh = tried, expected > _FAR
        # BFGS, unless the change in the gradient is too faint to keep the curvature positive.
        if change @ move > 1e-3 * (bent @ move):
            curvature = curvature + np.outer(change, change) / (change @ move)
            curvature -= np.outer(bent, bent) / (bent @ move)
    return point, False
