"""How precisely each skill is measured, and whether other students would show the same one."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from skillfit.skills.factors.logistic_fit import fit_skills
from skillfit.skills.grouping.loadings import Loadings, rotated_loadings

_HALVES = 10


def reliabilities(keyed: np.ndarray, loadings: Loadings) -> np.ndarray:
    """For each skill, the share of its variance that a 2PL recovers from its items alone.

    That is the empirical reliability, among the students who answered any of those items.
    """
    found = np.full(loadings.pattern.shape[1], np.nan)
    for skill in np.unique(loadings.skill):
        answers = keyed[:, loadings.skill == skill]
        answers = answers[~np.isnan(answers).all(axis=1)]
        if len(answers):
            found[skill] = fit_skills(answers, 1).scores[:, 1].var()
    return found


def stabilities(values: np.ndarray, loadings: Loadings) -> np.ndarray:
    """For each skill, the mean Jaccard overlap of its items with its match in half the students.

    A half varies about the whole as a bootstrap sample does, and repeats no student.
    """
    members = 1.0 * loadings.members
    skills = members.shape[1]
    if skills == 1:
        return np.ones(1)
    rng, overlaps = np.random.default_rng(0), []
    for _ in range(_HALVES // 2):
        for half in np.array_split(rng.permutation(len(values)), 2):
            others = rotated_loadings(values[half], skills).members
            shared = members.T @ others
            either = members.sum(axis=0)[:, None] + others.sum(axis=0) - shared
            jaccard = shared / np.maximum(either, 1)
            overlaps.append(jaccard[linear_sum_assignment(jaccard, maximize=True)])
    return np.mean(overlaps, axis=0)
