"""Factors fitted by least squares to correlations of unequal precision.

On a short test no student's scores are well known, but the items' correlations are.
"""

import numpy as np

from skillfit.skills.factors.spectrum import largest_eigenpairs

SHORT_TEST = 130
"""Up to this many items, factors are fitted to correlations; past it, to the answers."""


def weighted_loadings(
    correlations: np.ndarray,
    answered: np.ndarray,
    variance: np.ndarray,
    factors: int,
    sweeps: int = 50,
) -> np.ndarray:
    """Items x factors: loadings that give more weight to better-known correlations.

    `answered` counts each pair's students. `variance` is each item's total variance on the
    scale of the correlations.
    """
    precision = answered * (1 - np.eye(len(answered))) / np.outer(variance, variance)
    loadings = np.zeros((len(answered), 0))
    for _ in range(factors):
        _, start, _ = residual_component(correlations - loadings @ loadings.T, precision)
        loadings = refined(correlations, precision, np.column_stack([loadings, start]), sweeps)
    return loadings


def refined(
    correlations: np.ndarray, precision: np.ndarray, loadings: np.ndarray, sweeps: int = 8
) -> np.ndarray:
    """Weighted least squares. Each item regresses on the rest; damping keeps them in step."""
    items, factors = loadings.shape
    target = precision * correlations
    ridge = 3 * np.eye(factors)
    for _ in range(sweeps):
        products = (loadings[:, :, None] * loadings[:, None, :]).reshape(items, -1)
        information = (precision @ products).reshape(items, factors, factors) + ridge
        solved = np.linalg.solve(information, (target @ loadings)[:, :, None])[:, :, 0]
        loadings = 0.3 * loadings + 0.7 * solved
        loadings /= np.maximum(np.sqrt(np.vecdot(loadings, loadings)), 1)[:, None]
    return loadings


def residual_component(
    residuals: np.ndarray, precision: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The top eigenvalue of the standardised residuals, loadings along it, and chi-square."""
    standardized = residuals * np.sqrt(precision)
    value, vector = largest_eigenpairs(standardized, 1)
    direction = vector[:, 0]
    squares = direction**2
    size = direction @ (precision * residuals) @ direction / (squares @ precision @ squares + 1e-9)
    loadings = np.clip(direction * np.sqrt(max(size, 1e-4)), -0.9, 0.9)
    return max(float(value[0]), 0), loadings, float(np.sum(standardized**2) / 2)
