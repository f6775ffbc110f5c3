"""What the recommending network sees of a matrix: one row of measures for each candidate count.

Row k - 1 describes the k-th component, or the fit with k skills, in several views that fail in
different ways. Nothing depends on the order of students or items.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.skills import cluster_ladder, correlation_ladder
from skillfit.skills.logistic_fit import LogisticFit
from skillfit.skills.spectrum import (
    Components,
    Whitened,
    first_component,
    leading_components,
    whiten,
)
from skillfit.skills.tetrachoric import count_pairs, latent_variance, tetrachorics

VERSION = 2
"""Raised whenever a measure changes, since older models and saved simulations no longer fit."""

CANDIDATES = 16
"""The counts on offer are 1 to 16, and the last stands for 16 or more."""

MOST_STUDENTS = 20_000
_MOST_CELLS = 8_000_000
_BOOKLETS_SAMPLED = 16
_SHARE_CORRECT = -14


@dataclass(frozen=True)
class Evidence:
    """`measures` is CANDIDATES x measures. `spectrum` is eigenvalues over the noise edge."""

    measures: np.ndarray
    spectrum: np.ndarray
    students_used: int


def gather_evidence(values: np.ndarray) -> Evidence:
    """Measure a students x items matrix of 0, 1 and NaN."""
    values = informative_part(sampled_students(informative_part(values)))
    fit = LogisticFit(values)
    seen, easiness = fit.seen, fit.slopes[:, 0].copy()

    centered = whiten(fit.residuals)
    raw = leading_components(centered.matrix, CANDIDATES + 1)
    views = [_spectrum(centered, raw), _shapes(raw, easiness, seen)]
    spectrum = raw.eigenvalues / centered.noise_edge

    fit.add_general_skill()
    fit.refine(3)
    overall = _overall(fit)
    general = fit.scores[:, 1].copy()
    adjusted = whiten(fit.residuals)
    overall = np.append(overall, _dependence_left(adjusted))
    beyond_one = leading_components(adjusted.matrix, CANDIDATES)
    views.append(np.roll(_padded(_spectrum(adjusted, beyond_one)), 1, axis=0))
    # A long test gives each student enough answers for clusters; a short one gets correlations.
    short = values.shape[1] <= correlation_ladder.MOST_ITEMS
    clusters = None if short else cluster_ladder.ClusterModel(fit)
    views.append(_logistic_ladder(fit, adjusted, beyond_one))

    axes = fit.principal_axes()
    strength = np.log(axes.eigenvalues / seen.size + 1e-4)
    views.append(np.column_stack([strength, -np.diff(strength, append=strength[-1])]))
    views.append(_shapes(axes, fit.slopes[:, 0], seen))
    views.append(_local_strengths(axes, seen, general))
    if clusters is None:
        views.extend(_correlation_views(values, easiness))
        views.append(np.zeros((CANDIDATES, cluster_ladder.MEASURES)))
    else:
        views.append(np.zeros((CANDIDATES, 2 * correlation_ladder.MEASURES)))
        views.append(clusters.ladder(fit.standardized_slopes(), CANDIDATES))

    count = np.arange(1, CANDIDATES + 1)
    views.append(np.column_stack([count, np.log(count), count == 1, count / values.shape[1]]))
    views.append(np.tile(overall, (CANDIDATES, 1)))
    measures = np.hstack([_padded(view) for view in views]).astype(np.float32)
    return Evidence(measures, spectrum, len(values))


def share_correct(measures: np.ndarray) -> np.ndarray:
    """The mean of the items' shares correct, from the measures of one or many matrices."""
    return measures[..., 0, _SHARE_CORRECT]


def informative_part(values: np.ndarray) -> np.ndarray:
    """The matrix without constant items, and without students who answered none of the rest."""
    varies = (values == 1).any(axis=0) & (values == 0).any(axis=0)
    if not varies.all() and varies.sum() >= 3:
        values = values[:, varies]
    answered = ~np.isnan(values).all(axis=1)
    return values if answered.all() else values[answered]


