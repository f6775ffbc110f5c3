"""Each item's loadings on a given number of skills."""

from dataclasses import dataclass

import numpy as np

from skillfit.skills.factors.logistic_fit import fit_skills
from skillfit.skills.factors.rotation import promax
from skillfit.skills.factors.tetrachoric import count_pairs, latent_variance, tetrachorics
from skillfit.skills.factors.weighted_fit import SHORT_TEST, weighted_loadings

WEAK_LOADING = 0.25
FEWEST_ITEMS = 3
"""Fewer items than this are no skill."""

_MOST_REFITS = 8


@dataclass(frozen=True)
class Loadings:
    """`pattern` is items x skills after promax. The skill with most items comes first."""

    pattern: np.ndarray
    skill_correlations: np.ndarray

    @property
    def skill(self) -> np.ndarray:
        """The skill, from 0, on which each item's loading is largest in size."""
        return np.abs(self.pattern).argmax(axis=1)

    @property
    def own(self) -> np.ndarray:
        """Each item's loading on its skill."""
        return self.pattern[np.arange(len(self.pattern)), self.skill]

    @property
    def members(self) -> np.ndarray:
        """Items x skills: True where the skill is the item's."""
        return self.skill[:, None] == np.arange(self.pattern.shape[1])

    def twins(self) -> list[np.ndarray]:
        """The two items of each factor that has two strong loadings and no third half as large."""
        size = np.abs(self.pattern) * self.members
        order = np.argsort(-size, axis=0)[:FEWEST_ITEMS]
        _, second, third = np.take_along_axis(size, order, axis=0)
        return list(order[:2, second > np.maximum(2 * third, 2 * WEAK_LOADING)].T)


def loadings_without_twins(values: np.ndarray, skills: int) -> tuple[Loadings, np.ndarray]:
    """The loadings, and the answers that they were fitted to.

    Twin items can outweigh a skill and take its factor. Then the fit is made again with each
    student's answer to only one of them, and is kept if that frees every factor.
    """
    first = loadings = rotated_loadings(values, skills)
    apart = values.copy()
    for _ in range(_MOST_REFITS):
        if skills == 1 or not loadings.twins():
            return loadings, apart
        for one, other in loadings.twins():
            both = np.flatnonzero(~np.isnan(apart[:, one] + apart[:, other]))
            apart[both[::2], one] = apart[both[1::2], other] = np.nan
        loadings = rotated_loadings(apart, skills)
    return first, values


def rotated_loadings(values: np.ndarray, skills: int) -> Loadings:
    """Fit `skills` factors to the observed cells or pairs alone, so that gaps leave no mark."""
    if values.shape[1] <= SHORT_TEST:
        pairs = count_pairs(values)
        share = (np.diag(pairs.both_correct) + 0.5) / (np.diag(pairs.answered) + 1)
        plain = weighted_loadings(
            tetrachorics(pairs), pairs.answered, latent_variance(share), skills
        )
    else:
        plain = fit_skills(values, skills).loadings()
    pattern, correlations = promax(plain)
    sign = np.where(np.sum(pattern**3, axis=0) < 0, -1, 1)
    sizes = np.bincount(np.abs(pattern).argmax(axis=1), minlength=skills)
    order = np.lexsort((-np.sum(pattern**2, axis=0), -sizes))
    correlations = correlations * np.outer(sign, sign)
    return Loadings((pattern * sign)[:, order], correlations[np.ix_(order, order)])
