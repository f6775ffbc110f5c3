"""Which KC weights the data determine, from the KC block of the information matrix.

Students are penalised, so a direction without information lies in the KC block alone. That block
falls apart into groups of KCs that share steps, and each group is decomposed by itself.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from skillfit.afm.layout import Layout, Parts
from skillfit.afm.links import linked_groups
from skillfit.afm.terms import KC
from skillfit.arrays import Floats, Ints, Mask, count_earlier, stable_order

# Of an eigenvalue, after scaling to a unit diagonal. Rounding leaves about 1e-14 in a true zero.
_NO_INFORMATION = 1e-10
_IN_NULL_SPACE = 1e-6
MOST_LINKED_KCS = 2_000


@dataclass(frozen=True, eq=False)
class Identification:
    """`unidentified` and `variances` (with the students known) have the shape (terms, KCs).

    `inseparable` lists the sets of KCs that trade off exactly.
    """

    unidentified: Mask
    variances: Floats
    inseparable: list[list[int]]


def identify(layout: Layout, information: Parts, held: Mask) -> Identification | None:
    """`held` (terms, KCs) marks weights to leave out. None if too many KCs hang together."""
    m, count = held.shape
    links = np.zeros((2, 0), int) if layout.data.single_kc else layout.data.cells(KC, KC).levels
    between = information.get((KC, KC), np.zeros((m, m, 0)))
    component = layout.data.kc_groups
    sizes = np.bincount(component)[component]
    if sizes.max() > MOST_LINKED_KCS:
        return None
    place, by_component = count_earlier(component), stable_order(component)
    unidentified, variances, inseparable = np.zeros((count, m), bool), np.empty((count, m)), []
    for size in np.unique(sizes):
        kcs = by_component[sizes[by_component] == size].reshape(-1, size)
        group = np.empty(count, np.intp)
        group[kcs] = np.arange(len(kcs))[:, None]
        blocks = np.zeros((len(kcs), size, m, size, m))
        blocks[group[kcs], place[kcs], :, place[kcs]] = information[KC,].transpose(2, 0, 1)[kcs]
        inside = sizes[links[0]] == size
        (first, second), cells = links[:, inside], between[:, :, inside]
        blocks[group[first], place[first], :, place[second]] = cells.transpose(2, 0, 1)
        blocks[group[first], place[second], :, place[first]] = cells.transpose(2, 1, 0)
        free = ~held.T[kcs].reshape(len(kcs), -1)
        inverse, null = _decompose(blocks.reshape(len(kcs), size * m, -1), free)
        loose = ((null**2).sum(axis=2) > _IN_NULL_SPACE) & free
        unidentified[kcs], variances[kcs] = (a.reshape(*kcs.shape, m) for a in (loose, inverse))
        for at in np.flatnonzero(unidentified[kcs].any(axis=2).sum(axis=1) > 1):
            inseparable += _trading_sets(kcs[at], null[at])
    return Identification(unidentified.T, variances.T, inseparable)


def _decompose(blocks: Floats, free: Mask) -> tuple[Floats, Floats]:
    """For each block: its pseudo-inverse's diagonal, and its null vectors (other columns 0)."""
    diagonal = np.einsum("gii->gi", blocks)
    scale = np.where(free & (diagonal > 0), np.maximum(diagonal, 1e-200) ** -0.5, 0)
    scaled = blocks * scale[:, :, None] * scale[:, None, :]
    # An inverse is far quicker than eigenvectors, and a small one shows that none is null.
    with suppress(np.linalg.LinAlgError):
        inverse = np.einsum(
            "gii->gi", np.linalg.inv(scaled + ~free[:, None] * np.eye(free.shape[1]))
        )
        if np.abs(inverse).sum(axis=1).max() < 1 / _NO_INFORMATION:
            return scale**2 * inverse, np.zeros((*free.shape, 0))
    values, vectors = np.linalg.eigh(scaled)
    informed = values > _NO_INFORMATION
    inverse = np.einsum("gij,gj->gi", vectors**2, informed / np.maximum(values, _NO_INFORMATION))
    return scale**2 * inverse, vectors * ~informed[:, None, :]


def _trading_sets(kcs: Ints, null: Floats) -> list[list[int]]:
    null = null[:, null.any(axis=0)]
    projector = np.abs(null @ null.T).reshape(len(kcs), -1, len(kcs), len(null) // len(kcs))
    trades = projector.max(axis=(1, 3)) > _IN_NULL_SPACE
    component = linked_groups(np.argwhere(trades).T, len(kcs))
    return [kcs[component == at].tolist() for at in np.flatnonzero(np.bincount(component) > 1)]
