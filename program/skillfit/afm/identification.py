"""Which KC weights the data determine, from the KC block of the information matrix.

Students are penalised, so a direction without information lies in the KC block alone. That block
falls apart into groups of KCs that share steps, and each group is decomposed by itself.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.likelihood import Hessian
from skillfit.arrays import Floats, Ints, Mask, count_earlier, stable_order

# Of an eigenvalue, after scaling to a unit diagonal. Rounding leaves about 1e-14 in a true zero.
_NO_INFORMATION = 1e-10
_IN_NULL_SPACE = 1e-6
MOST_LINKED_KCS = 2_000


@dataclass(frozen=True, eq=False)
class Whitening:
    """W with W W' = the pseudo-inverse of the KC block, as (KCs, W) for groups of each size.

    `unidentified` has shape (m, KCs). `inseparable` lists the sets of KCs that trade off exactly.
    """

    groups: list[tuple[Ints, Floats]]
    unidentified: Mask
    inseparable: list[list[int]]

    def apply(self, matrix: Floats, transposed: bool = False) -> None:
        """Multiply `matrix`, of shape (KCs, m, columns), by W or W' in place."""
        for kcs, root in self.groups:
            part = matrix[kcs].reshape(*root.shape[:2], -1)
            matrix[kcs] = ((root.mT if transposed else root) @ part).reshape(
                *kcs.shape, *matrix.shape[1:]
            )

    def variances(self) -> Floats:
        """(KCs, m): the diagonal of W W'."""
        diagonal = np.empty(self.unidentified.shape[::-1])
        for kcs, root in self.groups:
            diagonal[kcs] = (root**2).sum(axis=2).reshape(*kcs.shape, -1)
        return diagonal


def _components(links: Ints, size: int) -> Ints:
    if not links.size:
        return np.arange(size)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def whiten(information: Hessian, couples: Ints, held: Mask) -> Whitening | None:
    """`held` (m, KCs) marks weights to leave out. None if too many KCs hang together."""
    m, count = held.shape
    component = _components(couples, count)
    sizes = np.bincount(component)[component]
    if sizes.max() > MOST_LINKED_KCS:
        return None
    place, by_component = count_earlier(component), stable_order(component)
    groups, unidentified, inseparable = [], np.zeros((count, m), bool), []
    for size in np.flatnonzero(np.bincount(sizes)):
        kcs = by_component[sizes[by_component] == size].reshape(-1, size)
        group = np.empty(count, np.intp)
        group[kcs] = np.arange(len(kcs))[:, None]
        blocks = np.zeros((len(kcs), size, m, size, m))
        blocks[group[kcs], place[kcs], :, place[kcs]] = np.moveaxis(
            information.own[:, :, kcs], (0, 1), (2, 3)
        )
        inside = sizes[couples[0]] == size
        (first, second), cells = couples[:, inside], information.couples[:, :, inside]
        blocks[group[first], place[first], :, place[second]] = cells.transpose(2, 0, 1)
        blocks[group[first], place[second], :, place[first]] = cells.transpose(2, 1, 0)
        free = ~held.T[kcs].reshape(len(kcs), -1)
        root, null = _decompose(blocks.reshape(len(kcs), size * m, -1), free)
        groups.append((kcs, root))
        loose = ((null**2).sum(axis=2) > _IN_NULL_SPACE) & free
        unidentified[kcs] = loose.reshape(*kcs.shape, m)
        for at in np.flatnonzero(unidentified[kcs].any(axis=2).sum(axis=1) > 1):
            inseparable += _trading_sets(kcs[at], null[at])
    return Whitening(groups, unidentified.T, inseparable)


def _decompose(blocks: Floats, free: Mask) -> tuple[Floats, Floats]:
    """For each block: the root of its pseudo-inverse, and its null vectors (other columns 0)."""
    diagonal = np.einsum("gii->gi", blocks)
    scale = np.where(free & (diagonal > 0), np.maximum(diagonal, 1e-200) ** -0.5, 0)
    values, vectors = np.linalg.eigh(blocks * scale[:, :, None] * scale[:, None, :])
    informed = values > _NO_INFORMATION
    weight = np.where(informed, np.maximum(values, _NO_INFORMATION) ** -0.5, 0)
    return scale[:, :, None] * vectors * weight[:, None, :], vectors * ~informed[:, None, :]


def _trading_sets(kcs: Ints, null: Floats) -> list[list[int]]:
    null = null[:, null.any(axis=0)]
    projector = np.abs(null @ null.T).reshape(len(kcs), -1, len(kcs), len(null) // len(kcs))
    trades = projector.max(axis=(1, 3)) > _IN_NULL_SPACE
    component = _components(np.argwhere(trades).T, len(kcs))
    return [kcs[component == at].tolist() for at in np.flatnonzero(np.bincount(component) > 1)]
