"""The paper's measures of accuracy, from a table of answers on data sets with a known count."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from skillfit.skills.learning.corpus import Sets
from skillfit.skills.learning.paper_learners import LEARNERS, PaperLearner
from skillfit.skills.learning.recommender import (
    Recommender,
    best_counts,
    credible_range,
    true_counts,
)
from skillfit.skills.rules.criteria import RULES
from skillfit.skills.simulation.simulate import Scenario

FACTORS = {"missing": "Share missing", "students": "Students", "items": "Items", "skills": "Skills"}
_MOST_LEVELS = 6


@dataclass(frozen=True)
class Scores:
    """`answers` has a row for each test set and method.

    Its columns: test, set, the scenario, method, answer, deviation (answer minus truth), and for
    methods that give probabilities, that of the answer and the `low` and `high` of the 90% range.
    """

    answers: pd.DataFrame

    def accuracy(self) -> pd.DataFrame:
        """A row for each test and method. `precision` is the mean absolute deviation."""
        table = _summary(self.answers, ["test", "method"])
        errors = 1 - table["correct"]
        fewest = (
            errors.where(table["method"].isin(LEARNERS)).groupby(table["test"]).transform("min")
        )
        return table.assign(errors_over_best_paper_learner=errors / fewest.where(fewest > 0))

    def accuracy_by_factor(self) -> pd.DataFrame:
        """The same for each level of missingness, students, items and skills."""
        parts = [
            _summary(
                answers.assign(factor=factor, level=_levels(answers[factor], factor)).sort_values(
                    "level", kind="stable"
                ),
                ["test", "factor", "level", "method"],
            )
            for _, answers in self.answers.groupby("test", sort=False)
            for factor in FACTORS
        ]
        return pd.concat(parts, ignore_index=True)


def answer_table(
    test: str, sets: Sets, recommenders: dict[str, Recommender], learners: list[PaperLearner]
) -> pd.DataFrame:
    """Every method's answers on measured sets, in the form of `Scores.answers`."""
    truth = sets["skills"]
    methods: dict[str, dict[str, np.ndarray]] = {}
    for name, recommender in recommenders.items():
        posterior = recommender.probabilities(sets["features"], sets["items"])
        answer, capped = best_counts(posterior), true_counts(sets)
        low, high = np.array([credible_range(row) for row in posterior]).T
        methods[name] = {
            "answer": answer,
            "deviation": answer - capped,
            "probability": posterior.max(axis=1),
            "low": low,
            "high": high,
            "covered": 1.0 * ((low <= capped) & (capped <= high)),
        }
    plain = {learner.name: learner.predict(sets) for learner in learners}
    if "rules" in sets:
        plain |= dict(zip(RULES, sets["rules"].T, strict=True))
    methods |= {name: {"answer": a, "deviation": a - truth} for name, a in plain.items()}
    scenario = {field.name: sets[field.name] for field in fields(Scenario)}
    known = {"test": test, "set": np.arange(len(truth))} | scenario
    tables = [pd.DataFrame(known | {"method": name} | own) for name, own in methods.items()]
    return pd.concat(tables, ignore_index=True)


def _summary(answers: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    deviation = answers["deviation"]
    measures = answers[keys].assign(
        correct=deviation == 0,
        under=deviation < 0,
        over=deviation > 0,
        bias=deviation,
        precision=deviation.abs(),
        mean_probability=answers["probability"],
        range_coverage=answers["covered"],
        range_width=answers["high"] - answers["low"] + 1,
    )
    groups = measures.groupby(keys, sort=False)
    table = groups.mean()
    table.insert(0, "sets", groups.size())
    return table.reset_index()


def _levels(values: pd.Series, factor: str) -> pd.Series:
    """The values themselves where they are few; otherwise the medians of equally full bins."""
    if factor == "skills" or values.nunique() <= _MOST_LEVELS:
        return values
    bins = pd.qcut(values, _MOST_LEVELS, duplicates="drop")
    return values.groupby(bins, observed=True).transform("median")
