"""A grouping of the items, as tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from skillfit.data.responses import Responses
from skillfit.data.steps import Steps
from skillfit.parallel import one_blas_thread
from skillfit.skills.factors.logistic_fit import fit_skills
from skillfit.skills.features.candidates import sampled_students
from skillfit.skills.grouping.dependence import dependent_clusters
from skillfit.skills.grouping.loadings import (
    FEWEST_ITEMS,
    WEAK_LOADING,
    Loadings,
    loadings_without_twins,
)
from skillfit.skills.grouping.quality import reliabilities, stabilities

KC_MODEL, UNGROUPED = "Skillfit", "ungrouped"

_UNSTABLE = 0.6


@dataclass(frozen=True, eq=False, repr=False)
class ItemGroups:
    """The items in a number of skills. Each table is made when first asked for."""

    responses: Responses
    loadings: Loadings
    _fitted_to: np.ndarray

    @classmethod
    def of(cls, responses: Responses, skills: int) -> Self:
        with one_blas_thread():
            return cls(
                responses, *loadings_without_twins(sampled_students(responses.values), skills)
            )

    @property
    def count(self) -> int:
        return self.loadings.pattern.shape[1]

    @property
    def skill_correlations(self) -> np.ndarray:
        """Skills x skills."""
        return self.loadings.skill_correlations

    @cached_property
    def items(self) -> pd.DataFrame:
        """Columns: item, skill, loading_1, loading_2..."""
        columns = {f"loading_{skill}": row for skill, row in enumerate(self.loadings.pattern.T, 1)}
        known = {"item": self.responses.items, "skill": self.loadings.skill + 1}
        return pd.DataFrame(known | columns)

    @cached_property
    def members(self) -> pd.DataFrame:
        """Columns: item, skill, loading, weak, reversed. Each skill's strongest item is first."""
        own = self.loadings.own
        table = self.items[["item", "skill"]].assign(
            loading=own, weak=np.abs(own) < WEAK_LOADING, reversed=own <= -WEAK_LOADING
        )
        return table.iloc[np.lexsort((-np.abs(own), self.loadings.skill))]

    @cached_property
    def skills(self) -> pd.DataFrame:
        """A row a skill: its number of items, reliability, stability and so on."""
        with one_blas_thread():
            reliability = reliabilities(self._keyed, self.loadings)
            stability = stabilities(self._fitted_to, self.loadings)
        numbers = pd.RangeIndex(1, self.count + 1, name="skill")
        by_skill = self.members.groupby("skill")
        counts = by_skill.agg(
            items=("item", "size"), weak_items=("weak", "sum"), reversed_items=("reversed", "sum")
        )
        table = counts.reindex(numbers, fill_value=0)
        table.insert(1, "reliability", reliability)
        table.insert(2, "stability", stability)
        table.insert(3, "median_loading", by_skill["loading"].median())
        return table.reset_index()

    @cached_property
    def dependent_items(self) -> pd.DataFrame:
        """Columns: cluster, item, skill, and the cluster's mean residual_correlation."""
        with one_blas_thread():
            clusters = dependent_clusters(fit_skills(self._keyed, self.count))
        rows = [
            (number, self.responses.items[item], self.loadings.skill[item] + 1, correlation)
            for number, (items, correlation) in enumerate(clusters, 1)
            for item in items
        ]
        return pd.DataFrame(rows, columns=["cluster", "item", "skill", "residual_correlation"])

    @cached_property
    def warnings(self) -> list[str]:
        """Which groups are too small or too unstable to be taken for skills."""
        table = self.skills
        small = table["items"] - table["weak_items"] < FEWEST_ITEMS
        unstable = ~small & (table["stability"] < _UNSTABLE)
        doubts = [
            (small, f"fewer than {FEWEST_ITEMS} items load clearly, which is too few for a skill"),
            (unstable, f"other students would give other items (stability under {_UNSTABLE})"),
        ]
        return [
            f"Skill{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {doubt}."
            for which, doubt in doubts
            if (numbers := table["skill"][which].astype(str).tolist())
        ]

    def kcs(self) -> np.ndarray:
        """The KC of each item of a log. Those set aside get "ungrouped", so that no row is lost."""
        skill = "skill " + self.items.set_index("item")["skill"].astype(str)
        return skill.reindex(self.responses.step_items, fill_value=UNGROUPED).to_numpy(copy=True)

    @cached_property
    def steps(self) -> Steps | None:
        """A log's steps with the grouping as the KC model "Skillfit". None for a wide matrix."""
        steps = self.responses.steps
        return None if steps is None else steps.with_kc_model(KC_MODEL, list(self.kcs()))

    @cached_property
    def _keyed(self) -> np.ndarray:
        """The answers, with those to reversed items turned round."""
        values = sampled_students(self.responses.values)
        return np.where(self.loadings.own < 0, 1 - values, values)
