"""Sums over *links*: two KCs that share a step, the lower one first.

A cell is a combination of two KCs that occurs. `levels` has the cells' KCs, in two rows. A sum is
of a step's value times a covariate of each KC, where None stands for 1.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skillfit.afm.design import Design
from skillfit.afm.partitions import Scattered, partition_sorted
from skillfit.afm.terms import KC
from skillfit.arrays import Floats, Ints, ranges, repeated

Covariates = tuple[str | None, str | None]
# BLAS does about this many multiplications in the time that one listed link takes.
_DENSE_SPEED = 50
_MOST_DENSE_CELLS = 8_000_000


def links_of(design: Design) -> "ListedLinks | DenseLinks":
    counts, kcs = design.kc_count.astype(np.int64), np.flatnonzero(np.bincount(design.kc))
    cells, links = len(design) * len(kcs), counts @ (counts - 1) / 2
    dense = cells < _MOST_DENSE_CELLS and cells * len(kcs) < _DENSE_SPEED * links
    return DenseLinks(design, kcs) if dense else ListedLinks(design)


def linked_groups(links: Ints, size: int) -> Ints:
    """Each KC's group, among those that chains of `links` (two rows) join."""
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


class ListedLinks:
    """For steps with few KCs: each link's step and two tags, in the order of the cells."""

    def __init__(self, design: Design) -> None:
        step, tag = repeated(design.kc_count).astype(np.intp), np.arange(len(design.kc))
        # Each tag is linked with the later ones of its step.
        later = np.cumsum(design.kc_count)[step] - tag - 1
        one, other = repeated(later).astype(np.intp), ranges(tag + 1, later)
        swap = (other - one) * (design.kc[one] > design.kc[other])
        tags = one + swap, other - swap
        kcs = [design.kc[side] for side in tags]
        order = np.lexsort(kcs[::-1])
        self._design, self._tags = design, [side[order].astype(np.int32) for side in tags]
        self._by_cell, self.levels = partition_sorted(*(side[order] for side in kcs))
        self._by_step = Scattered(step[one[order]], len(design))
        self._covariates: dict[tuple[str, int], np.ndarray] = {}

    def _times(self, values: Floats, covariates: Covariates) -> Floats:
        for side, name in enumerate(covariates):
            if name and (name, side) not in self._covariates:
                self._covariates[name, side] = self._design.covariate(name, KC).take(
                    self._tags[side]
                )
            values = values * self._covariates[name, side] if name else values
        return values

    def sums(self, per_step: Floats, wanted: list[Covariates]) -> list[Floats]:
        values = self._by_step.spread(per_step)
        return [self._by_cell.sum(self._times(values, covariates)) for covariates in wanted]

    def to_steps(self, per_cell: Floats, covariates: Covariates) -> Floats:
        return self._by_step.sum(self._times(self._by_cell.spread(per_cell), covariates))


class DenseLinks:
    """For steps with many of the same KCs: a steps x KCs matrix for each covariate."""

    def __init__(self, design: Design, kcs: Ints) -> None:
        self._design, self._kcs = design, kcs
        self._matrices: dict[str | None, Floats] = {}
        self._cells = np.nonzero(np.triu(self._matrix(None).T @ self._matrix(None), 1))
        self.levels = kcs[np.array(self._cells)]

    def _matrix(self, covariate: str | None) -> Floats:
        if covariate not in self._matrices:
            design = self._design
            matrix = self._matrices[covariate] = np.zeros((len(design), len(self._kcs)))
            at = repeated(design.kc_count), self._kcs.searchsorted(design.kc)
            matrix[at] = design.covariate(covariate, KC) if covariate else 1
        return self._matrices[covariate]

    def sums(self, per_step: Floats, wanted: list[Covariates]) -> list[Floats]:
        products: dict[Covariates, Floats] = {}
        for first, second in wanted:
            if (first, second) not in products:
                product = (self._matrix(first).T * per_step) @ self._matrix(second)
                products[second, first], products[first, second] = product.T, product
        return [products[covariates][self._cells] for covariates in wanted]

    def to_steps(self, per_cell: Floats, covariates: Covariates) -> Floats:
        values = np.zeros((len(self._kcs),) * 2)
        values[self._cells] = per_cell
        first, second = map(self._matrix, covariates)
        return np.einsum("sk,sk->s", first @ values, second)
