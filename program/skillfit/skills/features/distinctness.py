"""Whether every factor of a rotated solution is large and distinct enough to be a skill.

These are effect sizes. Unlike tests against noise, they settle as students are added.
"""

import numpy as np

from skillfit.skills.factors.rotation import oblique, varimax
from skillfit.skills.features.names import View, by_name


def distinctness_of_axes(loadings: np.ndarray) -> View:
    """For the first 1, 2, 3... principal axes of these loadings."""
    axes = loadings @ np.linalg.eigh(loadings.T @ loadings).eigenvectors[:, ::-1]
    counts = range(1, axes.shape[1] + 1)
    return by_name([distinctness(varimax(axes[:, :count], tolerance=1e-2)) for count in counts])


def distinctness(rotated: np.ndarray) -> dict[str, float]:
    """From standardised varimax loadings.

    A factor's own variance is the share that the other factors do not predict.
    """
    factors = rotated.shape[1]
    # A column's sign is arbitrary, and would make the separations depend on the order of the rows.
    rotated = rotated * np.where(np.sum(rotated**3, axis=0) < 0, -1, 1)
    pattern, correlations = oblique(rotated)
    own_variance = 1 / np.diag(np.linalg.inv(correlations + 1e-3 * np.eye(factors)))
    communality = np.vecdot(rotated, rotated)
    own = pattern**2 * own_variance
    ranked = np.sort(own, axis=0)
    past_two = ranked[:-2].sum(axis=0)
    between = np.abs(correlations[np.triu_indices(factors, 1)]) if factors > 1 else np.zeros(1)
    separation = _separations(rotated, pattern)
    distinct = np.sum(past_two**2 / (past_two**2 + 0.5**2))
    return {
        "largest_correlation": between.max(),
        "mean_correlation": between.mean(),
        "own_variance": own_variance.min(),
        "own_strength": np.log(own.sum(axis=0).min() + 0.02),
        "own_information": np.log((1 / np.maximum(1 - communality, 0.15) @ own).min() + 0.02),
        "past_2_items": np.log(past_two.min() + 0.02),
        "past_5_items": np.log(ranked[:-5].sum(axis=0).min() + 0.02),
        "breadth": np.log(np.min(own.sum(axis=0) ** 2 / (np.sum(own**2, axis=0) + 1e-9)) + 1),
        "least_separation": np.log(separation.min() + 0.5),
        "mean_separation": np.log(separation.mean() + 0.5),
        "simplicity": np.sum(np.max(pattern**2, axis=1)) / (np.sum(pattern**2) + 1e-9),
        "distinct": distinct / factors,
        "indistinct": np.log1p(factors - distinct),
    }


def _separations(rotated: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """For each two factors: the gap between their items' directions, over the scatter along it.

    Two skills leave a gap. A trait that shifts from item to item leaves none.
    """
    factors = rotated.shape[1]
    if factors == 1:
        return np.zeros(1)
    member = np.eye(factors)[np.abs(pattern).argmax(axis=1)]
    lengths = np.linalg.norm(rotated, axis=1, keepdims=True) + 1e-9
    directions = rotated / lengths * np.sign(np.vecdot(member, pattern))[:, None]
    weights = member * lengths**2
    weights /= weights.sum(axis=0) + 1e-9
    centers = weights.T @ directions
    along = (directions - member @ centers) @ centers.T
    scatter = weights.T @ (np.vecdot(along, member)[:, None] - along) ** 2
    gaps = np.sum((centers[:, None] - centers) ** 2, axis=2)
    return (gaps / np.sqrt(scatter + scatter.T + 0.003 * gaps + 1e-9))[np.triu_indices(factors, 1)]
