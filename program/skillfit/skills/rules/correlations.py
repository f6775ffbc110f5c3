"""A matrix's smoothed tetrachorics and their eigenvectors, shared by all rules and features."""

from dataclasses import dataclass

import numpy as np

from skillfit.data.sparse_logs import best_answered
from skillfit.skills.factors.tetrachoric import count_pairs, smoothed, tetrachorics


@dataclass(frozen=True)
class Correlations:
    """`eigenvalues` fall from first to last, and `vectors` has a column for each."""

    matrix: np.ndarray
    eigenvalues: np.ndarray
    vectors: np.ndarray
    students: int
    missing_share: float

    def components(self, count: int) -> np.ndarray:
        """Loadings on the first `count` principal components."""
        return self.vectors[:, :count] * np.sqrt(self.eigenvalues[:count])


def correlate(values: np.ndarray) -> Correlations:
    """From a students x items matrix of 0, 1 and NaN."""
    missing_share = float(np.isnan(values).mean())
    # Time grows with the cube of the items.
    values = values[:, best_answered(len(values) - np.isnan(values).sum(axis=0))]
    matrix = smoothed(tetrachorics(count_pairs(values)))
    eigenvalues, vectors = np.linalg.eigh(matrix)
    return Correlations(
        matrix=matrix,
        eigenvalues=np.maximum(eigenvalues[::-1], np.finfo(float).eps),
        vectors=np.ascontiguousarray(vectors[:, ::-1]),
        students=len(values),
        missing_share=missing_share,
    )
