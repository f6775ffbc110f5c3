"""Leading components of a residual matrix, measured against the noise that it would show alone."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

_EXACT_UP_TO = 120
_LANCZOS_STEPS = 20


@dataclass(frozen=True)
class Whitened:
    """`matrix` = `row_scale` x residuals x `column_scale`, with a mean square of 1 in each line.

    Noise scaled so follows the Marchenko-Pastur law whatever its pattern of variances and gaps.
    """

    matrix: np.ndarray
    row_scale: np.ndarray
    column_scale: np.ndarray

    @property
    def noise_edge(self) -> float:
        """The largest squared singular value of pure noise."""
        rows, columns = self.matrix.shape
        return float((np.sqrt(rows) + np.sqrt(columns)) ** 2)

    def excess(self, eigenvalues: np.ndarray) -> np.ndarray:
        """Distance above the noise edge in Tracy-Widom units, compressed by arsinh."""
        rows, columns = self.matrix.shape
        unit = np.sqrt(self.noise_edge) * (rows**-0.5 + columns**-0.5) ** (1 / 3)
        return np.arcsinh((eigenvalues - self.noise_edge) / (3 * unit))


@dataclass(frozen=True)
class Components:
    """Squared singular values, largest first, with unit vectors in columns."""

    eigenvalues: np.ndarray
    students: np.ndarray
    items: np.ndarray


def whiten(residuals: np.ndarray) -> Whitened:
    """Balance rows and columns by Sinkhorn's iteration on the squared residuals."""
    squares = residuals * residuals
    rows, columns = squares.shape
    # Two typical cells are added to each line, so that a nearly empty one is not blown up.
    padding = 2 * 0.2
    column_weight = np.ones(columns, dtype=np.float32)
    for _ in range(4):
        row_weight = columns / (squares @ column_weight + padding * column_weight.mean())
        column_weight = rows / (row_weight @ squares + padding * row_weight.mean())
    column_weight *= squares.size / max(float(row_weight @ squares @ column_weight), 1e-6)
    row_scale, column_scale = np.sqrt(row_weight), np.sqrt(column_weight)
    matrix = np.multiply(residuals, row_scale[:, None], out=squares)
    matrix *= column_scale
    return Whitened(matrix, row_scale, column_scale)


def largest_eigenpairs(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, in falling order, and their vectors in columns."""
    size, values = len(symmetric), np.empty(0)
    # LAPACK's solver for a few eigenvalues can fail, or find too few, when many are tied.
    with suppress(np.linalg.LinAlgError):
        values, vectors = eigh(symmetric, subset_by_index=(size - count, size - 1))
    if len(values) < count:
        values, vectors = np.linalg.eigh(symmetric)
    return values[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count])


def leading_components(matrix: np.ndarray, count: int) -> Components:
    """Up to `count` components, from the smaller of the two Gram matrices."""
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    eigenvalues, short = largest_eigenpairs(tall.T @ tall, min(count, tall.shape[1]))
    eigenvalues = np.maximum(eigenvalues, 1e-3)
    long = tall @ short / np.sqrt(eigenvalues)
    return Components(eigenvalues, *((long, short) if tall is matrix else (short, long)))


def first_component(matrix: np.ndarray) -> Components:
    """The leading component. Large matrices get one pass of Lanczos steps."""
    if min(matrix.shape) <= _EXACT_UP_TO:
        return leading_components(matrix, 1)
    # A start made from the data gives the same result in any order of students and items.
    start = np.sin(matrix.sum(axis=1) / np.float32(np.sqrt(matrix.shape[1]) / 3)) @ matrix + 1e-6
    gram = LinearOperator((len(start),) * 2, lambda vector: matrix @ vector @ matrix, dtype="f")
    largest, items = eigsh(gram, 1, which="LA", v0=start, ncv=_LANCZOS_STEPS, tol=1)
    largest = np.maximum(largest, 1e-3)
    return Components(largest, matrix @ items / np.sqrt(largest), items)
