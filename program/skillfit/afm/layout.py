"""A model's terms laid over some data: where each weight stands, and the sums that it needs.

The solver keeps all weights in one vector. A grouping with m terms and L levels has an (m, L)
part of it.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from skillfit.afm.blocks import STEP, Block, Blocks, Groupings
from skillfit.afm.links import Covariates
from skillfit.afm.terms import GROUPINGS, KC, KNOWING, OVERALL, Term, Terms, Weights
from skillfit.arrays import Floats, Ints
from skillfit.threads import map_parts

Derivatives = Mapping[tuple[int, ...], Floats]
"""Each step's derivatives by its logits, keyed by their factors: (0,), (0, 1) and so on."""
Parts = dict[Groupings, Floats]
"""A symmetric matrix. Key (g,) has each level of g with itself, as (m, m, levels). Key (g, h)
has the cells where a level of g meets one of h, as (m of g, m of h, cells)."""


class _Product(NamedTuple):
    """A step's derivative times some covariates, each as (place, name), those of steps first."""

    factors: tuple[int, ...]
    covariates: tuple[tuple[int, str], ...]


class Layout:
    def __init__(self, data: Blocks, terms: Terms) -> None:
        self.data, self.terms = data, terms
        grouped = {g: [term for term in terms if term.grouping == g] for g in GROUPINGS}
        self.groupings = {grouping: own for grouping, own in grouped.items() if own}
        self.slices, self.size = {}, 0
        for grouping, own in self.groupings.items():
            start, self.size = self.size, self.size + len(own) * data.sizes[grouping]
            self.slices[grouping] = slice(start, self.size)
        self.crossings: list[Groupings] = list(combinations(self.groupings, 2))
        self._sums: dict[Groupings, list[_Product]] = {}
        self._gradient_rows = {
            g: [self._need((g,), term) for term in own] for g, own in self.groupings.items()
        }
        self._gradient_sums = {key: list(products) for key, products in self._sums.items()}
        self._hessian_rows = {
            key: np.array(
                [
                    [self._need(key, one, other) for other in self.groupings[key[-1]]]
                    for one in self.groupings[key[0]]
                ]
            )
            for key in [*((grouping,) for grouping in self.groupings), *self.crossings]
        }
        if not data.single_kc:
            self.crossings.append((KC, KC))
        self.patterns: dict[tuple, Any] = {}

    def _need(self, key: Groupings, *terms: Term) -> int:
        """Plan the sum for the derivative by `terms`, and return its row among the cells' sums."""
        product = _Product(tuple(sorted(term.factor for term in terms)), self._of(terms))
        sums = self._sums.setdefault(_cells_of(key), [])
        # A crossing's sums are left in the shape of its part, which then needs no copy.
        if len(_cells_of(key)) == 1 and product in sums:
            return sums.index(product)
        sums.append(product)
        return len(sums) - 1

    def _of(self, terms: tuple[Term, ...]) -> tuple[tuple[int, str], ...]:
        places = [self.data.cells(term.grouping).place for term in terms]
        named = zip(places, (term.covariate for term in terms), strict=True)
        return tuple(sorted((place, name) for place, name in named if name))

    @cached_property
    def _linked(self) -> dict[tuple[int, ...], dict[tuple[int, int], Covariates]]:
        """For each second derivative, the places among two KCs' terms that need it."""
        linked: dict[tuple[int, ...], dict[tuple[int, int], Covariates]] = {}
        for i, one in enumerate(self.groupings[KC]):
            for j, other in enumerate(self.groupings[KC]):
                factors = tuple(sorted((one.factor, other.factor)))
                linked.setdefault(factors, {})[i, j] = one.covariate, other.covariate
        return linked

    def _sum_links(self, links: Any, derivatives: Derivatives) -> Floats:
        sums: dict[tuple[int, int], Floats] = {}
        for factors, wanted in self._linked.items():
            sums |= zip(
                wanted, links.sums(derivatives[factors], list(wanted.values())), strict=True
            )
        return np.array([sums[place] for place in sorted(sums)], float)

    def part(self, vector: np.ndarray, grouping: str) -> np.ndarray:
        """A view, of shape (m, levels)."""
        return vector[self.slices[grouping]].reshape(len(self.groupings[grouping]), -1)

    def named(self, vector: np.ndarray) -> Weights:
        return {
            term.name: row
            for grouping, own in self.groupings.items()
            for term, row in zip(own, self.part(vector, grouping), strict=True)
        }

    def vector(self, weights: Mapping[str, Floats | float]) -> Floats:
        """Terms that `weights` lacks get 0."""
        vector = np.zeros(self.size)
        for name, row in self.named(vector).items():
            row[:] = weights.get(name, 0)
        return vector

    def indices(self, key: Groupings) -> tuple[Ints, Ints]:
        """The row and the column of each element of a matrix's part. They broadcast together."""
        levels = self.data.cells(*_cells_of(key)).levels
        rows, columns = (
            self.part(np.arange(self.size, dtype=np.int32), g)[:, at if g != OVERALL else [0]]
            for g, at in ((key[0], levels[0]), (key[-1], levels[-1]))
        )
        return rows[:, None], columns[None]

    def spread(self, at: int, grouping: str, per_level: Floats) -> Floats:
        """For each step or tag of block `at`, the value of its level."""
        if grouping == OVERALL:
            return per_level
        cells = self.data.cells(grouping)
        return cells.partitions[at].spread(per_level[cells.owned[at]])

    def logit(self, at: int, weights: Weights, factor: int) -> Floats:
        """Of each step of block `at`."""
        block, total = self.data.blocks[at], None
        for grouping, own in self.groupings.items():
            place, summed = self.data.cells(grouping).place, None
            for term in (term for term in own if term.factor == factor):
                values = self.spread(at, grouping, weights[term.name])
                if term.covariate:
                    values = values * block.covariate(term.covariate, place, values.dtype)
                summed = _add(summed, values)
            if summed is not None:
                total = _add(total, block.to_steps(summed, place))
        assert total is not None
        return total

    def logit_variance(self, at: int, covariance: Parts) -> Floats:
        """z' V z for each knowing logit of block `at`. Parts that `covariance` lacks count as 0."""
        block = self.data.blocks[at]
        total = np.zeros(len(block.correct))
        for key, part in covariance.items():
            if key == (KC, KC):
                cells = self.data.cells(KC, KC)
                for (i, j), covariates in self._linked[KNOWING, KNOWING].items():
                    total += 2 * cells.partitions[at].to_steps(
                        part[i, j, cells.owned[at]], covariates
                    )
                continue
            cells, rows = self.data.cells(*key), self._hessian_rows[key].ravel()
            by_product: dict[_Product, Floats] = {}
            for row, values in zip(rows, part.reshape(len(rows), -1), strict=True):
                product = self._sums[key][row]
                if product.factors == (KNOWING, KNOWING):
                    by_product[product] = by_product.get(product, 0) + values[cells.owned[at]]
            for product, per_cell in by_product.items():
                # A crossing stands twice in a symmetric matrix.
                values = cells.partitions[at].spread(len(key) * per_cell)
                for place, name in product.covariates:
                    if place != STEP:
                        values *= block.covariate(name, place)
                values = block.to_steps(values, cells.place)
                for place, name in product.covariates:
                    if place == STEP:
                        values *= block.covariate(name, place)
                total += values
        return total

    def add_up(
        self, of_block: Callable[[int], tuple[float, Derivatives]], *, second: bool = True
    ) -> tuple[float, Floats, Parts]:
        """The chain rule: from the blocks' losses and derivatives to the whole data's."""
        plan = self._sums if second else self._gradient_sums
        cells = {key: self.data.cells(*key) for key in plan}
        totals = {key: np.zeros((len(plan[key]), cells[key].levels.shape[1])) for key in plan}
        links = self.data.cells(KC, KC) if second and not self.data.single_kc else None
        if links:
            m = len(self.groupings[KC])
            totals[KC, KC] = np.zeros((m * m, links.levels.shape[1]))

        def sum_block(at: int) -> tuple[float, dict[Groupings, Floats]]:
            loss, derivatives = of_block(at)
            products, shared = _Products(self.data.blocks[at], derivatives), {}
            for key, own in cells.items():
                sums = [own.partitions[at].sum(products[own.place, *p]) for p in plan[key]]
                if isinstance(own.owned[at], slice):
                    np.stack(sums, out=totals[key][:, own.owned[at]])
                else:
                    shared[key] = np.array(sums, float)
            if links:
                shared[KC, KC] = self._sum_links(links.partitions[at], derivatives)
            return loss, shared

        value = 0.0
        for at, (loss, shared) in enumerate(map_parts(sum_block, range(len(self.data.blocks)))):
            value += loss
            for key, sums in shared.items():
                owned = np.asarray(self.data.cells(*key).owned[at], np.intp)
                for total, own in zip(totals[key], sums, strict=True):
                    np.add.at(total, owned, own)
        gradient = np.concatenate([totals[g,][r].ravel() for g, r in self._gradient_rows.items()])
        hessian = {
            key: totals[key].reshape(*rows.shape, -1)
            if len(_cells_of(key)) == 2
            else totals[_cells_of(key)][rows]
            for key, rows in (self._hessian_rows if second else {}).items()
        }
        if links:
            hessian[KC, KC] = totals[KC, KC].reshape(m, m, -1)
        return value, gradient, hessian


class _Products(dict[tuple, Floats]):
    """A block's products by (place, factors, covariates), each built from a shorter one."""

    def __init__(self, block: Block, derivatives: Derivatives) -> None:
        super().__init__({(STEP, factors, ()): each for factors, each in derivatives.items()})
        self.block = block

    def __missing__(self, key: tuple) -> Floats:
        place, factors, covariates = key
        values: Floats
        if place == STEP or (covariates and covariates[-1][0] != STEP):
            own_place, name = covariates[-1]
            values = self[place, factors, covariates[:-1]]
            values = values * self.block.covariate(name, own_place, values.dtype)
        else:
            values = self.block.from_steps(self[STEP, factors, covariates], place)
        self[key] = values
        return values


def _cells_of(key: Groupings) -> Groupings:
    """OVERALL meets every level of another grouping, so that grouping's cells serve."""
    return key[:1] if key[-1] == OVERALL else key


def _add(total: Floats | None, values: Floats) -> Floats:
    return values if total is None else np.add(total, values, out=total if len(total) > 1 else None)
