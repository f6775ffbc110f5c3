"""Factor models with 1, 2, 3... factors, fitted to correlations of unequal precision.

On a short test no student's scores are well known, but the items' correlations are.
"""

import numpy as np

from skillfit.skills.rotation import varimax
from skillfit.skills.spectrum import largest_eigenpairs

MEASURES = 15
MOST_ITEMS = 130
_SWEEPS = 8


def correlation_ladder(
    correlations: np.ndarray, answered: np.ndarray, variance: np.ndarray, rungs: int
) -> np.ndarray:
    """Rungs x MEASURES: row m - 1 describes the m-factor fit. Rows never reached are zero.

    `answered` counts each pair's students. `variance` is each item's total variance on the
    scale of the correlations. Climbing stops two rungs after only noise is left.
    """
    items = len(correlations)
    students = answered * (1 - np.eye(items))
    pairs = max(np.count_nonzero(students >= 3) / 2, 1)
    measures = np.zeros((rungs, MEASURES))
    loadings = np.zeros((items, 0))
    precision = students / np.outer(variance, variance)
    _, start, misfit = _residual_component(correlations, precision)
    quiet = 0
    for factors in range(1, min(rungs, items // 2 + 1) + 1):
        loadings = _fitted(correlations, precision, np.column_stack([loadings, start]))
        communality = np.sum(loadings**2, axis=1)
        noise = np.maximum(variance - communality, 0.3 * variance)
        precision = students / np.outer(noise, noise)
        previous = misfit
        largest, start, misfit = _residual_component(
            correlations - loadings @ loadings.T, precision
        )
        parameters = max(items - factors + 1, 1)
        freedom = max(pairs - factors * (items - (factors - 1) / 2), 1)
        edge = 2 * np.sqrt(2 * freedom / items)
        measures[factors - 1] = [
            1,
            np.log(largest / edge + 0.1),
            np.log(largest / (2 * np.sqrt(2 * misfit / items) + 1e-6) + 0.1),
            np.log(misfit / freedom + 0.1),
            np.arcsinh((misfit - freedom) / np.sqrt(2 * freedom) / 2),
            np.arcsinh((previous - misfit) / parameters / 2),
            np.log(np.sqrt(misfit / (precision.sum() / 2 + 1e-9)) + 1e-3),
            *_shape(loadings, communality),
        ]
        quiet += largest < edge
        if quiet > 2:
            break
    return measures


def weighted_loadings(
    correlations: np.ndarray, answered: np.ndarray, variance: np.ndarray, factors: int
) -> np.ndarray:
    """Items x factors: one rung of the ladder, fitted more closely and weighted by precision."""
    precision = answered * (1 - np.eye(len(answered))) / np.outer(variance, variance)
    loadings = np.zeros((len(answered), 0))
    for _ in range(factors):
        _, start, _ = _residual_component(correlations - loadings @ loadings.T, precision)
        loadings = _fitted(correlations, precision, np.column_stack([loadings, start]), 50)
    return loadings


def _fitted(
    correlations: np.ndarray, precision: np.ndarray, loadings: np.ndarray, sweeps: int = _SWEEPS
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


def _residual_component(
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


def _shape(loadings: np.ndarray, communality: np.ndarray) -> list[float]:
    """Whether the weakest factor looks like a skill: several items, all loading one way."""
    strengths = np.linalg.eigvalsh(loadings.T @ loadings)
    rotated = varimax(loadings, tolerance=1e-2)
    rotated = rotated * np.where(np.sum(rotated**3, axis=0) < 0, -1, 1)
    squares = rotated**2
    sums = squares.sum(axis=0) + 1e-9
    ranked = np.sort(rotated, axis=0)
    return [
        np.log(strengths[0] + 0.01),
        np.log(sums.min() + 0.01),
        np.log(sums.min() / sums.mean() + 0.01),
        np.max(np.sum(squares * (rotated < 0), axis=0) / sums),
        ranked[-2].min(),
        ranked[-3].min(),
        np.log1p(np.bincount(squares.argmax(axis=1), minlength=len(sums)).min()),
        np.mean(squares.max(axis=1) / (communality + 1e-9)),
    ]
