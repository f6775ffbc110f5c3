"""The main study: models fitted to one KC model, cross-validated and diagnosed.

Both `skillfit afm` and the library take their numbers from here. Each is worked out on first use.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from skillfit.afm.parameters import SLOPE
from skillfit.arrays import Floats
from skillfit.data.steps import Steps, as_steps
from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.progress import tracked
from skillfit.read.sources import Source
from skillfit.settings import AFM, AFM_S, AfmOptions, Thresholds, choose_models
from skillfit.study.curves import learning_curves
from skillfit.study.diagnosis import SlipTest, categorise, judge_slipping, mastery
from skillfit.study.estimates import Estimates, estimate
from skillfit.study.fitting import SampleResult, fit_samples
from skillfit.study.folds import make_splits
from skillfit.study.model import Model, apply_model, describe_fit
from skillfit.study.sample import select_sample
from skillfit.study.scores import fold_table, rmse_table
from skillfit.study.tables import stack


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """`skipped` has the reason for each kind of cross-validation that could not run."""

    steps: Steps
    result: SampleResult
    skipped: dict[str, str]


def fit_steps(steps: Steps, options: AfmOptions, workers: Workers, whole: bool) -> FittedSteps:
    """Fit each fold of one KC model and, with `whole`, all of its steps too."""
    models, plan = choose_models(options.model), options.validation
    sample = select_sample(steps, steps.choose_kc_model(options.kc_model))
    splits, skipped = make_splits(steps, [sample], plan.repeats_by_type, plan.folds, plan.seed)
    return FittedSteps(steps, fit_samples([sample], models, splits, workers, whole)[0], skipped)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """`models` are by name. Members that describe one model describe the last.

    `source` is what they were fitted to or, for saved models, their estimates.
    """

    models: dict[str, Model]
    source: FittedSteps | dict[str, Estimates]
    options: AfmOptions = field(default_factory=AfmOptions)
    workers: Workers = field(default_factory=Workers)

    @classmethod
    def of(cls, steps: Steps, options: AfmOptions, workers: Workers) -> Self:
        fitted = fit_steps(steps, options, workers, whole=True)
        sample, solutions = fitted.result.sample, fitted.result.solutions
        models = {m: describe_fit(sample, m, solutions[m]) for m in fitted.result.models}
        return cls(models, fitted, options, workers)

    @property
    def fitted(self) -> FittedSteps:
        if not isinstance(self.source, FittedSteps):
            raise InputError("A saved model holds no steps; fit it again for this.")
        return self.source

    @cached_property
    def estimates(self) -> dict[str, Estimates]:
        if not isinstance(self.source, FittedSteps):
            return self.source
        names, sample = (
            tracked(self.models, "Intervals", len(self.models)),
            self.source.result.sample,
        )
        return {name: estimate(sample, self.models[name], self.workers) for name in names}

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
        return estimates.flagged_kcs.join(mastery(estimates, self.options.thresholds.mastery))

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
        return judge_slipping(self.fitted.result.solutions) if AFM_S in self.models else None

    @property
    def slip_p_value(self) -> float:
        """Of the likelihood-ratio test of no slip, for a fresh fit of AFM+S."""
        if (test := self.slipping) is None:
            raise InputError('Testing for slips needs model="afm+s".')
        return test.p_value

    @cached_property
    def _curves(self) -> pd.DataFrame:
        sample = self.fitted.result.sample
        return learning_curves(sample, {m: p[sample.rows] for m, p in self.probabilities.items()})

    @property
    def curves(self) -> pd.DataFrame:
        """Observed and predicted error by KC and opportunity. The overall curve has a blank KC."""
        return self._curves.copy()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of `skillfit afm` by the names of their files, except for the predictions."""
        result, by_model = self.fitted.result, self.estimates.items()
        own = dict.fromkeys(title for _, estimates in by_model for title in estimates.tables)
        return {
            "model_fit": pd.DataFrame([model.stats for model in self.models.values()]),
            "cv_rmse": rmse_table([result]),
            "cv_folds": fold_table([result]),
            "kc_parameters": stack({m: self.kc_table(m) for m in self.models}, "model"),
            "student_parameters": stack({m: e.students for m, e in by_model}, "model"),
            "kc_categories": self.categories(),
            "learning_curves": self.curves,
        } | {t: stack({m: e.tables[t] for m, e in by_model if t in e.tables}, "model") for t in own}

    def categories(self, thresholds: Thresholds | None = None) -> pd.DataFrame:
        """DataShop's learning-curve category of each KC.

        Args:
            thresholds: Where one category ends and the next begins. By default, the fit's.

        Returns:
            A DataFrame with the columns kc, category and reason.

        >>> fit.categories(skillfit.Thresholds(min_students=100)).category.unique().tolist()
        ['too little data']
        """
        result = self.fitted.result
        slopes = result.solutions[AFM].parameters.weights[SLOPE]
        limits = thresholds or self.options.thresholds
        return categorise(result.sample.kcs, slopes, self._curves, limits)

    def mastery(self, level: float = Thresholds.mastery) -> pd.DataFrame:
        """The practice that an average student needs on each KC.

        Args:
            level: The probability of a correct answer that means mastery.

        Returns:
            A DataFrame with the columns kc, opportunities_to_mastery, and mastery, which says
            whether the level is reached.

        >>> fit.mastery(0.7).mastery.unique().tolist()
        ['reached']
        """
        estimates = self.estimates[self.model]
        return estimates.kcs[["kc"]].join(mastery(estimates, Thresholds(mastery=level).mastery))

    def predict(self, steps: "Steps | Source", *, kc_model: str | None = None) -> Floats:
        """Predict steps without looking at their outcomes.

        Args:
            steps: A path, a DataFrame or the result of `read_steps`.
            kc_model: Their name for the fit's KC model, where that differs.

        Returns:
            An array with P(correct) for each step in order, and NaN where a step has no KC.

        >>> fit.predict(steps).shape
        (2400,)
        """
        return apply_model(self.models[self.model], as_steps(steps), kc_model).probabilities()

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
        return apply_model(self.models[self.model], as_steps(steps), kc_model).new_students()[0]
