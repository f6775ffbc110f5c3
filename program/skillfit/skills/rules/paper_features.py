"""The features of Chen et al. (2024), after Goretzko and Buehner's Factor Forest."""

import numpy as np

from skillfit.skills.factors.tetrachoric import unit_diagonal
from skillfit.skills.rules.correlations import Correlations

_TOP_EIGENVALUES = 50
_PSEUDO_INVERSE_CUTOFF = 2.0**-26


def paper_features(correlations: Correlations) -> dict[str, float]:
    """The features that do not come from rules. Eigenvalues past the last item's are 0."""
    matrix, eigenvalues = correlations.matrix, correlations.eigenvalues
    items = len(matrix)
    pairs = np.sort(matrix[np.tri(items, k=-1, dtype=bool)])
    share = np.cumsum(eigenvalues) / items
    top = np.pad(eigenvalues, (0, _TOP_EIGENVALUES))[:_TOP_EIGENVALUES]
    features = {
        "students": correlations.students,
        "items": items,
        "missing_share": correlations.missing_share,
        # The determinant itself underflows to 0 at the paper's sizes.
        "log_determinant": np.log(eigenvalues).sum(),
        "small_entries": 2 * np.sum(pairs <= 0.1),
        "eigenvalues_over_0.7": np.sum(eigenvalues > 0.7),
        **{f"share_of_first_{count}": share[:count][-1] for count in (1, 2, 3)},
        "eigenvalue_sd": eigenvalues.std(ddof=1),
        "eigenvalues_for_50_percent": np.argmax(share > 0.5) + 1,
        "eigenvalues_for_75_percent": np.argmax(share > 0.75) + 1,
        "norm_l1": np.abs(matrix).sum(axis=0).max(),
        "norm_frobenius": np.linalg.norm(matrix),
        "norm_max": np.abs(pairs).max(),
        "norm_spectral": eigenvalues[0],
        "mean_correlation": np.abs(pairs).mean(),
        "mean_communality": _mean_squared_multiple_correlation(correlations),
        "kmo": _sampling_adequacy(correlations, 2 * np.sum(pairs**2)),
        "gini": _gini(pairs),
        "kolm": np.log(np.mean(np.exp(pairs.mean() - pairs))),
        **{f"eigenvalue_{rank}": value for rank, value in enumerate(top, 1)},
    }
    return {name: float(value) for name, value in features.items()}


def _mean_squared_multiple_correlation(correlations: Correlations) -> float:
    """1 - 1 / diag(R+). The true inverse of a smoothed matrix would always give 1."""
    kept = correlations.eigenvalues > _PSEUDO_INVERSE_CUTOFF * correlations.eigenvalues[0]
    diagonal = correlations.vectors[:, kept] ** 2 @ (1 / correlations.eigenvalues[kept])
    return float(np.clip(1 - 1 / diagonal, 0, 1).mean())


def _sampling_adequacy(correlations: Correlations, squared_correlations: float) -> float:
    """Kaiser-Meyer-Olkin: squared correlations over those plus the squared partial ones."""
    root = correlations.vectors / np.sqrt(correlations.eigenvalues)
    partial = unit_diagonal(root @ root.T)
    total = squared_correlations + np.vdot(partial, partial) - len(partial)
    return float(squared_correlations / total) if total > 0 else 0.0


def _gini(ascending: np.ndarray) -> float:
    count, total = len(ascending), ascending.sum()
    if total == 0:
        return 0.0
    return float(2 * (np.arange(1, count + 1) @ ascending) / (count * total) - (count + 1) / count)
