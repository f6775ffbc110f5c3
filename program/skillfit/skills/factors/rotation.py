"""Rotations of an items x factors loading matrix towards simple structure."""

import numpy as np


def varimax(loadings: np.ndarray, *, tolerance: float = 1e-5) -> np.ndarray:
    """Varimax with Kaiser's row normalisation, stopping as R's stats::varimax does."""
    if loadings.shape[1] < 2:
        return loadings
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    rows = loadings / np.maximum(lengths, 1e-12)
    rotated, criterion = rows, 0.0
    for _ in range(1000):
        squares = rotated * rotated
        left, singular, right = np.linalg.svd(rows.T @ (rotated * (squares - squares.mean(axis=0))))
        rotated = rows @ (left @ right)
        previous, criterion = criterion, singular.sum()
        if criterion <= previous * (1 + tolerance):
            break
    return rotated * lengths


def promax(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pattern and factor correlations of promax with power 4, as R's stats::promax."""
    return oblique(varimax(loadings))


def oblique(orthogonal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Promax's second step, which starts from varimax loadings."""
    target = orthogonal * np.abs(orthogonal) ** 3
    transform = np.linalg.lstsq(orthogonal, target)[0]
    inverse = np.linalg.pinv(transform)
    scale = np.maximum(np.linalg.norm(inverse, axis=1), 1e-12)
    inverse /= scale[:, None]
    return orthogonal @ transform * scale, inverse @ inverse.T
