"""Sums over *links*: two KCs that share a step, the lower one first.

A cell is a combination of two KCs that occurs. `levels` has the cells' KCs, in two rows. A sum is
of a step's value times a covariate of each KC, where None stands for 1.
"""

import numpy as np

from skillfit.afm.design import Design
from skillfit.afm.terms import KC
from skillfit.arrays import Floats, Ints, distinct_pairs, ranges, starts_of, sum_by

Covariates = tuple[str | None, str | None]
# BLAS does about this many multiplications in the time that one listed link takes.
_DENSE_SPEED = 50
_MOST_DENSE_CELLS = 8_000_000


def links_of(design: Design) -> "ListedLinks | DenseLinks":
    counts, kcs = design.kc_count.astype(np.int64), np.flatnonzero(np.bincount(design.kc))
    cells, links = len(design) * len(kcs), counts @ (counts - 1) / 2
    dense = cells < _MOST_DENSE_CELLS and cells * len(kcs) < _DENSE_SPEED * links
    return DenseLinks(design, kcs) if dense else ListedLinks(design)


class ListedLinks:
    """For steps with few KCs: each link's step, cell and two tags."""

    def __init__(self, design: Design) -> None:
        tag = np.arange(len(design.kc), dtype=np.int32)
        later = design.to_tags(starts_of(design.kc_count) + design.kc_count) - tag - 1
        one, other = np.repeat(tag, later), ranges(tag + 1, later).astype(np.int32)
        swap = design.kc[one] > design.kc[other]
        self._design, self._tags = design, (np.where(swap, other, one), np.where(swap, one, other))
        self._step = design.to_tags(np.arange(len(design), dtype=np.int32))[one]
        self._cell, self.levels = distinct_pairs(*(design.kc[tags] for tags in self._tags))
        self._covariates: dict[tuple[str, int], np.ndarray] = {}

    def _times(self, values: Floats, covariates: Covariates) -> Floats:
        for side, name in enumerate(covariates):
            if name and (name, side) not in self._covariates:
                self._covariates[name, side] = self._design.covariate(name, KC)[self._tags[side]]
            values = values * self._covariates[name, side] if name else values
        return values

    def sums(self, per_step: Floats, wanted: list[Covariates]) -> list[Floats]:
        values, cell = per_step.take(self._step), self._cell.astype(np.intp)
        return [sum_by(cell, self._times(values, covariates)) for covariates in wanted]

    def to_steps(self, per_cell: Floats, covariates: Covariates) -> Floats:
        values = self._times(per_cell.take(self._cell), covariates)
        return sum_by(self._step, values, len(self._design))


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
            at = design.to_tags(np.arange(len(design))), self._kcs.searchsorted(design.kc)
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
