"""A matrix's features: a row for each candidate count, and a column for each name.

Row k - 1 describes the k-th component, or the fit with k skills, in several views that fail in
different ways. Nothing depends on the order of students or items.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.factors.spectrum import leading_components, whiten
from skillfit.skills.factors.weighted_fit import SHORT_TEST
from skillfit.skills.features.cluster_fits import ClusterModel
from skillfit.skills.features.components import shapes, sizes
from skillfit.skills.features.correlation_fits import correlation_fits
from skillfit.skills.features.distinctness import distinctness_of_axes
from skillfit.skills.features.effect_sizes import effect_sizes
from skillfit.skills.features.logistic_fits import booklet_strengths, growing_fits
from skillfit.skills.features.names import CANDIDATES, NAMES, View, prefixed
from skillfit.skills.features.whole_matrix import whole_matrix

VERSION = 3
"""Raised whenever features are added. Models of version 2 have the first 107."""

_MOST_STUDENTS = 20_000
# By version. Past 3 million cells, time grows faster than the matrix and the answer gains nothing.
_MOST_CELLS = {2: 8_000_000, 3: 3_000_000}


@dataclass(frozen=True)
class Features:
    """`table` is CANDIDATES x NAMES. `spectrum` is eigenvalues over the noise edge."""

    table: np.ndarray
    spectrum: np.ndarray
    students_used: int


def measure(values: np.ndarray, version: int = VERSION) -> Features:
    """Measure a students x items matrix of 0, 1 and NaN, for a model of this version."""
    values = informative_part(sampled_students(informative_part(values), version))
    fit = LogisticFit(values)
    seen, easiness = fit.seen, fit.slopes[:, 0].copy()

    centered = whiten(fit.residuals)
    raw = leading_components(centered.matrix, CANDIDATES + 1)
    view = prefixed("raw", sizes(centered, raw) | shapes(raw, easiness, seen))

    fit.add_general_skill()
    fit.refine(3)
    general, adjusted = fit.scores[:, 1].copy(), whiten(fit.residuals)
    view |= prefixed("matrix", whole_matrix(fit, adjusted))
    beyond_one = leading_components(adjusted.matrix, CANDIDATES)
    # What is left after one skill speaks of the second, and so on. The last goes round to row 0.
    for name, each in sizes(adjusted, beyond_one).items():
        view[f"adjusted_{name}"] = np.roll(np.pad(each, (0, CANDIDATES - len(each))), 1)
    view |= prefixed("effect", effect_sizes(view, seen.shape))
    # A long test gives each student enough answers for clusters; a short one gets correlations.
    clusters = ClusterModel(fit) if values.shape[1] > SHORT_TEST else None
    view |= prefixed("logistic", growing_fits(fit, adjusted, beyond_one))

    axes = fit.principal_axes()
    strength = np.log(axes.eigenvalues / seen.size + 1e-4)
    view |= {"axis_strength": strength, "axis_gap": -np.diff(strength, append=strength[-1])}
    view |= prefixed("axis", shapes(axes, fit.slopes[:, 0], seen))
    view |= prefixed("booklet", booklet_strengths(axes, seen, general))
    if clusters is None:
        view |= correlation_fits(values, easiness)
    else:
        view |= prefixed("cluster", clusters.shrinking_fits(fit.standardized_slopes()))
        view |= prefixed("rotated", distinctness_of_axes(fit.loadings()))

    count = np.arange(1, CANDIDATES + 1)
    view |= {"candidate_count": count, "candidate_log_count": np.log(count)}
    view |= {"candidate_is_one": count == 1, "candidate_per_item": count / values.shape[1]}
    return Features(_table(view), raw.eigenvalues / centered.noise_edge, len(values))


def _table(view: View) -> np.ndarray:
    """Features that were not measured, and candidates that were not reached, are 0."""
    table = np.zeros((CANDIDATES, len(NAMES)), dtype=np.float32)
    for name, values in view.items():
        column = np.full(CANDIDATES, values) if np.isscalar(values) else values[:CANDIDATES]
        table[: len(column), NAMES.index(name)] = column
    return table


def share_correct(tables: np.ndarray) -> np.ndarray:
    """The mean of the items' shares correct, from the features of one or many matrices."""
    return tables[..., 0, NAMES.index("matrix_correct")]


def informative_part(values: np.ndarray) -> np.ndarray:
    """The matrix without constant items, and without students who answered none of the rest."""
    varies = (values == 1).any(axis=0) & (values == 0).any(axis=0)
    if not varies.all() and varies.sum() >= 3:
        values = values[:, varies]
    answered = ~np.isnan(values).all(axis=1)
    return values if answered.all() else values[answered]


def sampled_students(values: np.ndarray, version: int = VERSION) -> np.ndarray:
    """A fixed sample of the students of a huge matrix, which favours those with many answers."""
    wanted = min(_MOST_STUDENTS, max(_MOST_CELLS[version] // values.shape[1], 4000))
    if len(values) <= wanted:
        return values
    weight = np.count_nonzero(~np.isnan(values), axis=1) ** 2.0
    rng = np.random.default_rng(0)
    return values[np.sort(rng.choice(len(values), wanted, False, weight / weight.sum()))]
