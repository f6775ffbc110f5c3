"""Features of the matrix as a whole, which say how much could have been seen in it."""

import numpy as np

from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.factors.spectrum import Whitened
from skillfit.skills.features.names import View


def whole_matrix(fit: LogisticFit, residuals: Whitened) -> View:
    """Sizes, the pattern of gaps, and the one-skill fit."""
    correct, seen = fit.correct, fit.seen
    students, items = seen.shape
    per_student, per_item = seen.sum(axis=1), seen.sum(axis=0)
    filled = float(per_item.sum()) / seen.size
    clumping, unseen_pairs = _overlaps(seen) if filled < 1 else (1.0, 0.0)
    intercepts, slopes = fit.slopes.T
    share = correct.sum(axis=0) / np.maximum(per_item, 1)
    ability = fit.scores[:, 1]
    return {
        "students": np.log(students),
        "items": np.log(items),
        "filled": filled,
        "answers_per_item": np.log(filled * students),
        "answers_per_student": np.log(filled * items),
        "clumping": np.log(max(clumping, 0.5)),
        "unseen_pairs": unseen_pairs,
        "uneven_students": per_student.std() / per_student.mean(),
        "uneven_items": per_item.std() / per_item.mean(),
        "correct": share.mean(),
        "correct_sd": share.std(),
        "correct_low": np.quantile(share, 0.05),
        "correct_high": np.quantile(share, 0.95),
        "slope_low": np.quantile(slopes, 0.1),
        "slope_median": np.median(slopes),
        "slope_high": np.quantile(slopes, 0.9),
        "slope_mean": slopes.mean(),
        "slope_sd": slopes.std(),
        "slope_by_easiness": np.mean((slopes - slopes.mean()) * (intercepts - intercepts.mean())),
        "skew": np.mean(ability**3),
        "kurtosis": np.log(np.mean(ability**4) + 0.01),
        "ability_variance": np.log(ability.var() + 0.01),
        "dependence_left": _dependence_left(residuals),
    }


def _overlaps(seen: np.ndarray) -> tuple[float, float]:
    """Two items' mean squared overlap, which is 1 at random, and the share of pairs with none."""
    together = seen.T @ seen
    expected = np.outer(*[seen.sum(axis=0)] * 2) / len(seen) + 1e-6
    np.fill_diagonal(together, np.diag(expected))
    return np.mean((together * together - together) / expected**2), np.mean(together == 0)


def _dependence_left(whitened: Whitened) -> float:
    """A z-score for all squared inner products of lines, against those of random signs.

    Skills too faint to lift an eigenvalue over the noise edge still add to it.
    """
    matrix = whitened.matrix
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    gram = tall.T @ tall
    np.fill_diagonal(gram, 0)
    squares = tall * tall
    by_chance = np.sum(squares.sum(axis=1) ** 2 - np.vecdot(squares, squares), dtype=float)
    excess = np.vecdot(gram, gram).sum(dtype=float) - by_chance
    return float(np.arcsinh(excess / (4 * matrix.size)))
