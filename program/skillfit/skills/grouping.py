"""Which items go with which skill, for a given number of skills."""

from dataclasses import dataclass

import numpy as np

from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.factors.rotation import promax
from skillfit.skills.factors.spectrum import first_component, whiten
from skillfit.skills.factors.tetrachoric import count_pairs, latent_variance, tetrachorics
from skillfit.skills.factors.weighted_fit import SHORT_TEST, weighted_loadings
from skillfit.skills.features.candidates import sampled_students

# s(1.702 x) is within 0.01 of the normal distribution function.
_LOGISTIC_SCALE = 1.702


@dataclass(frozen=True)
class Loadings:
    """`pattern` is items x skills after promax. The skill with most items comes first."""

    pattern: np.ndarray
    skill_correlations: np.ndarray

    @property
    def skill_of_item(self) -> np.ndarray:
        """The skill, from 1, on which each item's loading is largest in size."""
        return np.abs(self.pattern).argmax(axis=1) + 1


def rotated_loadings(values: np.ndarray, skills: int) -> Loadings:
    """Fit `skills` factors to the observed cells or pairs alone, so that gaps leave no mark."""
    short = values.shape[1] <= SHORT_TEST
    pattern, correlations = promax((_of_tetrachorics if short else _of_logistic)(values, skills))
    sign = np.where(np.sum(pattern**3, axis=0) < 0, -1, 1)
    sizes = np.bincount(np.abs(pattern).argmax(axis=1), minlength=skills)
    order = np.lexsort((-np.sum(pattern**2, axis=0), -sizes))
    correlations = correlations * np.outer(sign, sign)
    return Loadings((pattern * sign)[:, order], correlations[np.ix_(order, order)])


def _of_tetrachorics(values: np.ndarray, skills: int) -> np.ndarray:
    pairs = count_pairs(values)
    share = (np.diag(pairs.both_correct) + 0.5) / (np.diag(pairs.answered) + 1)
    return weighted_loadings(tetrachorics(pairs), pairs.answered, latent_variance(share), skills)


def _of_logistic(values: np.ndarray, skills: int) -> np.ndarray:
    fit = LogisticFit(sampled_students(values))
    fit.add_general_skill()
    for _ in range(skills - 1):
        fit.refine(3)
        whitened = whiten(fit.residuals)
        fit.add_skill(whitened, first_component(whitened.matrix))
    fit.refine(8)
    slopes = fit.standardized_slopes()
    return slopes / np.sqrt(_LOGISTIC_SCALE**2 + np.sum(slopes**2, axis=1, keepdims=True))
