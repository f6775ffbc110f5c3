"""The objective of every model, with its gradient and its sparse Hessian.

A step has a logit a for knowing and, where the model slips, a logit b for not slipping.
Derivatives by a and b are found for each step; the layout sums them by weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from skillfit.afm.layout import Derivatives, Layout, Parts
from skillfit.afm.own_blocks import times_each
from skillfit.afm.terms import KC, KNOWING, NOT_SLIPPING, Weights
from skillfit.arrays import Floats, sum_by
from skillfit.threads import map_parts

A, B = KNOWING, NOT_SLIPPING
_SHARES = np.array([1, 4, 1]) / 6
# Single precision pays from this many steps on. It moves the value by less than this for each.
_ROUGH_FROM_STEPS, _ROUGH_ERROR = 50_000, 1e-7
# Logits are held inside these, so that no product of four odds overflows. s(limit) rounds to 1.
_LOGIT_LIMITS = {np.dtype(np.float64): 150.0, np.dtype(np.float32): 21.0}


@dataclass(frozen=True, eq=False)
class Expansion:
    """The objective at a point, with its derivatives there. `rough` is as in `Objective.expand`."""

    value: float
    gradient: Floats
    hessian: Parts
    rough: bool = False


class Objective:
    """-log likelihood + penalty, as a function of the layout's vector of weights.

    The penalty draws towards `centre`. `precisions` replace a grouping's penalties with a matrix,
    (m, m) or one for each level, (m, m, levels). `variances` have, for each block, the variance
    of each step's logit a, over which its loss is then averaged.
    """

    def __init__(
        self,
        layout: Layout,
        precisions: Mapping[str, Floats] | None = None,
        variances: list[Floats] | None = None,
    ) -> None:
        self.layout = layout
        given = {g: np.diag([t.penalty or 0.0 for t in own]) for g, own in layout.groupings.items()}
        self.precisions = {g: np.atleast_3d(p) for g, p in (given | dict(precisions or {})).items()}
        self.lower, self.upper = (
            layout.vector({term.name: term.limits[side] for term in layout.terms})
            for side in (0, 1)
        )
        self.centre: Floats = np.zeros(layout.size)
        self._slip_terms = [term for term in layout.terms if term.factor == B]
        self._nodes = variances and [np.sqrt(3 * variance) for variance in variances]

    @property
    def slips(self) -> bool:
        return bool(self._slip_terms)

    @property
    def rough_error(self) -> float:
        """How far a rough value may be off. 0 for small data, whose values are never rough."""
        steps = self.layout.data.steps
        return _ROUGH_ERROR * steps if steps >= _ROUGH_FROM_STEPS else 0.0

    def hold(self, weights: Floats, *groupings: str) -> None:
        """Keep the weights of these groupings at the values that they have in `weights`."""
        for at in (self.layout.slices[grouping] for grouping in groupings):
            self.lower[at] = self.upper[at] = weights[at]

    def value(self, weights: Floats, *, rough: bool = False) -> float:
        named = self._named(weights, rough)
        blocks = range(len(self.layout.data.blocks))
        loss = sum(map_parts(lambda at: _loss(self._steps(at, named).logs), blocks))
        return loss + float((weights - self.centre) @ self.pull(weights)) / 2

    def expand(
        self,
        weights: Floats,
        *,
        expected: bool = False,
        hessian: Parts | None = None,
        rough: bool = False,
    ) -> Expansion:
        """With `expected`, the Hessian is Fisher's information: its mean over the outcomes.

        A `hessian` from a point close by is taken as it is, which saves most of the work. If
        `rough`, large data's steps are worked on in single precision, which saves a third.
        """
        rough = rough and self.rough_error > 0
        named, second = self._named(weights, rough), hessian is None

        def of_block(at: int) -> tuple[float, Derivatives]:
            steps = self._steps(at, named)
            return _loss(steps.logs), steps.derivatives(second, expected)

        loss, gradient, found = self.layout.add_up(of_block, second=second)
        for grouping, precision in self.precisions.items() if second else ():
            found[grouping,] += precision
        pull = self.pull(weights)
        value = loss + float((weights - self.centre) @ pull) / 2
        return Expansion(value, gradient + pull, hessian or found, rough)

    def by_kc_group(self, weights: Floats) -> Floats:
        """For each KC, its group's share of the value: the KCs' penalties and their steps' loss."""
        layout, named, cells = self.layout, self.layout.named(weights), self.layout.data.cells(KC)
        shares = (layout.part(weights, KC) * layout.part(self.pull(weights), KC)).sum(axis=0) / 2
        for at, block in enumerate(layout.data.blocks):
            logs = block.from_steps(
                self._steps(at, named).logs / block.design.kc_count, cells.place
            )
            shares[cells.owned[at]] -= cells.partitions[at].sum(logs)
        return sum_by(layout.data.kc_groups, shares)[layout.data.kc_groups]

    def pull(self, weights: Floats) -> Floats:
        """The penalty's gradient."""
        part, weights = self.layout.part, weights - self.centre
        return np.concatenate(
            [times_each(p, part(weights, g)) for g, p in self.precisions.items()], axis=None
        )

    def _named(self, weights: Floats, rough: bool) -> Weights:
        """The steps' arithmetic takes its precision from these."""
        return self.layout.named(weights.astype(np.float32) if rough else weights)

    def _steps(self, at: int, weights: Weights) -> "StepLikelihood | _AveragedLikelihood":
        odds = odds_against(self.layout.logit(at, weights, A))
        correct = self.layout.data.blocks[at].correct.astype(odds.dtype)
        steps = correct, odds, self._slips(at, weights)
        return (
            _AveragedLikelihood(*steps, self._nodes[at]) if self._nodes else StepLikelihood(*steps)
        )

    def _slips(self, at: int, weights: Weights) -> Floats | None:
        """Each step's odds of a slip."""
        if not self.slips:
            return None
        if not self.layout.data.single_kc:
            return odds_against(self.layout.logit(at, weights, B))
        # Slip terms have no covariate, so exp, which is slow, is taken for each level only.
        spread, terms = partial(self.layout.spread, at), self._slip_terms
        return reduce(
            np.multiply, (spread(t.grouping, odds_against(weights[t.name])) for t in terms)
        )