def sampled_students(values: np.ndarray) -> np.ndarray:
    """A fixed sample of the students of a huge matrix, which favours those with many answers."""
    wanted = min(MOST_STUDENTS, max(_MOST_CELLS // values.shape[1], 4000))
    if len(values) <= wanted:
        return values
    weight = np.count_nonzero(~np.isnan(values), axis=1) ** 2.0
    rng = np.random.default_rng(0)
    return values[np.sort(rng.choice(len(values), wanted, False, weight / weight.sum()))]


def _padded(view: np.ndarray) -> np.ndarray:
    return np.pad(view[:CANDIDATES], ((0, max(0, CANDIDATES - len(view))), (0, 0)))


def _spectrum(whitened: Whitened, components: Components) -> np.ndarray:
    """Each eigenvalue against the noise edge, the next one, and the variance still left."""
    eigenvalues = components.eigenvalues.astype(float)
    short, long = sorted(whitened.matrix.shape)
    taken = np.arange(len(eigenvalues))
    left = np.maximum(short * long - np.cumsum(eigenvalues) + eigenvalues, eigenvalues)
    rows, columns = np.maximum(short - taken, 1), long - taken
    edge_of_rest = left / (rows * columns) * (np.sqrt(rows) + np.sqrt(columns)) ** 2
    excess = whitened.excess(eigenvalues)
    gap = -np.diff(eigenvalues, append=eigenvalues[-1])
    return np.column_stack(
        [
            excess,
            np.log(eigenvalues / whitened.noise_edge + 0.05),
            whitened.excess(eigenvalues / edge_of_rest * whitened.noise_edge),
            whitened.excess(whitened.noise_edge + 3 * gap),
        ]
    )


def _shapes(components: Components, easiness: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Signs that a component is an echo of stronger ones, of difficulty or of the gaps.

    A curved response function makes components whose scores are products of earlier scores,
    and whose loadings are earlier loadings times the item's difficulty.
    """
    students, items = seen.shape
    scores = components.students[:, :CANDIDATES] * np.float32(np.sqrt(students))
    loadings = components.items[:, :CANDIDATES] * np.float32(np.sqrt(items))
    count = scores.shape[1]
    squares = scores * scores
    moments = np.array([(scores.T * column) @ scores for column in scores.T]) / students
    # E[u_a u_b u_c]^2 summed over a, b < c is about twice the variance that products explain.
    products = np.array([np.sum(moments[c, :c, :c] ** 2) / 2 for c in range(count)])
    terms = np.arange(count) * (np.arange(count) + 1) / 2
    cubic = (scores[:, 0] ** 3) @ scores / students
    cubic[0] = 0

    centered = (easiness - easiness.mean()) / (easiness.std() + 1e-6)
    tilted = loadings * centered[:, None]
    tilted /= np.sqrt(np.sum(tilted**2, axis=0) * items) + 1e-6
    echo = np.triu((tilted.T @ loadings) ** 2, 1).sum(axis=0)
    item_squares = loadings * loadings
    return np.column_stack(
        [
            np.log(products + 0.01),
            np.arcsinh((products * students - terms) / np.sqrt(2 * terms + 1) / 4),
            np.log(cubic**2 + 0.01),
            np.log(np.mean(squares**2, axis=0) + 0.1),
            echo,
            np.abs(centered @ loadings) / items,
            np.abs(loadings.mean(axis=0)),
            np.log(np.mean(item_squares**2, axis=0) + 0.1),
            np.log(np.sum((seen @ item_squares) * squares, axis=0) / seen.sum() + 0.1),
        ]
    )


def _logistic_ladder(fit: LogisticFit, whitened: Whitened, leading: Components) -> np.ndarray:
    """Add skills to `fit` until noise has been added twice, and measure what each one leaves.

    Gaps split a skill over many components of a zero-filled matrix, but not in this fit.
    """
    students, items = fit.seen.shape
    observed = float(fit.seen.sum())
    rows: list[list[float]] = []
    evidence, gain, quiet = fit.evidence(), 0.0, 0
    while True:
        excess = float(whitened.excess(leading.eigenvalues)[0])
        weight = float(fit.weights.sum()) / observed
        rows.append(
            [
                1,
                excess,
                np.log(leading.eigenvalues[0] / whitened.noise_edge + 0.05),
                np.arcsinh(10 * gain / (students + items)),
                np.arcsinh(gain / items / 3),
                np.log(weight + 1e-3),
                np.log(items * np.sum(leading.items[:, 0] ** 4) + 0.1),
            ]
        )
        quiet += excess < 0
        if quiet > 2 or len(rows) >= min(CANDIDATES, items // 2 + 1, students // 2):
            return np.array(rows)
        fit.add_skill(whitened, leading)
        fit.refine(2)
        previous, evidence = evidence, fit.evidence()
        gain = evidence - previous
        whitened = whiten(fit.residuals)
        leading = first_component(whitened.matrix)


def _dependence_left(whitened: Whitened) -> float:
    """A z-score for all squared inner products of lines, against those of random signs.

    Skills too faint to lift an eigenvalue over the noise edge still add to it.
    """
    matrix = whitened.matrix
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    gram = tall.T @ tall
    np.fill_diagonal(gram, 0)
    squares = tall * tall
    by_chance = np.sum(squares.sum(axis=1) ** 2 - np.vecdot(squares, squares), dtype=float)
    excess = np.vecdot(gram, gram).sum(dtype=float) - by_chance
    return float(np.arcsinh(excess / (4 * matrix.size)))


def _local_strengths(axes: Components, seen: np.ndarray, general: np.ndarray) -> np.ndarray:
    """The fitted skills' strengths within booklets: the items of one student, and similar students.

    A fit can spend two dimensions on one skill in booklets far apart, but not within one.
    """
    students, items = seen.shape
    ranks = np.linspace(0, students - 1, _BOOKLETS_SAMPLED + 2)[1:-1].astype(int)
    booklets = seen[np.argsort(general)[ranks]]
    likeness = (booklets @ seen.T / np.maximum(booklets.sum(axis=1, keepdims=True), 1)) ** 6

    def moments(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-9)
        return np.array([(vectors.T * share) @ vectors for share in shares], dtype=float)

    # Where no students are alike, as with cells missing at random, all count equally.
    likeness = np.where(likeness.sum(axis=1, keepdims=True) < 8, 1, likeness)
    of_students = moments(likeness, axes.students) * students
    of_items = moments(booklets, axes.items * np.sqrt(axes.eigenvalues)) / students
    root = np.linalg.cholesky(of_students + 1e-4 * np.eye(of_students.shape[1]))
    local = np.log(np.abs(np.linalg.eigvalsh(root.mT @ of_items @ root))[:, ::-1] + 1e-4)
    typical = local.mean(axis=0)
    overall = np.log(axes.eigenvalues / (students * items) + 1e-4)
    return np.column_stack(
        [typical, typical - overall, -np.diff(typical, append=typical[-1]), local.std(axis=0)]
    )


def _correlation_views(values: np.ndarray, easiness: np.ndarray) -> list[np.ndarray]:
    """Ladders on tetrachorics, which suit graded abilities, and on phi, which suits mastery."""
    pairs = count_pairs(values)
    share = 1 / (1 + np.exp(-easiness.astype(float)))
    variance = share * (1 - share)
    answered = np.maximum(pairs.answered, 1)
    covariance = (
        pairs.both_correct - pairs.row_correct * pairs.row_correct.T / answered
    ) / answered
    phi = covariance / np.sqrt(np.outer(variance, variance))
    return [
        correlation_ladder.correlation_ladder(matrix, pairs.answered, total, CANDIDATES)
        for matrix, total in (
            (tetrachorics(pairs), latent_variance(share)),
            (phi, np.ones_like(variance)),
        )
    ]


def _overall(fit: LogisticFit) -> np.ndarray:
    """Sizes, the pattern of gaps, and the one-skill fit."""
    correct, seen = fit.correct, fit.seen
    students, items = seen.shape
    per_student, per_item = seen.sum(axis=1), seen.sum(axis=0)
    filled = float(per_item.sum()) / seen.size
    # The mean squared overlap of two items is 1 at random, and more when items go in booklets.
    together = seen.T @ seen
    expected = np.outer(per_item, per_item) / students + 1e-6
    np.fill_diagonal(together, np.diag(expected))
    clumping = np.mean((together * together - together) / expected**2) if filled < 1 else 1.0
    intercepts, slopes = fit.slopes.T
    share = correct.sum(axis=0) / np.maximum(per_item, 1)
    ability = fit.scores[:, 1]
    return np.array(
        [
            np.log(students),
            np.log(items),
            filled,
            np.log(filled * students),
            np.log(filled * items),
            np.log(max(clumping, 0.5)),
            np.mean(together == 0),
            per_student.std() / per_student.mean(),
            per_item.std() / per_item.mean(),
            share.mean(),
            share.std(),
            *np.quantile(share, [0.05, 0.95]),
            *np.quantile(slopes, [0.1, 0.5, 0.9]),
            slopes.mean(),
            slopes.std(),
            np.mean((slopes - slopes.mean()) * (intercepts - intercepts.mean())),
            np.mean(ability**3),
            np.log(np.mean(ability**4) + 0.01),
            np.log(ability.var() + 0.01),
        ]
    )
