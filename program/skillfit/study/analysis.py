"""The main study: models fitted to one KC model, cross-validated and diagnosed.

Both `skillfit afm` and the library take their numbers from here. Each is worked out on first use.
"""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from skillfit.afm.additive import fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.laplace import mixed_posterior
from skillfit.afm.outcome_counts import with_outcome_counts
from skillfit.afm.posterior import Posterior
from skillfit.afm.solution import Solution
from skillfit.arrays import Floats
from skillfit.data.loading import as_steps
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.parallel import Workers, sharing_cores
from skillfit.progress import announce
from skillfit.read.sources import Source
from skillfit.settings import AFM, AFM_S, PFA, AfmOptions, Thresholds
from skillfit.study.advice import advise, practice_by_kc
from skillfit.study.curves import group_curves, learning_curves
from skillfit.study.diagnosis import categorise
from skillfit.study.estimates import Estimates, estimate
from skillfit.study.fitted_steps import FittedSteps, fit_steps
from skillfit.study.groups import compare_groups, with_groups
from skillfit.study.history import history_of
from skillfit.study.items import item_table
from skillfit.study.mastery import mastery
from skillfit.study.model import Model, describe_fit
from skillfit.study.prediction import NO_COUNTS, AppliedModel, apply_model
from skillfit.study.slipping import SlipTest, adjust, judge_slipping
from skillfit.study.tables import stack