def _loss(logs: Floats) -> float:
    return -float(logs.sum(dtype=float))


def odds_against(logit: Floats) -> Floats:
    """exp(-logit), so that s(logit) = 1 / (1 + odds)."""
    odds, limit = np.negative(logit), _LOGIT_LIMITS[logit.dtype]
    return np.exp(odds.clip(-limit, limit, out=odds), out=odds)


class StepLikelihood:
    """Some steps' probabilities and log-likelihoods, from their odds of not knowing and slipping.

    The arithmetic is in place where it can be, since new arrays push others out of the cache.
    """

    def __init__(self, correct: Floats, odds: Floats, slip_odds: Floats | None) -> None:
        self.correct, self.wrong = correct, 1 - correct
        self.odds = self.unknown_odds = odds
        self.slip_odds = slip_odds
        if slip_odds is not None:
            # 1 / P - 1 as a sum of positive terms, which keeps its digits when P is near 1.
            self.odds = odds * (1 + slip_odds)
            self.odds += slip_odds
        self.probability = _logistic(self.odds)
        # 1 - P = odds * P.
        likelihood = self.wrong * self.odds
        likelihood += self.correct
        likelihood *= self.probability
        self.logs = np.log(likelihood, out=likelihood)

    def derivatives(self, second: bool, expected: bool) -> Derivatives:
        """Of the loss."""
        probability = self.probability
        if self.slip_odds is None:
            first: Derivatives = {(A,): probability - self.correct}
            return {**first, (A, A): probability * probability * self.odds} if second else first
        known, steady = _logistic(self.unknown_odds), _logistic(self.slip_odds)
        unknown, slip = known * self.unknown_odds, steady * self.slip_odds
        # With r = (P - y) / (1 - P): d/da = r (1 - s(a)), and
        # d2/da2 = r (1 + r) (1 - s(a))^2 - r s(a) (1 - s(a)). Likewise for b.
        odds_for = 1 / self.odds
        r = self.wrong * odds_for
        r -= self.correct
        by_a, by_b = r * unknown, r * slip
        if not second:
            return {(A,): by_a, (B,): by_b}
        # Over the outcomes, r has mean 0 and r (1 + r) has mean P / (1 - P).
        outer = odds_for if expected else np.multiply(r, np.add(r, 1, out=odds_for), out=odds_for)
        ab = outer * unknown
        aa = np.multiply(ab, unknown, out=unknown)
        ab *= slip
        bb = np.multiply(outer, np.square(slip, out=slip), out=outer)
        if not expected:
            aa -= np.multiply(by_a, known, out=known)
            bb -= np.multiply(by_b, steady, out=r)
        return {(A,): by_a, (B,): by_b, (A, A): aa, (A, B): ab, (B, B): bb}


def _logistic(odds_against: Floats) -> Floats:
    total = odds_against + 1
    return np.divide(1, total, out=total)


class _AveragedLikelihood:
    """The mean over a normal logit a, by Gauss-Hermite quadrature at 0 and +-sqrt(3) SD."""

    def __init__(
        self, correct: Floats, odds: Floats, slip_odds: Floats | None, node: Floats
    ) -> None:
        self.node, self._shares = node.astype(odds.dtype, copy=False), _SHARES.astype(odds.dtype)
        shift = odds_against(self.node)
        at_nodes = np.array([odds * shift, odds, odds / shift])
        self.points = StepLikelihood(correct, at_nodes, slip_odds)
        self.logs = self._shares @ self.points.logs

    def derivatives(self, second: bool, expected: bool) -> Derivatives:
        at_nodes = self.points.derivatives(second, expected)
        mean = {key: self._shares @ each for key, each in at_nodes.items()}
        if second and not expected:
            # Twice the derivative by the variance. It stays smooth where the nodes lie far apart.
            mean[A, A] = (at_nodes[A,][0] - at_nodes[A,][2]) / (2 * self.node)
        return mean
