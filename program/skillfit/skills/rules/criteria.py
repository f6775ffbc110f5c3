"""The classical rules for the number of factors. docs/skill-count-methods.md defines each."""

import numpy as np

from skillfit.skills.factors.rotation import varimax
from skillfit.skills.factors.tetrachoric import unit_diagonal
from skillfit.skills.rules.correlations import Correlations
from skillfit.skills.rules.minres import minres
from skillfit.skills.rules.parallel_analysis import parallel_thresholds

RULES = {
    "KC": "Kaiser criterion",
    "EKC": "Empirical Kaiser criterion (Braeken and van Assen)",
    "EKC_AM": "Empirical Kaiser criterion (Auerswald and Moshagen)",
    "PA": "Parallel analysis",
    "OC": "Scree test: optimal coordinates",
    "AF": "Scree test: acceleration factor",
    "VSS1": "Very simple structure, complexity 1",
    "VSS2": "Very simple structure, complexity 2",
    "MAP": "Minimum average partial",
}
SHORT_NAMES = {"KC": "Kaiser"}
"""For people, to whom KC is a knowledge component. Files keep the paper's abbreviation."""

CEILINGS = {"VSS1": 8, "VSS2": 8, "MAP": 16}
"""The most factors that these rules try."""


def apply_rules(correlations: Correlations, thresholds: np.ndarray | None = None) -> dict[str, int]:
    """Every rule's answer, in the order of RULES. `thresholds` replaces parallel analysis' own."""
    eigenvalues, students = correlations.eigenvalues, correlations.students
    if thresholds is None:
        thresholds = parallel_thresholds(students, len(eigenvalues))
    above_noise = eigenvalues >= thresholds
    vss1, vss2 = vss_curves(correlations)
    return {
        "KC": int(np.sum(eigenvalues > 1)),
        "EKC": _leading_run(eigenvalues > ekc_references(eigenvalues, students)),
        "EKC_AM": _leading_run(eigenvalues > ekc_am_references(len(eigenvalues), students)),
        "PA": _leading_run(above_noise),
        "OC": _optimal_coordinates(eigenvalues, above_noise),
        "AF": _acceleration_factor(eigenvalues, above_noise),
        "VSS1": int(np.argmax(vss1)) + 1,
        "VSS2": int(np.argmax(vss2)) + 1,
        "MAP": int(np.argmin(map_curve(correlations))) + 1,
    }


def ekc_references(eigenvalues: np.ndarray, students: int) -> np.ndarray:
    """The noise edge times the mean of the eigenvalues not yet passed, and at least 1."""
    items = len(eigenvalues)
    left = items - (np.cumsum(eigenvalues) - eigenvalues)
    return np.maximum(1, _noise_edge(items, students) * left / np.arange(items, 0, -1))


def ekc_am_references(items: int, students: int) -> np.ndarray:
    """As `ekc_references`, with the earlier references standing in for the earlier eigenvalues."""
    references, left = np.empty(items), float(items)
    for index in range(items):
        references[index] = max(1, _noise_edge(items, students) * left / (items - index))
        left -= references[index]
    return references


def vss_curves(correlations: Correlations) -> np.ndarray:
    """2 x factors: the fit when each item keeps only its largest loading, or its largest two."""
    matrix = correlations.matrix
    most = min(CEILINGS["VSS1"], len(matrix) - 1)
    components = correlations.components(2 * CEILINGS["VSS1"])
    total = np.sum(matrix**2)
    curves = np.zeros((2, most))
    for factors in range(1, most + 1):
        loadings = varimax(minres(matrix, factors, components))
        rank = np.argsort(np.argsort(-np.abs(loadings), axis=1), axis=1)
        for complexity in range(1, min(factors, 2) + 1):
            kept = loadings * (rank < complexity)
            # ||R - L L'||^2 = ||R||^2 - 2 tr(L' R L) + ||L' L||^2
            explained = 2 * np.sum(kept * (matrix @ kept)) - np.sum((kept.T @ kept) ** 2)
            curves[complexity - 1, factors - 1] = explained / total
    return curves


def map_curve(correlations: Correlations) -> np.ndarray:
    """The mean squared partial correlation after removing 1, 2, 3... principal components."""
    remainder = correlations.matrix.copy()
    items = len(remainder)
    curve = np.ones(max(1, min(CEILINGS["MAP"], items - 2)))
    for index, component in enumerate(correlations.components(len(curve)).T):
        remainder -= np.outer(component, component)
        if np.diag(remainder).min() < 1e-8:
            break
        partial = unit_diagonal(remainder)
        curve[index] = (np.vdot(partial, partial) - items) / (items * (items - 1))
    return curve


def _noise_edge(items: int, students: int) -> float:
    return (1 + (items / students) ** 0.5) ** 2


def _leading_run(passes: np.ndarray) -> int:
    return int(np.cumprod(passes).sum())


def _optimal_coordinates(eigenvalues: np.ndarray, above_noise: np.ndarray) -> int:
    """Eigenvalues that lie above the line from the last one through their successor."""
    following = eigenvalues[1:-1]
    predicted = following + (following - eigenvalues[-1]) / np.arange(len(following), 0, -1)
    return _leading_run((eigenvalues[:-2] >= predicted) & above_noise[:-2])


def _acceleration_factor(eigenvalues: np.ndarray, above_noise: np.ndarray) -> int:
    """The eigenvalue before the scree's sharpest bend, or 0 if none is above the noise."""
    if not above_noise[:-2].any():
        return 0
    return int(np.argmax(np.where(above_noise[:-2], np.diff(eigenvalues, 2), -np.inf))) + 1
