"""The parameters of AFM and AFM+S, their limits, and the predictions that they give."""

import statistics
from dataclasses import dataclass

import numpy as np

from skillfit.afm.design import Design
from skillfit.arrays import Floats, Ints

INTERCEPT, SLOPE, SLIP = 0, 1, 2
INTERCEPT_LIMIT = 10.0
SLOPE_LIMIT = 5.0
# s(40) is exactly 1 in double precision, so this tau_0 turns AFM+S into AFM.
NO_SLIP = 40.0
# Logits are held inside this, far from where exp overflows. s(150) differs from 1 by 1e-65.
_LOGIT_LIMIT = 150.0


@dataclass(frozen=True, eq=False)
class Parameters:
    """`theta` has a value a student. `weights` has a column a KC.

    The rows of `weights` are beta and gamma and, for AFM+S, tau. AFM+S also has one more column,
    the last, for a KC that every step shares: its tau is tau_0, and its beta and gamma stay 0.
    """

    theta: Floats
    weights: Floats

    @property
    def slips(self) -> bool:
        return len(self.weights) > SLIP

    @property
    def kc_weights(self) -> Floats:
        return self.weights[:, :-1] if self.slips else self.weights

    @property
    def tau_0(self) -> float:
        return float(self.weights[SLIP, -1])

    @property
    def penalty(self) -> float:
        tau = self.kc_weights[SLIP:].ravel()
        return float(self.theta @ self.theta + tau @ tau) / 2

    @property
    def slip_logits(self) -> Floats:
        """The logit of not slipping, for each KC alone."""
        return self.tau_0 + self.kc_weights[SLIP]

    def with_slip(self, tau_0: float) -> "Parameters":
        """AFM+S parameters that keep these students, intercepts and slopes."""
        weights = np.zeros((3, self.kc_weights.shape[1] + 1))
        weights[:SLIP, :-1] = self.kc_weights[:SLIP]
        weights[SLIP, -1] = tau_0
        return Parameters(self.theta, weights)

    def limits(self) -> tuple[Floats, Floats]:
        """The lower and upper limit of each weight."""
        upper = np.empty_like(self.weights)
        upper.T[:] = (INTERCEPT_LIMIT, SLOPE_LIMIT, np.inf)[: len(upper)]
        if self.slips:
            upper[:, -1] = 0, 0, NO_SLIP
        lower = -upper
        lower[SLOPE] = 0
        return lower, upper

    def select(self, students: Ints, kcs: Ints) -> "Parameters":
        """These students and KCs, where -1 is an unseen student (theta = 0) or a typical KC.

        A typical KC has the median slope and tau, and the mean chance of a correct first attempt.
        The median intercept would often be a limit, since many small KCs are always correct.
        """
        chosen = self.kc_weights[:, kcs]
        if (kcs < 0).any():
            typical = np.array([statistics.median(row) for row in self.kc_weights.tolist()])
            chance = logistic(self.kc_weights[INTERCEPT]).mean()
            typical[INTERCEPT] = np.log(chance / (1 - chance))
            chosen[:, kcs < 0] = typical[:, None]
        weights = np.hstack([chosen, self.weights[:, -1:]]) if self.slips else chosen
        return Parameters(np.where(students < 0, 0.0, self.theta[students]), weights)


def odds_against(logit: Floats) -> Floats:
    """exp(-logit), so that s(logit) = 1 / (1 + odds)."""
    odds = np.negative(logit)
    return np.exp(odds.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT, out=odds), out=odds)


def logistic(logit: Floats) -> Floats:
    return 1 / (1 + odds_against(logit))


def predict(design: Design, parameters: Parameters) -> Floats:
    """P(correct) for each step."""
    weights, chances = parameters.weights, np.empty(len(design))
    for steps, part in design.in_parts():
        kc = part.kc.astype(np.intp)
        learnt = weights[INTERCEPT].take(kc) + weights[SLOPE].take(kc) * part.practice
        chances[steps] = logistic(parameters.theta.take(part.student) + part.to_steps(learnt))
        if parameters.slips:
            chances[steps] *= logistic(parameters.tau_0 + part.to_steps(weights[SLIP].take(kc)))
    return chances
