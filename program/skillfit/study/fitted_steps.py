"""One KC model's steps with their fits and folds, before anything is concluded from them."""

from dataclasses import dataclass

import pandas as pd

from skillfit.data.steps import Steps
from skillfit.parallel import Workers
from skillfit.settings import AfmOptions, choose_models
from skillfit.study.baselines import baseline_table
from skillfit.study.fitting import SampleResult, fit_samples
from skillfit.study.folds import Split, make_splits
from skillfit.study.groups import groups_of
from skillfit.study.sample import select_sample
from skillfit.study.scores import fold_table, held_out_predictions, rmse_table


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """`skipped` has the reason for each kind of cross-validation that could not run.

    `groups` has a value for each of the sample's students, if groups are to be compared.
    """

    steps: Steps
    result: SampleResult
    splits: list[Split]
    skipped: dict[str, str]
    groups: pd.Categorical | None

    @property
    def scores(self) -> dict[str, pd.DataFrame]:
        """The tables of cross-validation, by the names of their files."""
        return {
            "cv_rmse": rmse_table([self.result]),
            "cv_folds": fold_table([self.result]),
            "cv_baselines": baseline_table(self.result.sample, self.splits),
        }

    @property
    def cv_predictions(self) -> pd.DataFrame:
        row = self.steps.first_row[self.result.sample.rows] + 1
        return held_out_predictions(self.result, self.splits, row)


def fit_steps(steps: Steps, options: AfmOptions, workers: Workers, whole: bool) -> FittedSteps:
    """Fit each fold of one KC model and, with `whole`, all of its steps too."""
    models, plan = choose_models(options.model), options.validation
    kc_model = steps.choose_kc_model(options.kc_model)
    sample = select_sample(steps, kc_model, item_effects=options.item_effects)
    groups = None if options.group is None else groups_of(steps, sample, options.group)
    splits, skipped = make_splits(steps, [sample], plan.repeats_by_type, plan.folds, plan.seed)
    (result,) = fit_samples([sample], models, splits, workers, whole, options.cv_predictions)
    return FittedSteps(steps, result, splits, skipped, groups)
