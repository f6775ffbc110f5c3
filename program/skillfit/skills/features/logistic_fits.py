"""Features of 2PL models with 1, 2, 3... skills, fitted to the observed cells."""

import numpy as np

from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.factors.spectrum import Components, Whitened, first_component, whiten
from skillfit.skills.features.names import CANDIDATES, View, by_name

_BOOKLETS_SAMPLED = 16


def growing_fits(fit: LogisticFit, whitened: Whitened, leading: Components) -> View:
    """Add skills to `fit` until noise has been added twice, and measure what each one leaves.

    Gaps split a skill over many components of a zero-filled matrix, but not in this fit.
    """
    students, items = fit.seen.shape
    observed = float(fit.seen.sum())
    rows = []
    bound, gain, quiet = fit.lower_bound(), 0.0, 0
    while True:
        excess = float(whitened.excess(leading.eigenvalues)[0])
        rows.append(
            {
                "reached": 1,
                "next_excess": excess,
                "next_over_edge": np.log(leading.eigenvalues[0] / whitened.noise_edge + 0.05),
                "gain": np.arcsinh(10 * gain / (students + items)),
                "gain_per_item": np.arcsinh(gain / items / 3),
                "weight": np.log(float(fit.weights.sum()) / observed + 1e-3),
                "next_few_items": np.log(items * np.sum(leading.items[:, 0] ** 4) + 0.1),
            }
        )
        quiet += excess < 0
        if quiet > 2 or len(rows) >= min(CANDIDATES, items // 2 + 1, students // 2):
            return by_name(rows)
        fit.add_skill(whitened, leading)
        fit.refine(2)
        previous, bound = bound, fit.lower_bound()
        gain = bound - previous
        whitened = whiten(fit.residuals)
        leading = first_component(whitened.matrix)


def booklet_strengths(axes: Components, seen: np.ndarray, general: np.ndarray) -> View:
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
    return {
        "strength": typical,
        "over_axis": typical - np.log(axes.eigenvalues / (students * items) + 1e-4),
        "gap": -np.diff(typical, append=typical[-1]),
        "spread": local.std(axis=0),
    }
