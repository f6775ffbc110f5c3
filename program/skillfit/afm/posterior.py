"""How uncertain a fit's weights are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skillfit.afm.layout import Layout, Parts
from skillfit.afm.solution import Solution
from skillfit.afm.system import ReducedSystem
from skillfit.afm.terms import OVERALL, Weights
from skillfit.arrays import Floats


def overall_loadings(layout: Layout, hessian: Parts) -> Floats:
    """(p, weights): B such that B' B is the covariance that the p OVERALL weights bring.

    With X the inverse's columns for them, that is X cov^-1 X', and cov is their own rows of X.
    """
    system, overall = ReducedSystem(layout, hessian), layout.slices[OVERALL]
    units = np.eye(overall.stop - overall.start, layout.size, overall.start)
    columns = np.array([system.solve_all(unit) for unit in units])
    return np.linalg.solve(np.linalg.cholesky(columns[:, overall]), columns)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A solution, and by grouping the covariance (m, m, levels) of its `totals`."""

    solution: Solution
    covariances: dict[str, Floats]

    @classmethod
    def of(
        cls, solution: Solution, layout: Layout, own: dict[str, Floats], loadings: Floats
    ) -> Self:
        """From each grouping's `own` covariances, plus `loadings`' `loadings`."""
        covariances = dict(own)
        for loading in map(layout.named, loadings):
            for grouping, terms in layout.groupings.items():
                moved = np.array([term.total(loading) for term in terms])
                covariances[grouping] = covariances.get(grouping, 0) + moved[:, None] * moved
        return cls(solution, covariances)

    @property
    def errors(self) -> Weights:
        """The standard errors of the totals."""
        return {
            term.name: np.sqrt(variance)
            for grouping, covariance in self.covariances.items()
            for term, variance in zip(
                self.solution.terms_of(grouping), covariance.diagonal().T, strict=True
            )
        }
