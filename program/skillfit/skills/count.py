"""The recommended number of skills at once, and everything else on request."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from skillfit.data.responses import Responses
from skillfit.errors import InputError
from skillfit.parallel import one_blas_thread
from skillfit.skills.cautions import other_cautions, outside_training
from skillfit.skills.features.candidates import Features, measure
from skillfit.skills.features.names import CANDIDATES
from skillfit.skills.grouping.groups import ItemGroups
from skillfit.skills.learning.model import SkillModel
from skillfit.skills.learning.recommender import best_counts, credible_range
from skillfit.skills.rules.correlations import Correlations, correlate
from skillfit.skills.rules.criteria import apply_rules
from skillfit.skills.rules.paper_features import paper_features
from skillfit.skills.rules.parallel_analysis import parallel_thresholds

RECOMMENDED = "recommended"


def count_label(skills: int) -> str:
    """One of the model's counts, in words."""
    return f"{skills}" + " or more" * (skills == CANDIDATES)


@dataclass(frozen=True, eq=False, repr=False)
class Count:
    """How many skills a matrix shows. The tables are computed when first asked for."""

    responses: Responses
    model: SkillModel
    measured: Features
    posterior: np.ndarray
    """The probability of 1, 2 and so on to 16 skills, where 16 stands for 16 or more."""

    @classmethod
    def of(cls, responses: Responses, model: SkillModel) -> Self:
        """Measure the responses, and ask the model."""
        # Models of version 2 learnt to read every student and item, however thin.
        if model.features_version > 2:
            responses = responses.without_thin_lines()
        items = np.array([len(responses.items)])
        with one_blas_thread():
            measured = measure(responses.values, model.features_version)
            posterior = model.recommender.probabilities(measured.table[None], items)[0]
        return cls(responses, model, measured, posterior)

    @property
    def skills(self) -> int:
        """The recommended answer: the most probable number of skills."""
        return int(best_counts(self.posterior))

    @property
    def range(self) -> tuple[int, int]:
        """The fewest and most skills of the 90% range."""
        return credible_range(self.posterior)

    @property
    def in_doubt(self) -> bool:
        """Whether even the most probable count is more likely wrong than right."""
        return bool(self.posterior.max() < 0.5)

    @property
    def summary(self) -> str:
        """The answer in a sentence, which leads with the range when no count is probable."""
        low, high = self.range
        span = f"{low} to " * (low < high) + count_label(high)
        best, chance = count_label(self.skills), self.posterior[self.skills - 1]
        probability = "probability " + ("over 0.99" if chance > 0.99 else f"{chance:.2f}")
        if self.in_doubt:
            return f"{span} skills (90% range); the likeliest is {best}, with {probability}"
        return f"{best} skill{'s' * (self.skills > 1)} ({probability}; 90% range: {span})"

    @cached_property
    def warnings(self) -> list[str]:
        """Reasons to doubt the answer, such as a matrix unlike those that the model learnt from."""
        known = self.responses.values, self.measured, self.model
        return outside_training(*known) + other_cautions(*known, self.posterior)

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Columns: skills, probability."""
        return pd.DataFrame({"skills": np.arange(1, CANDIDATES + 1), "probability": self.posterior})

    @cached_property
    def correlations(self) -> Correlations:
        """The smoothed tetrachorics and their eigenvalues."""
        with one_blas_thread():
            return correlate(self.responses.values)

    @cached_property
    def parallel_thresholds(self) -> np.ndarray:
        """What parallel analysis compares the eigenvalues with."""
        with one_blas_thread():
            return parallel_thresholds(self.correlations.students, len(self.correlations.matrix))

    @cached_property
    def features(self) -> dict[str, float]:
        """The paper's features, by name."""
        with one_blas_thread():
            return paper_features(self.correlations)

    @cached_property
    def methods(self) -> pd.DataFrame:
        """Columns: method, skills. The recommended answer, the rules, and the model's learners."""
        with one_blas_thread():
            rules = apply_rules(self.correlations, self.parallel_thresholds)
        answers = {RECOMMENDED: self.skills} | rules
        for learner in self.model.paper_learners:
            features, counts = list(self.features.values()), list(rules.values())
            one_set = {"paper": np.array([features]), "rules": np.array([counts])}
            answers[learner.name] = int(learner.predict(one_set)[0])
        return pd.DataFrame({"method": list(answers), "skills": list(answers.values())})

    @cached_property
    def groups(self) -> ItemGroups:
        """The items in the recommended number of skills."""
        return self.group_items(self.skills)

    @property
    def item_skills(self) -> pd.DataFrame:
        """Each item's skill and loadings, for the recommended number of skills."""
        return self.groups.items

    def group_items(self, skills: int | None = None) -> ItemGroups:
        """Group the items into `skills` skills, or into the recommended number.

        The result has the tables `items`, `members`, `skills` and `dependent_items`.

        >>> result.group_items(4).skills  # doctest: +SKIP
        """
        if skills is None:
            return self.groups
        most = max(1, min(len(self.responses.items) // 2, len(self.responses.students) - 1, 50))
        if not 1 <= skills <= max(most, self.skills):
            raise InputError(f"These items can be grouped into 1 to {most} skills, not {skills}.")
        return ItemGroups.of(self.responses, skills)
