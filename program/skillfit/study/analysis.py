"""The main study: one KC model, fitted, cross-validated and diagnosed."""

from dataclasses import dataclass

from skillfit.afm.parameters import SLOPE
from skillfit.arrays import Floats
from skillfit.data.columns import Columns, from_rows, labelled, stack
from skillfit.data.steps import Steps
from skillfit.parallel import Workers
from skillfit.progress import tracked
from skillfit.settings import AFM, AFM_S, AfmOptions, Validation, choose_models
from skillfit.study.curves import Curves, learning_curves
from skillfit.study.diagnosis import SlipTest, categorise, judge_slipping, mastery
from skillfit.study.estimates import Estimates, estimate
from skillfit.study.fitting import SampleResult, fit_samples
from skillfit.study.folds import make_splits
from skillfit.study.model import Model, apply_model, describe_fit
from skillfit.study.sample import select_sample
from skillfit.study.scores import fold_table, rmse_table


@dataclass(frozen=True, eq=False)
class Analysis:
    """The dictionaries are by model name. `probabilities` are P(correct) for all steps, in order.

    `skipped` has the reason for each kind of cross-validation that could not run.
    """

    steps: Steps
    kc_model: str
    options: AfmOptions
    models: dict[str, Model]
    estimates: dict[str, Estimates]
    probabilities: dict[str, Floats]
    cv_rmse: Columns
    cv_folds: Columns
    skipped: dict[str, str]
    curves: Curves
    categories: Columns
    slipping: SlipTest | None

    @property
    def model_fit(self) -> Columns:
        return from_rows([model.stats for model in self.models.values()])

    def kc_table(self, model: str) -> Columns:
        kcs = self.estimates[model].kcs
        return {**kcs, **mastery(kcs, self.options.thresholds.mastery)}

    @property
    def kc_parameters(self) -> Columns:
        return stack([labelled(self.kc_table(model), model=model) for model in self.models])

    @property
    def student_parameters(self) -> Columns:
        return stack([labelled(e.students, model=model) for model, e in self.estimates.items()])


def validate(
    steps: Steps, kc_model: str | None, model: str, plan: Validation, workers: Workers, whole: bool
) -> tuple[SampleResult, dict[str, str]]:
    """Cross-validate one KC model and, with `whole`, fit all of its steps too."""
    models = choose_models(model)
    sample = select_sample(steps, steps.choose_kc_model(kc_model))
    splits, skipped = make_splits(steps, [sample], plan.repeats_by_type, plan.folds, plan.seed)
    return fit_samples([sample], models, splits, workers, whole)[0], skipped


def analyse(steps: Steps, options: AfmOptions, workers: Workers) -> Analysis:
    result, skipped = validate(
        steps, options.kc_model, options.model, options.validation, workers, True
    )
    sample = result.sample
    models = {name: describe_fit(sample, name, result.solutions[name]) for name in result.models}
    estimates = {
        n: estimate(sample, models[n], workers) for n in tracked(models, "Intervals", len(models))
    }
    probabilities = {
        name: apply_model(model, steps).probabilities() for name, model in models.items()
    }
    curves = learning_curves(
        sample, {name: probability[sample.rows] for name, probability in probabilities.items()}
    )
    return Analysis(
        steps=steps,
        kc_model=sample.kc_model,
        options=options,
        models=models,
        estimates=estimates,
        probabilities=probabilities,
        cv_rmse=rmse_table([result]),
        cv_folds=fold_table([result]),
        skipped=skipped,
        curves=curves,
        categories=categorise(
            sample.kcs, result.solutions[AFM].parameters.weights[SLOPE], curves, options.thresholds
        ),
        slipping=judge_slipping(result.solutions) if AFM_S in models else None,
    )
