"""Clusters of items that go together more than the skills explain, as those of one passage do."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import ndtri

from skillfit.skills.factors.logistic_fit import LogisticFit

LEAST_DEPENDENCE = 0.1

_FALSE_ALARMS = 0.05
_ITEMS_AT_ONCE = 500


def dependent_clusters(fit: LogisticFit) -> list[tuple[np.ndarray, float]]:
    """Each cluster's items and their mean residual correlation, the most dependent first.

    Clusters come from average linkage, in which a pair within chance counts as 0.
    """
    dependence = _residual_correlations(fit)
    linked = np.flatnonzero(dependence.max(axis=1).toarray() >= LEAST_DEPENDENCE)
    if len(linked) < 2:
        return []
    among = dependence[linked][:, linked].toarray()
    tree = linkage(1 - among[np.triu_indices(len(linked), 1)], "average")
    cluster = fcluster(tree, 1 - LEAST_DEPENDENCE, "distance")
    found = [
        (linked[inside], float(among[np.ix_(inside, inside)].sum() / (size * (size - 1))))
        for inside in cluster == np.unique(cluster)[:, None]
        if (size := inside.sum()) > 1
    ]
    return sorted(found, key=lambda each: -each[1])


def _residual_correlations(fit: LogisticFit) -> sparse.csr_array:
    """Yen's Q3 for the pairs that pass a one-sided test, with Bonferroni's correction."""
    residuals, squares, seen = fit.residuals, fit.residuals**2, fit.seen
    items = seen.shape[1]
    least_z = -ndtri(_FALSE_ALARMS / (items * (items - 1) / 2))
    parts = []
    for start in range(0, items, _ITEMS_AT_ONCE):
        some = slice(start, start + _ITEMS_AT_ONCE)
        products = residuals[:, some].T @ residuals
        # The products' own spread is the standard error, so that two rare slips prove nothing.
        passes = products > least_z * np.sqrt(squares[:, some].T @ squares) + 1e-6
        np.fill_diagonal(passes[:, start:], False)
        scale = np.sqrt((squares[:, some].T @ seen) * (seen[:, some].T @ squares)) + 1e-9
        parts.append(sparse.csr_array(passes * np.minimum(products / scale, 1)))
    return sparse.vstack(parts, format="csr")
