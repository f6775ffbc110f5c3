"""`count_skills`: the recommended number of skills at once, and everything else on request."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skillfit.data.columns import to_frame
from skillfit.data.responses import Responses, read_responses
from skillfit.errors import InputError
from skillfit.parallel import one_blas_thread
from skillfit.read.options import ReadOptions
from skillfit.skills.cautions import other_cautions, outside_training
from skillfit.skills.correlations import Correlations, correlate
from skillfit.skills.evidence import CANDIDATES, Evidence, gather_evidence
from skillfit.skills.loadings import rotated_loadings
from skillfit.skills.model import SkillModel, load_model, shipped_model
from skillfit.skills.paper_features import paper_features
from skillfit.skills.parallel_analysis import parallel_thresholds
from skillfit.skills.recommender import best_counts, credible_range
from skillfit.skills.rules import apply_rules

if TYPE_CHECKING:
    import pandas as pd

RECOMMENDED = "recommended"


@dataclass(frozen=True)
class ItemGroups:
    """`items` has the columns item, skill, loading_1, loading_2...; `pattern`, the loadings."""

    items: pd.DataFrame
    pattern: np.ndarray
    skill_correlations: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class SkillCount:
    """How many skills a matrix shows. The tables are computed when first asked for."""

    responses: Responses
    model: SkillModel
    evidence: Evidence
    chances: np.ndarray
    """The probability of 1, 2 and so on to 16 skills, where 16 stands for 16 or more."""

    @classmethod
    def of(cls, responses: Responses, model: SkillModel) -> SkillCount:
        """Measure the responses, and ask the model."""
        items = np.array([len(responses.items)])
        with one_blas_thread():
            evidence = gather_evidence(responses.values)
            chances = model.recommender.probabilities(evidence.measures[None], items)[0]
        return cls(responses, model, evidence, chances)

    @property
    def skills(self) -> int:
        """The recommended answer: the most probable number of skills."""
        return int(best_counts(self.chances))

    @property
    def range(self) -> tuple[int, int]:
        """The fewest and most skills of the 90% range."""
        return credible_range(self.chances)

    @property
    def in_doubt(self) -> bool:
        """Whether even the most probable count is more likely wrong than right."""
        return bool(self.chances.max() < 0.5)

    @property
    def summary(self) -> str:
        """The answer in a sentence, which leads with the range when no count is probable."""
        low, high = self.range
        span = f"{low}" if low == high else f"{low} to {high}"
        best, chance = f"{self.skills}", self.chances[self.skills - 1]
        span += " or more" * (high == CANDIDATES)
        best += " or more" * (self.skills == CANDIDATES)
        probability = "probability " + ("over 0.99" if chance > 0.99 else f"{chance:.2f}")
        if self.in_doubt:
            return f"{span} skills (90% range); the likeliest is {best}, with {probability}"
        return f"{best} skill{'s' * (self.skills > 1)} ({probability}; 90% range: {span})"

    @cached_property
    def warnings(self) -> list[str]:
        """Reasons to doubt the answer, such as a matrix unlike those that the model learnt from."""
        known = self.responses.values, self.evidence, self.model
        return outside_training(*known) + other_cautions(*known, self.chances)

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Columns: skills, probability."""
        return to_frame({"skills": np.arange(1, CANDIDATES + 1), "probability": self.chances})

    @cached_property
    def correlations(self) -> Correlations:
        """The smoothed tetrachorics and their eigenvalues."""
        with one_blas_thread():
            return correlate(self.responses.values)

    @cached_property
    def parallel_thresholds(self) -> np.ndarray:
        """What parallel analysis compares the eigenvalues with."""
        with one_blas_thread():
            return parallel_thresholds(*self.responses.values.shape)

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
            one_set = {"features": np.array([features]), "rules": np.array([counts])}
            answers[learner.name] = int(learner.predict(one_set)[0])
        return to_frame({"method": list(answers), "skills": list(answers.values())})

    @cached_property
    def item_skills(self) -> pd.DataFrame:
        """Each item's skill and loadings, for the recommended number of skills."""
        return self.group_items().items

    def group_items(self, skills: int | None = None) -> ItemGroups:
        """Group the items into `skills` skills, or into the recommended number."""
        skills = self.skills if skills is None else skills
        most = max(1, min(len(self.responses.items) // 2, len(self.responses.students) - 1, 50))
        if not 1 <= skills <= max(most, self.skills):
            raise InputError(f"These items can be grouped into 1 to {most} skills, not {skills}.")
        with one_blas_thread():
            loadings = rotated_loadings(self.responses.values, skills)
        columns = {f"loading_{skill}": row for skill, row in enumerate(loadings.pattern.T, 1)}
        table = to_frame({"item": self.responses.items, "skill": loadings.skill_of_item} | columns)
        return ItemGroups(table, loadings.pattern, loadings.skill_correlations)

    def __repr__(self) -> str:
        return "\n".join([f"SkillCount: {self.summary}", *self.warnings])


def count_skills(
    source: Any,
    *,
    model: str | Path | SkillModel | None = None,
    **reading: Any,
) -> SkillCount:
    """Estimate the number of latent skills in right and wrong answers.

    `source` is a path, a DataFrame or a students x items array with NaN for missing. `model` is
    the output of `skillfit train`; without it the shipped model answers. A matrix outside the
    model's training raises a UserWarning. `columns`, `codes`, `encoding`, `date_order` and
    `part` say how to read the source, as for `read_steps`.

    >>> result = count_skills("responses.csv", codes={"missing": 9})  # doctest: +SKIP
    >>> result.skills, result.range  # doctest: +SKIP
    (3, (3, 4))
    """
    chosen = model if isinstance(model, SkillModel) else chosen_model(model)
    result = SkillCount.of(read_responses(source, ReadOptions(**reading)), chosen)
    for caution in outside_training(result.responses.values, result.evidence, chosen):
        warnings.warn(caution, stacklevel=2)
    return result


def chosen_model(path: str | Path | None) -> SkillModel:
    """The model at `path`, or the shipped one."""
    return shipped_model() if path is None else load_model(path)