@dataclass(frozen=True, eq=False)
class SavedFit:
    """What a saved model holds in the place of its steps. Format 1 has no `history`."""

    estimates: dict[str, Estimates]
    history: pd.DataFrame | None


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """`models` are by name. Members that describe one model describe the last.

    `source` is what they were fitted to, or what was saved of that.
    """

    models: dict[str, Model]
    source: FittedSteps | SavedFit
    options: AfmOptions = field(default_factory=AfmOptions)
    workers: Workers = field(default_factory=Workers)

    @classmethod
    def of(cls, steps: Steps, options: AfmOptions, workers: Workers, wait: bool = True) -> Self:
        fitted = fit_steps(steps, options, workers, whole=True, wait=wait)
        sample, solutions = fitted.result.sample, fitted.result.solutions
        models = {m: describe_fit(sample, m, solutions[m]) for m in fitted.result.models}
        return cls(models, fitted, options, workers)

    @property
    def fitted(self) -> FittedSteps:
        if not isinstance(self.source, FittedSteps):
            raise InputError("A saved model holds no steps; fit it again for this.")
        return self.source

    @cached_property
    def _afm(self) -> Solution:
        """DataShop's categories need AFM's slopes, whatever model was asked for."""
        result = self.fitted.result
        return result.solutions.get(AFM) or fit_afm(
            Blocks(result.sample.design, result.sample.correct)
        )

    @cached_property
    def _adjusted(self) -> dict[str, Posterior]:
        announce("Intervals")
        sample = self.fitted.result.sample.with_items()
        with sharing_cores(self.workers):
            return adjust(sample.design, sample.correct, self._afm, AFM_S in self.models)

    @cached_property
    def _practice(self) -> pd.DataFrame:
        return practice_by_kc(self.fitted.result.sample)

    @cached_property
    def _inferences(self) -> dict[str, tuple[Posterior, Estimates]]:
        sample, found = self.fitted.result.sample, {}
        design = sample.design
        if PFA in self.models:
            design = with_outcome_counts(design, sample.correct)
        adjusted = self._adjusted if self.model in (AFM, AFM_S) else {}
        with sharing_cores(self.workers):
            data = Blocks(design, sample.correct)
            for name, model in self.models.items():
                posterior = adjusted.get(name) or mixed_posterior(data, model.solution)
                found[name] = posterior, estimate(data, model, posterior, self._practice)
        return found

    @property
    def estimates(self) -> dict[str, Estimates]:
        if isinstance(self.source, SavedFit):
            return self.source.estimates
        return {name: estimates for name, (_, estimates) in self._inferences.items()}

    @cached_property
    def history(self) -> pd.DataFrame | None:
        """Each student's fitted practice of each KC, from which predictions go on counting."""
        if isinstance(self.source, SavedFit):
            return self.source.history
        return history_of(self.source.steps, self.kc_model)

    @cached_property
    def probabilities(self) -> dict[str, Floats]:
        """Each model's P(correct) for all steps, in order."""
        steps = self.fitted.steps
        return {name: apply_model(m, steps).probabilities() for name, m in self.models.items()}

    @property
    def model(self) -> str:
        """The model's name, such as "AFM+S". Where several were fitted, the last one's."""
        return list(self.models)[-1]

    @property
    def kc_model(self) -> str:
        """The KC model's name."""
        return self.models[self.model].kc_model

    @property
    def stats(self) -> dict[str, Any]:
        """log_likelihood, unpenalized_log_likelihood, aic, bic, parameters, observations, ..."""
        return dict(self.models[self.model].stats)

    def kc_table(self, model: str) -> pd.DataFrame:
        estimates = self.estimates[model]
        kcs, needed = estimates.flagged_kcs, mastery(estimates, self.options.thresholds.mastery)
        at = list(kcs).index("tau_0") + 1
        return pd.concat([kcs.iloc[:, :at], needed, kcs.iloc[:, at:]], axis=1)

    @property
    def kcs(self) -> pd.DataFrame:
        """A row a KC: intercept and slope in logits, slip, 95% intervals, flags and mastery."""
        return self.kc_table(self.model)

    @property
    def students(self) -> pd.DataFrame:
        """A row a student: the intercept in logits, with its 95% interval."""
        return self.estimates[self.model].students.copy()

    @property
    def inseparable_kcs(self) -> list[list[str]]:
        """The sets of KCs that the data cannot tell apart."""
        return self.estimates[self.model].inseparable

    @property
    def slipping(self) -> SlipTest | None:
        if AFM_S not in self.models:
            return None
        return judge_slipping(self.fitted.result.solutions, self._adjusted)

    @property
    def trusted(self) -> Posterior:
        """The adjusted fit behind the advice: AFM+S's if there is evidence of slips, or AFM's."""
        return self._adjusted[AFM_S if self.slipping and self.slipping.matters else AFM]

    @property
    def slip_p_value(self) -> float:
        """Of the test of no slip, which allows for differing items, for a fresh fit of AFM+S."""
        if (test := self.slipping) is None:
            raise InputError('Testing for slips needs model="afm+s".')
        return test.p_value

    @property
    def _in_sample(self) -> dict[str, Floats]:
        rows = self.fitted.result.sample.rows
        return {
            name: each if rows.all() else each[rows] for name, each in self.probabilities.items()
        }

    @cached_property
    def _curves(self) -> pd.DataFrame:
        return learning_curves(self.fitted.result.sample, self._in_sample)

    @property
    def curves(self) -> pd.DataFrame:
        """Observed and predicted error by KC and opportunity. The overall curve has a blank KC."""
        return self._curves.copy()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of `skillfit afm` by the names of their files, except predictions.csv."""
        result, by_model = self.fitted.result, self.estimates.items()
        tables = {
            "model_fit": pd.DataFrame([model.stats for model in self.models.values()]),
            **self.fitted.scores,
            "kc_parameters": stack({m: self.kc_table(m) for m in self.models}, "model"),
            "student_parameters": stack({m: e.students for m, e in by_model}, "model"),
            "kc_categories": self.categories(),
            "learning_curves": self.curves,
        } | {
            title: stack({self.model: table}, "model")
            for title, table in self.estimates[self.model].tables.items()
        }
        if self.options.cv_predictions:
            tables["cv_predictions"] = self.fitted.cv_predictions
        if result.sample.item is not None:
            tables["items"] = self.items
        if (groups := self.fitted.groups) is not None:
            with sharing_cores(self.workers):
                tables["groups"] = compare_groups(result.sample, groups)
            of_steps = groups[result.sample.design.student]
            tables["group_curves"] = group_curves(result.sample, self._in_sample, of_steps)
            if "fixed_effects" in tables:
                tables["fixed_effects"] = with_groups(tables["fixed_effects"], tables["groups"])
        return tables

    @property
    def items(self) -> pd.DataFrame:
        """A row an item: observed and predicted error, and difficulty within its KCs, in logits."""
        sample = self.fitted.result.sample.with_items()
        if sample.items is None:
            raise InputError(f"{self.fitted.steps.table.name} has no problem, step or item column.")
        fit = self._inferences[self.model][0] if self.options.item_effects else self.trusted
        return item_table(sample, self.probabilities[self.model][sample.rows], fit)

    def categories(self, thresholds: Thresholds | None = None) -> pd.DataFrame:
        """DataShop's learning-curve category of each KC, and our own advice.

        Args:
            thresholds: Where one category ends and the next begins. By default, the fit's.

        Returns:
            A DataFrame with the columns kc, category, reason, advice, advice_reason and cost.

        >>> fit.categories(skillfit.Thresholds(min_students=100)).category.unique().tolist()
        ['too little data']
        """
        return self._categorise(thresholds) if thresholds else self._categories.copy()

    @cached_property
    def _categories(self) -> pd.DataFrame:
        return self._categorise(self.options.thresholds)

    def _categorise(self, limits: Thresholds) -> pd.DataFrame:
        sample = self.fitted.result.sample
        table = categorise(sample.kcs, self._afm.weights["slope"], self._curves, limits)
        flags = next(iter(self.estimates.values())).flags
        return table.join(advise(sample, self.trusted, self._practice, flags, limits))

    def mastery(self, level: float = Thresholds.mastery) -> pd.DataFrame:
        """The practice that an average student needs on each KC.

        Args:
            level: The probability of a correct answer that means mastery.

        Returns:
            A DataFrame with the columns kc, opportunities_to_mastery, and mastery, which says
            whether the level is reached within the observed practice, or only extrapolated.

        >>> fit.mastery(0.7).mastery.unique().tolist()
        ['reached', 'extrapolated']
        """
        estimates = self.estimates[self.model]
        return estimates.kcs[["kc"]].join(mastery(estimates, Thresholds(mastery=level).mastery))

    def apply(self, steps: "Steps | Source", kc_model: str | None = None) -> AppliedModel:
        """The model laid over these steps, with known students' counts going on."""
        return apply_model(self.models[self.model], as_steps(steps), kc_model, self.history)

    def _apply_or_warn(self, steps: "Steps | Source", kc_model: str | None) -> AppliedModel:
        if (applied := self.apply(steps, kc_model)).restarts_counts:
            warnings.warn(NO_COUNTS, stacklevel=3)
        return applied

    def predict(self, steps: "Steps | Source", *, kc_model: str | None = None) -> Floats:
        """Predict steps. Only PFA looks at their outcomes, and only at earlier ones.

        Where opportunities are counted, a known student's go on from the fitted ones, unless the
        steps begin with the fitted ones themselves.

        Args:
            steps: A path, a DataFrame or the result of `read_steps`.
            kc_model: Their name for the fit's KC model, where that differs.

        Returns:
            An array with P(correct) for each step in order, and NaN where a step has no KC.

        >>> fit.predict(steps).shape
        (2400,)
        """
        return self._apply_or_warn(steps, kc_model).probabilities()

    def new_students(self, steps: "Steps | Source", *, kc_model: str | None = None) -> pd.DataFrame:
        """Estimate the students that the model has not seen, with the KCs held fixed.

        Args:
            steps: A path, a DataFrame or the result of `read_steps`.
            kc_model: Their name for the fit's KC model, where that differs.

        Returns:
            A DataFrame with the columns student, intercept, intercept_se and observations.

        >>> len(fit.new_students(steps))
        0
        """
        return self._apply_or_warn(steps, kc_model).new_students()[0]
