"""The parts of a Hessian's inverse that variances and intervals need, with OVERALL held fixed."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import coo_array

from skillfit.afm.blocks import Groupings
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.own_blocks import ItemCrossing, invert_each, sum_each
from skillfit.afm.terms import ITEM, KC, OVERALL, STUDENT, Terms
from skillfit.arrays import Floats

# BLAS does a dense product this many times faster, for each element, than SciPy a sparse one.
_DENSE_SPEED = 30
# Of one dense matrix, which is then 400 MB.
_MOST_CELLS = 50_000_000
# Multiplications that an exact inverse may take: about half a second's, and these for each step.
_WORK, _WORK_A_STEP = 1e10, 1e4
# The exact determinant needs a dense matrix of these weights, which is then about 1 GiB.
MOST_DENSE_WEIGHTS = 12_000


def _largest_diagonal(weights: dict[str, int], single_kc: bool) -> str:
    """Of the groupings whose levels never share a step, the one with the most weights."""
    return max((g for g in weights if g != KC or single_kc), key=lambda g: weights[g])


def dense_weights(terms: Terms, sizes: dict[str, int], single_kc: bool) -> int:
    """How many weights an `Elimination` would factor densely."""
    weights = {g: sizes[g] * sum(t.grouping == g for t in terms) for g in (STUDENT, ITEM, KC)}
    return sum(weights.values()) - weights[_largest_diagonal(weights, single_kc)]


@dataclass(frozen=True, eq=False)
class Covariance:
    """`parts` of the inverse, and the log determinant of the matrix that was inverted."""

    parts: Parts
    log_determinant: float

    def by_level(self) -> "Covariance":
        """Without the crossings."""
        return replace(self, parts={key: part for key, part in self.parts.items() if len(key) == 1})


def invert_by_level(layout: Layout, hessian: Parts, *, crossings: bool = True) -> Covariance:
    """At linear cost: students and KCs count as independent once the items are eliminated."""
    parts: Parts = {}
    log_determinant = 0.0
    if ITEM in layout.groupings:
        parts[ITEM,], log_determinant = 1 / hessian[ITEM,], np.log(hessian[ITEM,]).sum()
    for grouping in (STUDENT, KC):
        items = ItemCrossing(layout, hessian, grouping) if ITEM in layout.groupings else None
        parts[grouping,], pivots = invert_each(items.less_items() if items else hessian[grouping,])
        log_determinant += np.log(pivots).sum()
        if items:
            parts[ITEM,] += items.inherited(parts[grouping,])
        if items and crossings:
            parts[items.key] = items.crossed(parts[grouping,])
    return Covariance(parts, float(log_determinant))


class Elimination:
    """The exact way: eliminate the largest block-diagonal grouping, and factor the rest densely.

    With D that grouping's block, C its crossings and W' W = D^-1, the rest is A - (W C)' (W C).
    """

    def __init__(self, layout: Layout, groupings: Groupings = (STUDENT, ITEM, KC)) -> None:
        self.layout = layout
        spans = {
            g: np.arange(at.start, at.stop) for g, at in layout.slices.items() if g in groupings
        }
        self.first = _largest_diagonal({g: len(s) for g, s in spans.items()}, layout.data.single_kc)
        self._crossings = [key for key in layout.crossings if set(key) <= set(spans)]
        self.rest = [grouping for grouping in spans if grouping != self.first]
        self._place = np.zeros(layout.size, np.int32)
        first, rest = spans[self.first], np.concatenate([spans[g] for g in self.rest])
        self._place[first], self._place[rest] = np.arange(len(first)), np.arange(len(rest))
        self.shape = len(first), len(rest)
        filled = sum(
            np.broadcast(*layout.indices(k)).size for k in self._crossings if self.first in k
        )
        cells = len(first) * len(rest)
        self._dense = cells < min(_DENSE_SPEED * filled, _MOST_CELLS)
        work = len(rest) ** 3 + len(rest) * min(cells, _DENSE_SPEED * filled)
        self.is_quick = cells < _MOST_CELLS and work < _WORK + _WORK_A_STEP * layout.data.steps

    def _places(self, key: Groupings) -> tuple[np.ndarray, np.ndarray]:
        """Of a part's elements. A crossing with the first grouping has that one's as its rows."""
        rows, columns = (self._place[index] for index in self.layout.indices(key))
        return (columns, rows) if key[0] != key[-1] == self.first else (rows, columns)

    def _matrix(self, parts: Parts, shape: tuple[int, int]) -> coo_array:
        at = [np.broadcast_arrays(*self._places(key), part) for key, part in parts.items()]
        rows, columns, values = (np.concatenate([a[i].ravel() for a in at]) for i in range(3))
        return coo_array((values, (rows, columns)), shape)

    def _factor(self, hessian: Parts) -> tuple[coo_array, Floats, Floats, float]:
        """W, W C, the upper Cholesky factor of the rest, and the log determinant."""
        inverse, pivots = invert_each(hessian[self.first,])
        roots = np.linalg.cholesky(inverse.T).T if len(inverse) > 1 else np.sqrt(inverse)
        root = self._matrix({(self.first,): roots}, (self.shape[0],) * 2).tocsr()
        crossings = {key: hessian[key] for key in self._crossings if self.first in key}
        whitened = self._matrix(crossings, self.shape)
        whitened = root @ (whitened.toarray() if self._dense else whitened)
        reduced = whitened.T @ whitened
        reduced = reduced if self._dense else reduced.toarray(order="C")
        reduced *= -1
        others = [*((g,) for g in self.rest), *(k for k in self._crossings if k not in crossings)]
        own = self._matrix({key: hessian[key] for key in others}, reduced.shape)
        np.add.at(reduced, (own.col, own.row), own.data)
        if (KC, KC) in hessian:
            # Two KCs meet on both sides of the diagonal, and only the lower triangle is read.
            np.add.at(reduced, self._places((KC, KC)), hessian[KC, KC])
        factor, failed = lapack.dpotrf(reduced.T, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The Hessian is not positive definite.")
        return (
            root,
            whitened,
            factor,
            float(np.log(pivots).sum() + 2 * np.log(factor.diagonal()).sum()),
        )

    def log_determinant(self, hessian: Parts) -> float:
        return self._factor(hessian)[3]

    def invert(self, hessian: Parts) -> Covariance:
        root, whitened, factor, log_determinant = self._factor(hessian)
        upper = lapack.dpotri(factor, overwrite_c=True)[0]
        inverse = upper + np.triu(upper, 1).T
        crossed = (root.T @ whitened) @ inverse
        parts: Parts = {(g,): inverse[self._places((g,))] for g in self.rest}
        # The first grouping's rows of H V = I give D V_own = I - C V_crossed.
        own = np.zeros_like(hessian[self.first,]) + np.eye(len(hessian[self.first,]))[:, :, None]
        for key in self._crossings:
            if self.first not in key:
                parts[key] = inverse[self._places(key)]
                continue
            parts[key], side = -crossed[self._places(key)], key.index(self.first)
            products = np.einsum(("ikc,jkc->ijc", "kic,kjc->ijc")[side], hessian[key], parts[key])
            own -= sum_each(self.layout.data.cells(*key).levels[side], products, own.shape[2])
        parts[self.first,] = np.einsum("ikl,kjl->ijl", invert_each(hessian[self.first,])[0], own)
        return Covariance(parts, log_determinant)


def level_covariances(layout: Layout, hessian: Parts) -> dict[str, Floats]:
    """Each grouping's (m, m, levels), as exactly as is quick.

    Where all together are too many, KCs that share steps are still inverted together.
    """
    choices = [Elimination(layout)]
    if ITEM in layout.groupings and not layout.data.single_kc:
        choices.append(Elimination(layout, (ITEM, KC)))
    parts = invert_by_level(layout, hessian, crossings=False).parts
    if exact := next((choice for choice in choices if choice.is_quick), None):
        parts |= exact.invert(hessian).parts
    return {grouping: parts[grouping,] for grouping in layout.groupings if grouping != OVERALL}
