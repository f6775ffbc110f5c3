"""Features of factor models with 1, 2, 3... factors, fitted to the items' correlations."""

import numpy as np
from scipy.special import expit

from skillfit.skills.factors.rotation import varimax
from skillfit.skills.factors.tetrachoric import count_pairs, latent_variance, tetrachorics
from skillfit.skills.factors.weighted_fit import refined, residual_component, weighted_loadings
from skillfit.skills.features.distinctness import distinctness
from skillfit.skills.features.names import CANDIDATES, View, by_name, prefixed


def correlation_fits(values: np.ndarray, easiness: np.ndarray) -> View:
    """Fits to tetrachorics, which suit graded abilities, and to phi, which suits mastery."""
    pairs, share = count_pairs(values), expit(easiness.astype(float))
    variance = share * (1 - share)
    answered = np.maximum(pairs.answered, 1)
    covariance = (
        pairs.both_correct - pairs.row_correct * pairs.row_correct.T / answered
    ) / answered
    phi = covariance / np.sqrt(np.outer(variance, variance))
    graded = tetrachorics(pairs), pairs.answered, latent_variance(share)
    fits, rotations = _growing_fits(*graded)
    return (
        prefixed("tetrachoric", fits)
        | prefixed("phi", _growing_fits(phi, pairs.answered, np.ones_like(variance))[0])
        | prefixed("rotated", by_name([distinctness(rotated) for rotated in rotations]))
        | prefixed("trimmed", _trimmed_spectra(*graded))
    )


def _growing_fits(
    correlations: np.ndarray, answered: np.ndarray, variance: np.ndarray
) -> tuple[View, list[np.ndarray]]:
    """The features and varimax loadings of each fit, up to two past the first to leave noise."""
    items = len(correlations)
    students = answered * (1 - np.eye(items))
    pairs = max(np.count_nonzero(students >= 3) / 2, 1)
    loadings, rows, rotations, quiet = np.zeros((items, 0)), [], [], 0
    precision = students / np.outer(variance, variance)
    _, start, misfit = residual_component(correlations, precision)
    for factors in range(1, min(CANDIDATES, items // 2 + 1) + 1):
        loadings = refined(correlations, precision, np.column_stack([loadings, start]))
        noise = np.maximum(variance - np.sum(loadings**2, axis=1), 0.3 * variance)
        precision = students / np.outer(noise, noise)
        previous = misfit
        largest, start, misfit = residual_component(correlations - loadings @ loadings.T, precision)
        freedom = max(pairs - factors * (items - (factors - 1) / 2), 1)
        edge = 2 * np.sqrt(2 * freedom / items)
        fit = {
            "reached": 1,
            "next_over_edge": np.log(largest / edge + 0.1),
            "next_over_misfit": np.log(largest / (2 * np.sqrt(2 * misfit / items) + 1e-6) + 0.1),
            "misfit": np.log(misfit / freedom + 0.1),
            "misfit_z": np.arcsinh((misfit - freedom) / np.sqrt(2 * freedom) / 2),
            "gain": np.arcsinh((previous - misfit) / max(items - factors + 1, 1) / 2),
            "residual": np.log(np.sqrt(misfit / (precision.sum() / 2 + 1e-9)) + 1e-3),
        }
        rotations.append(varimax(loadings, tolerance=1e-2))
        rows.append(fit | _shape(rotations[-1]))
        quiet += largest < edge
        if quiet > 2:
            break
    return by_name(rows), rotations


def _shape(rotated: np.ndarray) -> dict[str, float]:
    """Whether the weakest factor looks like a skill: several items, all loading one way."""
    rotated = rotated * np.where(np.sum(rotated**3, axis=0) < 0, -1, 1)
    squares = rotated**2
    sums = squares.sum(axis=0) + 1e-9
    ranked = np.sort(rotated, axis=0)
    return {
        "last_axis": np.log(np.linalg.eigvalsh(rotated.T @ rotated)[0] + 0.01),
        "weakest": np.log(sums.min() + 0.01),
        "weakest_share": np.log(sums.min() / sums.mean() + 0.01),
        "negative": np.max(np.sum(squares * (rotated < 0), axis=0) / sums),
        "second_item": ranked[-2].min(),
        "third_item": ranked[-3].min(),
        "fewest_items": np.log1p(np.bincount(squares.argmax(axis=1), minlength=len(sums)).min()),
        "simplicity": np.mean(squares.max(axis=1) / (squares.sum(axis=1) + 1e-9)),
    }


def _trimmed_spectra(correlations: np.ndarray, answered: np.ndarray, variance: np.ndarray) -> View:
    """Eigenvalues when no residual of one factor may exceed its items' 1st, 3rd or 6th largest.

    Trimming takes twins and then testlets away, and leaves a skill of many items as it was.
    """
    items = len(correlations)
    general = weighted_loadings(correlations, answered, variance, 1, sweeps=8)
    common = general @ general.T
    weight = answered / (answered + 3 * np.outer(variance, variance)) * (1 - np.eye(items))
    residuals = (correlations - common) * weight
    ranked, view = np.sort(np.abs(residuals), axis=1), {}
    for rank in (1, 3, 6):
        most = np.maximum.outer(*[ranked[:, -min(rank, items - 1)]] * 2)
        eigenvalues = np.linalg.eigvalsh(common + np.clip(residuals, -most, most))[::-1]
        size = np.log(np.maximum(eigenvalues, 0) + 0.05)
        view[f"share_{rank}"] = size - size[0]
        view[f"gap_{rank}"] = -np.diff(size, append=size[-1])
        if rank < 6:
            view[f"size_{rank}"] = size
    return view
