"""Tetrachoric correlations by Bonett and Price's approximation, as in R's sirt::tetrachoric2."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

_STUDENTS_AT_ONCE = 8192


@dataclass(frozen=True)
class PairCounts:
    """Items x items counts, over the students who answered both the row's and the column's item."""

    answered: np.ndarray
    row_correct: np.ndarray
    both_correct: np.ndarray


def count_pairs(values: np.ndarray) -> PairCounts:
    """Cross-tabulate every pair of columns of a 0/1/NaN matrix."""
    items = values.shape[1]
    answered, row_correct, both_correct = np.zeros((3, items, items))
    for start in range(0, len(values), _STUDENTS_AT_ONCE):
        part = values[start : start + _STUDENTS_AT_ONCE]
        # Single precision holds these whole-number sums exactly.
        seen, correct = (~np.isnan(part)).astype(np.float32), (part == 1).astype(np.float32)
        answered += seen.T @ seen
        row_correct += correct.T @ seen
        both_correct += correct.T @ correct
    return PairCounts(answered, row_correct, both_correct)


def tetrachorics(pairs: PairCounts) -> np.ndarray:
    """r = cos(pi / (1 + odds_ratio ** power)). A pair that nobody answered gets 0."""
    both = pairs.both_correct
    row_only = pairs.row_correct - both
    neither = pairs.answered - both - row_only - row_only.T
    odds_ratio = (both + 0.5) * (neither + 0.5) / ((row_only + 0.5) * (row_only.T + 0.5))
    share = pairs.row_correct / (pairs.answered + 2)
    power = (1 - np.abs(share - share.T) / 5 - (0.5 - np.minimum(share, share.T)) ** 2) / 2
    correlations = np.cos(np.pi / (1 + odds_ratio**power))
    np.fill_diagonal(correlations, 1)
    return correlations


def latent_variance(share_correct: np.ndarray) -> np.ndarray:
    """p (1 - p) / phi(threshold)^2. A small tetrachoric's variance is two of these over n."""
    density = np.exp(-(ndtri(share_correct) ** 2) / 2) / np.sqrt(2 * np.pi)
    return share_correct * (1 - share_correct) / density**2


def smoothed(correlations: np.ndarray) -> np.ndarray:
    """The matrix made positive definite, as by psych::cor.smooth; itself if it already is."""
    eigenvalues, vectors = np.linalg.eigh(correlations)
    if eigenvalues[0] >= np.finfo(float).eps:
        return correlations
    root = vectors * np.sqrt(np.where(eigenvalues < 1e-12, 1e-10, eigenvalues))
    return unit_diagonal(root @ root.T)


def unit_diagonal(covariances: np.ndarray) -> np.ndarray:
    """A covariance matrix rescaled to correlations."""
    scale = 1 / np.sqrt(np.diag(covariances))
    return covariances * scale * scale[:, None]
