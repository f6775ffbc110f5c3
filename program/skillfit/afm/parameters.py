"""The parameters of AFM and AFM+S, their limits, and the predictions that they give."""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.design import Design
from skillfit.data.arrays import Floats, Mask

INTERCEPT, SLOPE, SLIP = 0, 1, 2
INTERCEPT_LIMIT = 10.0
SLOPE_LIMIT = 5.0
# s(40) is exactly 1 in double precision, so this tau_0 turns AFM+S into AFM.
NO_SLIP = 40.0
# Logits are held inside this, far from where exp overflows. s(150) differs from 1 by 1e-65.
_LOGIT_LIMIT = 150.0


@dataclass(frozen=True)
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

    def with_slip(self, tau_0: float, tau: Floats | float = 0.0) -> "Parameters":
        """AFM+S parameters that keep these students, intercepts and slopes."""
        weights = np.zeros((3, self.kc_weights.shape[1] + 1))
        weights[:SLIP, :-1] = self.kc_weights[:SLIP]
        weights[SLIP, :-1], weights[SLIP, -1] = tau, tau_0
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

    def with_typical_kcs(self, seen: Mask) -> "Parameters":
        """Give each KC outside `seen` the median intercept, slope and tau of those inside."""
        if seen.all():
            return self
        filled = Parameters(self.theta, self.weights.copy())
        filled.kc_weights[:, ~seen] = np.median(self.kc_weights[:, seen], axis=1, keepdims=True)
        return filled


def odds_against(logit: np.ndarray | float) -> Floats:
    """exp(-logit), so that s(logit) = 1 / (1 + odds)."""
    return np.exp(-np.minimum(np.maximum(logit, -_LOGIT_LIMIT), _LOGIT_LIMIT))


def logistic(logit: np.ndarray | float) -> Floats:
    return 1 / (1 + odds_against(logit))


def predict(design: Design, parameters: Parameters) -> Floats:
    """P(correct) for each step."""
    weights, kc = parameters.weights, design.kc
    learnt = design.to_steps(weights[INTERCEPT][kc] + weights[SLOPE][kc] * design.practice)
    probability = logistic(parameters.theta[design.student] + learnt)
    if parameters.slips:
        probability *= logistic(parameters.tau_0 + design.to_steps(weights[SLIP][kc]))
    return probability
