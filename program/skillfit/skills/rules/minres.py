"""Minimum-residual factor loadings of a correlation matrix."""

import numpy as np

from skillfit.skills.factors.spectrum import largest_eigenpairs

_LEAST_UNIQUENESS = 0.005
_EXACT_UP_TO = 100
_SPARE_VECTORS = 8


def minres(correlations: np.ndarray, factors: int, components: np.ndarray) -> np.ndarray:
    """Items x factors: the loadings L that minimise ||R - diag(psi) - L L'||^2 over psi.

    `components` holds R's principal component loadings, strongest first, and gives the start.
    Past 100 items, eigenvectors are sought in a subspace that is widened until they settle.
    """
    items = len(correlations)
    uniqueness = np.clip(1 - np.sum(components[:, :factors] ** 2, axis=1), _LEAST_UNIQUENESS, 1)
    if items <= _EXACT_UP_TO:
        return _optimized(correlations, factors, uniqueness)

    vectors = components[:, : factors + _SPARE_VECTORS]
    for _ in range(100):
        # Rayleigh-Ritz on the vectors and their images, then the uniquenesses that they imply.
        basis = np.linalg.qr(
            np.hstack([vectors, _reduced_times(correlations, uniqueness, vectors)])
        )
        values, small = np.linalg.eigh(
            basis.Q.T @ _reduced_times(correlations, uniqueness, basis.Q)
        )
        vectors = basis.Q @ small[:, ::-1][:, : vectors.shape[1]]
        loadings = vectors[:, :factors] * np.sqrt(np.maximum(values[::-1][:factors], 0))
        previous = uniqueness
        uniqueness = np.clip(1 - np.sum(loadings**2, axis=1), _LEAST_UNIQUENESS, 1)
        if np.abs(uniqueness - previous).max() < 1e-4:
            break
    return loadings


def _reduced_times(
    correlations: np.ndarray, uniqueness: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    return correlations @ vectors - uniqueness[:, None] * vectors


def _optimized(correlations: np.ndarray, factors: int, start: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    items = len(correlations)

    def loadings_at(uniqueness: np.ndarray) -> np.ndarray:
        values, vectors = largest_eigenpairs(correlations - np.diag(uniqueness), factors)
        return vectors * np.sqrt(np.maximum(values, 0))

    def misfit(uniqueness: np.ndarray) -> tuple[float, np.ndarray]:
        loadings = loadings_at(uniqueness)
        residuals = correlations - np.diag(uniqueness) - loadings @ loadings.T
        return float(np.sum(residuals**2)), -2 * np.diag(residuals)

    bounds = [(_LEAST_UNIQUENESS, 1)] * items
    return loadings_at(minimize(misfit, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
