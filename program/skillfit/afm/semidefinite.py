"""A Newton step that keeps covariance matrices positive semidefinite.

It ends exactly on a variance of 0 or a correlation of 1 where the optimum lies there.
"""

import numpy as np

from skillfit.arrays import Floats

_ROUNDS, _CLOSE = 300, 1e-5
# For directions that the data do not see, where rounding can leave none.
_LEAST_CURVATURE = 1e-8


def nearest_semidefinite_step(
    start: Floats, gradient: Floats, curvature: Floats, matrices: list[tuple[slice, Floats]]
) -> Floats:
    """The d that minimises gradient.d + d' curvature d / 2, by alternating directions (ADMM).

    `matrices` has the place of each flattened matrix in `start`, and a Q such that the curvature
    there is about Q x Q. In those units the problem is nearly round, and projecting is easy.
    """
    scale = np.diag(curvature.diagonal().clip(_LEAST_CURVATURE) ** -0.5)
    for at, metric in matrices:
        root = np.linalg.inv(np.linalg.cholesky(metric)).T
        scale[at, at] = np.kron(root, root)
    origin, slope = np.linalg.solve(scale, start), scale.T @ gradient
    values, vectors = np.linalg.eigh(scale.T @ curvature @ scale)
    bend = (vectors * np.abs(values).clip(_LEAST_CURVATURE)) @ vectors.T

    def project(point: Floats) -> Floats:
        for at, metric in matrices:
            values, vectors = np.linalg.eigh(point[at].reshape(metric.shape))
            point[at] = ((vectors * values.clip(0)) @ vectors.T).ravel()
        return point

    softened = np.linalg.inv(bend + np.eye(len(start)))
    inside, gap = project(origin - np.linalg.solve(bend, slope)), np.zeros(len(start))
    for _ in range(_ROUNDS):
        free = origin + softened @ (inside - gap - origin - slope)
        last, inside = inside, project(free + gap)
        gap += free - inside
        if max(np.abs(free - inside).max(), np.abs(last - inside).max()) < _CLOSE:
            break
    return scale @ inside - start
