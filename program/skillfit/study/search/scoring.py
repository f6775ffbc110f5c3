"""Scoring a move on its own steps, with the students and all other KCs held fixed.

A KC's steps have the logit offset + beta + gamma * count + u. The effects u belong to groups of
steps and have a normal prior; with a variance of 0 this is AFM. Scores are log-likelihoods.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from skillfit.afm.terms import INTERCEPT_LIMIT, SLOPE_LIMIT
from skillfit.arrays import Floats, Mask, sum_by
from skillfit.study.search.practice import Groups, Practice

# Far wider than real items vary, so that no move can gain by explaining their difficulty. It
# stays finite for the sake of items that were seen once or twice.
FREE_VARIANCE = 2.0**2
# Keeps a step finite where the data say nothing, as for a slope when all counts are 0.
_RIDGE = 1e-6
# Keeps the loss finite where a step overshoots.
_LEAST_LOGIT = -500
_TOLERANCE, _MAX_STEPS = 0.01, 60


@dataclass(frozen=True, eq=False)
class Curve:
    """A KC at some beta, gamma and u. `term` is their sum for each tag."""

    practice: Practice
    count: Floats
    groups: Groups
    variance: float
    term: Floats
    effects: Floats

    @cached_property
    def _chance_of_outcome(self) -> Floats:
        logit = self.practice.outcome * (self.practice.offset + self.term)
        return np.asarray(expit(np.maximum(logit, _LEAST_LOGIT)))

    @cached_property
    def loss(self) -> float:
        """Steps that are not fitted add a constant."""
        penalty = self.effects @ self.effects / self.variance / 2 if self.variance else 0
        return float(penalty - np.log(self._chance_of_outcome).sum())

    @cached_property
    def residual(self) -> Floats:
        return self.practice.outcome * (1 - self._chance_of_outcome)

    @cached_property
    def weight(self) -> Floats:
        return np.abs(self.residual) * self._chance_of_outcome

    def points(self) -> Floats:
        """(3, counts): at each count the fitted steps, their errors, and the errors predicted."""
        count, wrong = self.count.astype(np.intp), self.practice.outcome < 0
        sums = np.abs(self.practice.outcome), wrong, wrong + self.residual
        return np.stack([sum_by(count, values) for values in sums])

    def newton_step(self) -> tuple[Floats, Floats]:
        """The `term` and `effects` at which the loss's quadratic expansion is least."""
        weight, response, shrink = self._by_group
        moments = self._moments(self.count)
        _, beta, gamma = _regress(moments.sum(axis=1))
        count = moments[1] / (1 - shrink * weight)
        effects = shrink * (response - beta * weight - gamma * count)
        return self.groups.to_tags(beta + effects) + gamma * self.count, effects

    def split_gains(self, splits: Mask, recount: bool) -> Floats:
        """What each split would gain by that expansion, with a beta and a gamma for each side.

        Without `recount`, practice on either side still counts for both.
        """
        whole = self._moments(self.count)
        moments = self._moments(self.practice.counts_after(splits)) if recount else whole[:, None]
        inside = splits[:, self.groups.item]
        one, other = (_regress((moments * side).sum(axis=2))[0] for side in (inside, ~inside))
        return np.asarray(one + other - _regress(whole.sum(axis=1))[0])

    @cached_property
    def _response(self) -> Floats:
        """The working response of iteratively reweighted least squares, times its weight."""
        return self.weight * self.term + self.residual

    @cached_property
    def _by_group(self) -> tuple[Floats, Floats, Floats]:
        weight, response = map(self.groups.sum, (self.weight, self._response))
        return weight, response, self.variance / (1 + self.variance * weight)

    def _moments(self, count: Floats) -> Floats:
        """Each group's weighted sums of 1, t, t t, z and t z, after its u is eliminated."""
        weight, response, shrink = self._by_group
        by_group, weighted, kept = self.groups.sum, self.weight * count, 1 - shrink * weight
        total = by_group(weighted)
        moments = np.empty((5, *total.shape))
        moments[0] = kept * weight
        moments[1] = kept * total
        moments[2] = by_group(weighted * count) - shrink * total**2
        moments[3] = kept * response
        moments[4] = by_group(self._response * count) - shrink * total * response
        return moments


def _regress(moments: Floats) -> tuple[Floats, Floats, Floats]:
    """The fall in the loss, beta and gamma of the regression of z on t, within AFM's limits."""
    weight, t, tt, z, tz = moments
    weight, tt = weight + _RIDGE, tt + _RIDGE
    gamma = np.minimum(np.maximum((tz - t * z / weight) / (tt - t * t / weight), 0), SLOPE_LIMIT)
    beta = np.minimum(np.maximum((z - gamma * t) / weight, -INTERCEPT_LIMIT), INTERCEPT_LIMIT)
    fall = beta * (z - beta * weight / 2 - gamma * t) + gamma * (tz - gamma * tt / 2)
    return fall, beta, gamma


def fit_curve(practice: Practice, item_variance: float = 0) -> Curve:
    return _fit(practice, practice.count, practice.by_item, item_variance)


def fit_free_items(practice: Practice, count: Floats | None = None) -> Curve:
    """With an effect for each item, on the KC's own counts or on `count`.

    An item has another effect when it is met again, since remembering an answer is no transfer.
    """
    count = practice.count if count is None else count
    return _fit(practice, count, practice.by_meeting, FREE_VARIANCE)


def _fit(practice: Practice, count: Floats, groups: Groups, variance: float) -> Curve:
    correct, wrong = (np.count_nonzero(practice.outcome == sign) + 0.5 for sign in (1, -1))
    level = np.clip(
        np.log(correct / wrong) - practice.offset.mean(), -INTERCEPT_LIMIT, INTERCEPT_LIMIT
    )
    at = partial(Curve, practice, count, groups, variance)
    best = at(np.full(len(count), level), np.zeros(len(groups.sizes)))
    term, effects = best.newton_step()
    for _ in range(_MAX_STEPS):
        tried = at(term, effects)
        if abs(best.loss - tried.loss) < _TOLERANCE:
            break
        if tried.loss < best.loss:
            best, (term, effects) = tried, tried.newton_step()
        else:
            term, effects = (term + best.term) / 2, (effects + best.effects) / 2
    return tried if tried.loss < best.loss else best
