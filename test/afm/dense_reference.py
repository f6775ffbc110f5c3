"""Both models written out with dense matrices, as the reference for the sparse code."""

import numpy as np
from scipy import optimize, special

from examples import dense_design
from skillfit.afm.matrices import as_matrix


class DenseModel:
    """The vector is theta, beta, gamma and, with `slips`, tau and tau_0."""

    def __init__(self, frame, slips):
        *matrices, self.correct = dense_design(frame)
        students, kcs, _ = matrices
        self.students, self.kcs, self.slips = students.shape[1], kcs.shape[1], slips
        self.knowing = np.hstack(matrices)
        self.steady = np.column_stack([kcs, np.ones(len(kcs))])
        ridge = [1] * self.students + [0] * 2 * self.kcs + ([1] * self.kcs + [0]) * slips
        self.ridge = np.array(ridge, float)
        self.bounds = [(None, None)] * self.students + [(-10, 10)] * self.kcs + [(0, 5)] * self.kcs
        self.bounds += [(None, None)] * (self.kcs + 1) * slips

    def _factors(self, x):
        first, second = np.split(x, [self.knowing.shape[1]])
        steady = special.expit(self.steady @ second) if self.slips else 1
        return special.expit(self.knowing @ first), steady

    def chances(self, x):
        known, steady = self._factors(x)
        return known * steady

    def value(self, x):
        p = self.chances(x).clip(1e-300, 1 - 1e-16)
        return -np.log(np.where(self.correct, p, 1 - p)).sum() + self.ridge @ x**2 / 2

    def gradient(self, x):
        known, steady = self._factors(x)
        p = self.chances(x).clip(1e-300, 1 - 1e-16)
        residual = (p - self.correct) / (1 - p)
        parts = [self.knowing.T @ (residual * (1 - known))]
        if self.slips:
            parts.append(self.steady.T @ (residual * (1 - steady)))
        return np.concatenate(parts) + self.ridge * x

    def best_of_random_starts(self, starts):
        """The least objective that SciPy reaches, with no hint from skillfit."""
        random, tight = np.random.default_rng(0), {"ftol": 1e-14, "maxiter": 3000}
        found = []
        for start in random.uniform(0, 1, (starts, len(self.ridge))):
            start[-1] *= 5
            options = {"jac": self.gradient, "bounds": self.bounds, "options": tight}
            found.append(optimize.minimize(self.value, start, **options).fun)
        return min(found)

    def information(self, x):
        known, steady = self._factors(x)
        p = known * steady
        slopes = [self.knowing * (p * (1 - known))[:, None]]
        if self.slips:
            slopes.append(self.steady * (p * (1 - steady))[:, None])
        jacobian = np.hstack(slopes)
        return jacobian.T @ (jacobian / (p * (1 - p))[:, None]) + np.diag(self.ridge)

    def minimum(self, fit):
        """AFM is convex, so SciPy starts from 0. AFM+S is not, so it starts from the fit."""
        kcs, start = fit.kcs, np.zeros(len(self.ridge))
        if self.slips:
            start = np.r_[fit.students.intercept, kcs.intercept, kcs.slope, kcs.tau, kcs.tau_0[0]]
        tight = {"ftol": 1e-14, "maxfun": 10**6, "maxiter": 3000}
        return optimize.minimize(self.value, start, bounds=self.bounds, options=tight).fun


def differences(function, x, h=1e-5):
    return np.array([(function(x + d) - function(x - d)) / (2 * h) for d in h * np.eye(len(x))])


def dense(layout, parts):
    return as_matrix(layout, parts, symmetric=True)[0] @ np.eye(layout.size)
