"""Horn's thresholds: the 95th percentile of each eigenvalue when items are independent normals."""

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigvalsh_tridiagonal

_EXACT_UP_TO = 100
_EXACT_DRAWS = 100
_QUICK_DRAWS = 20
_NORMAL_95TH = 1.645


def parallel_thresholds(students: int, items: int) -> np.ndarray:
    """One threshold an eigenvalue. The draws are seeded, so equal sizes get equal thresholds."""
    rng = np.random.default_rng(0)
    freedom = max(students - 1, 1)
    if items <= _EXACT_UP_TO:
        return np.quantile(_correlation_spectra(rng, freedom, items), 0.95, axis=0)
    spectra = np.array([_wishart_spectrum(rng, freedom, items) for _ in range(_QUICK_DRAWS)])
    return spectra.mean(axis=0) + _NORMAL_95TH * spectra.std(axis=0, ddof=1)


def _correlation_spectra(rng: Generator, freedom: int, items: int) -> np.ndarray:
    """Bartlett's triangular factor has the law of the data's own, at a cost free of students."""
    rank = min(freedom, items)
    factor = np.tril(rng.standard_normal((_EXACT_DRAWS, items, rank)), -1)
    diagonal = np.arange(rank)
    factor[:, diagonal, diagonal] = np.sqrt(rng.chisquare(freedom - diagonal, (_EXACT_DRAWS, rank)))
    factor /= np.linalg.norm(factor, axis=2, keepdims=True)
    return np.linalg.eigvalsh(factor @ factor.mT)[:, ::-1]


def _wishart_spectrum(rng: Generator, freedom: int, items: int) -> np.ndarray:
    """Dumitriu and Edelman's tridiagonal model of a covariance matrix's eigenvalues.

    They are then given a correlation matrix's mean, 1, and variance, (items - 1) / freedom.
    """
    short, long = sorted((freedom, items))
    main = rng.chisquare(long - np.arange(short))
    side = rng.chisquare(short - np.arange(1, short))
    values = eigvalsh_tridiagonal(
        main + np.append(0, side), np.sqrt(main[:-1] * side), lapack_driver="sterf"
    )
    spectrum = np.pad(values[::-1], (0, items - short))
    return 1 + (spectrum / spectrum.mean() - 1) * np.sqrt((items - 1) / (items + 1))
