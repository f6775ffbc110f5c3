"""Reasons to doubt a recommended count, in words for the reader of a result."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skillfit.skills.features.candidates import Features, share_correct
from skillfit.skills.features.names import CANDIDATES
from skillfit.skills.learning.model import SkillModel

_CLEARLY_ABOVE_NOISE = 1.1
_NEAR_A_LIMIT = 0.25


def outside_training(values: np.ndarray, features: Features, model: SkillModel) -> list[str]:
    """One sentence if the model has not been trained on matrices like this, or none."""
    students, items = values.shape
    missing, correct = float(np.isnan(values).mean()), float(share_correct(features.table))
    used = students if students <= model.training_range.students[1] else features.students_used
    found = model.training_range.departures(used, items, missing, correct)
    if not found:
        return []
    return [
        f"This matrix lies outside what the model was trained on: {'; '.join(found)}. The answer "
        "and its probabilities may be wrong; `skillfit train --match` trains a model for it."
    ]


def other_cautions(
    values: np.ndarray, features: Features, model: SkillModel, probabilities: np.ndarray
) -> list[str]:
    """What else the probabilities cannot say for themselves."""
    students, items = values.shape
    found = []
    if features.spectrum[0] < _CLEARLY_ABOVE_NOISE:
        found.append(
            "The items hardly correlate more than chance would make them, so the data may show "
            "no common skill at all. The model never answers 0."
        )
    most = model.recommender.most_skills(items)
    if probabilities[most - 1] > _NEAR_A_LIMIT:
        cause = (
            "this model offers"
            if most == model.recommender.offered[1]
            else f"{items} items can show"
        )
        found.append(f"{most} is the most that {cause}; there may be more skills.")
    fewest = model.recommender.offered[0]
    if fewest > 1 and probabilities[min(fewest, CANDIDATES) - 1] > _NEAR_A_LIMIT:
        found.append(f"{fewest} is the fewest that this model offers; there may be fewer skills.")
    if (groups := _separate_tests(values)) > 1:
        found.append(
            f"The items fall into {groups} groups that share no student, so nothing shows "
            "whether their skills are the same; count each group on its own."
        )
    if features.students_used < students:
        found.append(
            f"The recommended answer rests on a sample of {features.students_used:,} of the "
            f"{students:,} students, which favours those with many answers."
        )
    return found


def _separate_tests(values: np.ndarray) -> int:
    """The connected parts of the graph that joins each student to the items that they answered."""
    seen = sparse.csr_array(~np.isnan(values))
    return connected_components(sparse.block_array([[None, seen], [seen.T, None]]))[0]
