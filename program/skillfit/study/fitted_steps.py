"""One KC model's steps with their fits and folds, before anything is concluded from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from skillfit.data.steps import Steps
from skillfit.parallel import Workers
from skillfit.settings import AfmOptions, choose_models
from skillfit.study.baselines import baseline_table
from skillfit.study.fitting import SampleResult, can_run_beside, fit_samples, start_fitting
from skillfit.study.folds import Split, make_splits
from skillfit.study.groups import groups_of
from skillfit.study.sample import select_sample
from skillfit.study.scores import fold_table, held_out_predictions, rmse_table


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """`skipped` has the reason for each kind of cross-validation that could not run.

    `groups` has a value for each of the sample's students, if groups are to be compared.
    `finish_folds` gives the folds, if `result` was made without waiting for them.
    """

    steps: Steps
    result: SampleResult
    splits: list[Split]
    skipped: dict[str, str]
    groups: pd.Categorical | None
    finish_folds: Callable[[], list[SampleResult]] | None = None

    @cached_property
    def _with_folds(self) -> SampleResult:
        return self.result if self.finish_folds is None else self.finish_folds()[0]

    @property
    def scores(self) -> dict[str, pd.DataFrame]:
        """The tables of cross-validation, by the names of their files."""
        return {
            "cv_rmse": rmse_table([self._with_folds]),
            "cv_folds": fold_table([self._with_folds]),
            "cv_baselines": baseline_table(self.result.sample, self.splits),
        }

    @property
    def cv_predictions(self) -> pd.DataFrame:
        row = self.steps.first_row[self.result.sample.rows] + 1
        return held_out_predictions(self._with_folds, self.splits, row)


def fit_steps(
    steps: Steps, options: AfmOptions, workers: Workers, whole: bool, wait: bool = True
) -> FittedSteps:
    """Fit each fold of one KC model and, with `whole`, all of its steps too.

    Without `wait`, a large sample's folds go on beside the caller until their scores are needed.
    """
    models, plan = choose_models(options.model), options.validation
    kc_model = steps.choose_kc_model(options.kc_model)
    sample = select_sample(steps, kc_model, item_effects=options.item_effects)
    groups = None if options.group is None else groups_of(steps, sample, options.group)
    splits, skipped = make_splits(steps, [sample], plan.repeats_by_type, plan.folds, plan.seed)
    keep, finish = options.cv_predictions, None
    if not wait and can_run_beside(sample) and workers.scheduler is None:
        finish = start_fitting([sample], models, splits, workers, False, keep)
    (result,) = fit_samples([sample], models, [] if finish else splits, workers, whole, keep)
    return FittedSteps(steps, result, splits, skipped, groups, finish)
