"""Features of each principal component: its size against noise, and its shape."""

import numpy as np

from skillfit.skills.factors.spectrum import Components, Whitened
from skillfit.skills.features.names import CANDIDATES, View


def sizes(whitened: Whitened, components: Components) -> View:
    """Each eigenvalue against the noise edge, the next one, and the variance still left."""
    eigenvalues = components.eigenvalues.astype(float)
    short, long = sorted(whitened.matrix.shape)
    taken = np.arange(len(eigenvalues))
    left = np.maximum(short * long - np.cumsum(eigenvalues) + eigenvalues, eigenvalues)
    rows, columns = np.maximum(short - taken, 1), long - taken
    edge_of_rest = left / (rows * columns) * (np.sqrt(rows) + np.sqrt(columns)) ** 2
    gap = -np.diff(eigenvalues, append=eigenvalues[-1])
    return {
        "excess": whitened.excess(eigenvalues),
        "over_edge": np.log(eigenvalues / whitened.noise_edge + 0.05),
        "excess_of_rest": whitened.excess(eigenvalues / edge_of_rest * whitened.noise_edge),
        "gap": whitened.excess(whitened.noise_edge + 3 * gap),
    }


def shapes(components: Components, easiness: np.ndarray, seen: np.ndarray) -> View:
    """Signs that a component is an echo of stronger ones, of difficulty or of the gaps.

    A curved response function makes components whose scores are products of earlier scores,
    and whose loadings are earlier loadings times the item's difficulty.
    """
    students, items = seen.shape
    scores = components.students[:, :CANDIDATES] * np.float32(np.sqrt(students))
    loadings = components.items[:, :CANDIDATES] * np.float32(np.sqrt(items))
    count = scores.shape[1]
    squares = scores * scores
    moments = np.array([(scores.T * column) @ scores for column in scores.T]) / students
    # E[u_a u_b u_c]^2 summed over a, b < c is about twice the variance that products explain.
    products = np.array([np.sum(moments[c, :c, :c] ** 2) / 2 for c in range(count)])
    terms = np.arange(count) * (np.arange(count) + 1) / 2
    cubic = (scores[:, 0] ** 3) @ scores / students
    cubic[0] = 0

    centered = (easiness - easiness.mean()) / (easiness.std() + 1e-6)
    tilted = loadings * centered[:, None]
    tilted /= np.sqrt(np.sum(tilted**2, axis=0) * items) + 1e-6
    item_squares = loadings * loadings
    return {
        "products": np.log(products + 0.01),
        "products_z": np.arcsinh((products * students - terms) / np.sqrt(2 * terms + 1) / 4),
        "cubic": np.log(cubic**2 + 0.01),
        "kurtosis": np.log(np.mean(squares**2, axis=0) + 0.1),
        "echo": np.triu((tilted.T @ loadings) ** 2, 1).sum(axis=0),
        "difficulty": np.abs(centered @ loadings) / items,
        "one_sided": np.abs(loadings.mean(axis=0)),
        "few_items": np.log(np.mean(item_squares**2, axis=0) + 0.1),
        "follows_gaps": np.log(np.sum((seen @ item_squares) * squares, axis=0) / seen.sum() + 0.1),
    }
