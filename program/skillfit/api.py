"""The library's functions. Their examples use `steps`, the test data's simulated_steps.txt."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.data.loading import as_steps
from skillfit.data.rollup import roll_up
from skillfit.data.simulate import SimulatedExport
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.read.options import ReadOptions, listed
from skillfit.read.sources import Source, open_table
from skillfit.report.afm.model_file import load_model
from skillfit.report.student_step import as_frame
from skillfit.results import Comparison, CrossValidation, Fit, Place, SimulatedData
from skillfit.settings import AfmOptions, CompareOptions, SimulationOptions, Thresholds, Validation
from skillfit.study.fitted_steps import fit_steps


def fit(
    steps: "Steps | Source",
    *,
    kc_model: str | None = None,
    model: str = "afm+s",
    item_effects: bool = False,
    group: str | None = None,
    cv: str | Sequence[str] = "none",
    folds: int = Validation.folds,
    repeats: int = Validation.repeats,
    seed: int = Validation.seed,
    cv_predictions: bool = False,
    thresholds: Thresholds | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Fit:
    """Fit a model of learning to one KC model.

    Args:
        steps: A path, a DataFrame or the result of `read_steps`.
        kc_model: By default, the first that has values.
        model: "afm", "afm+s", "both", or a mixed model: "mixed", "iafm" or "pfa". With "both"
            and cv="all", this is `skillfit afm`.
        item_effects: Whether a mixed model has a random effect for each item.
        group: A column that is constant within a student. `tables["groups"]` then has the
            groups' differences in starting point and learning rate.
        cv, folds, repeats, seed, cv_predictions, jobs, scheduler: As for `cross_validate`.
        thresholds: Those of the curves' categories and of mastery. By default, DataShop's.

    Returns:
        A `Fit`, with estimates, curves and predictions.

    >>> fit = skillfit.fit(steps, kc_model="Default", model="both", cv="student")
    >>> fit.kcs.kc.tolist()
    ['kc1', 'kc2', 'kc3', 'kc4', 'kc5', 'kc6']
    >>> fit.tables["cv_rmse"].model.tolist()
    ['AFM', 'AFM+S']
    """
    plan = Validation(listed(cv), folds, repeats, seed)
    limits = thresholds or Thresholds()
    options = AfmOptions(kc_model, model, plan, limits, item_effects, group, cv_predictions)
    return Fit.of(as_steps(steps), options, Workers(jobs, scheduler))


def load(path: Place) -> Fit:
    """Open a saved model.

    Args:
        path: A JSON file that `Fit.save` or `skillfit afm` wrote.

    Returns:
        A `Fit` that has the estimates and can predict.

    >>> fit.save("model.json")
    >>> skillfit.load("model.json").stats == fit.stats
    True
    """
    return Fit(*load_model(Path(path)))


def cross_validate(
    steps: "Steps | Source",
    *,
    kc_model: str | None = None,
    model: str = "both",
    item_effects: bool = False,
    cv: str | Sequence[str] = "all",
    folds: int = Validation.folds,
    repeats: int = Validation.repeats,
    seed: int = Validation.seed,
    cv_predictions: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> CrossValidation:
    """Measure how well models predict steps that they were not fitted to.

    Args:
        steps: A path, a DataFrame or the result of `read_steps`.
        kc_model: By default, the first that has values.
        model, item_effects: As for `fit`.
        cv: "all", "none", or some of "unstratified", "stratified", "student" and "item".
        folds: The folds of each kind.
        repeats: How often the folds are dealt anew.
        seed: Decides the folds, which all models share.
        cv_predictions: Whether to keep each held-out prediction.
        jobs: The number of workers. By default, long work uses all cores.
        scheduler: The address of a Dask cluster to work on.

    Returns:
        A `CrossValidation`, with the scores of each kind and fold, and those of the baselines.

    >>> skillfit.cross_validate(steps, model="afm", cv="item", folds=5).folds.fold.tolist()
    [1, 2, 3, 4, 5]
    """
    plan = Validation(listed(cv), folds, repeats, seed)
    options = AfmOptions(
        kc_model, model, plan, item_effects=item_effects, cv_predictions=cv_predictions
    )
    done = fit_steps(as_steps(steps), options, Workers(jobs, scheduler), whole=False)
    scores, kept = done.scores, done.cv_predictions if cv_predictions else None
    return CrossValidation(
        scores["cv_rmse"], scores["cv_folds"], done.skipped, scores["cv_baselines"], kept
    )


def compare(
    *exports: "Steps | Source",
    kc_models: str | Sequence[str] = (),
    model: str | Sequence[str] = "both",
    item_effects: bool = False,
    cv: str | Sequence[str] = "all",
    folds: int = Validation.folds,
    repeats: int | None = None,
    seed: int = Validation.seed,
    min_coverage: float = CompareOptions.min_coverage,
    paper: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Rank each export's KC models on the same steps and folds.

    Args:
        exports: Paths, DataFrames or results of `read_steps`.
        kc_models: Those to compare. By default, all.
        model: One or several of the models of `fit`.
        item_effects, cv, folds, seed, jobs, scheduler: As for `cross_validate`.
        repeats: How often the folds are dealt anew. By default, the leading KC models' are dealt
            until the seed no longer picks the best.
        min_coverage: The share of the steps that must stay common to all. A KC model that would
            leave fewer is set aside.
        paper: Whether to run the AFM+S paper's experiment, which sets its own models and folds.

    Returns:
        A `Comparison`, with the ranking and the paired differences.

    >>> skillfit.compare(steps, model="afm", cv="item").ranking.kc_model[0]
    'Default'
    """
    if not exports:
        raise InputError("compare() needs at least one export.")
    plan = Validation(listed(cv), folds, 1 if repeats is None else repeats, seed)
    options = CompareOptions(
        listed(kc_models), listed(model), plan, min_coverage, paper, item_effects, repeats is None
    )
    return Comparison.of([as_steps(each) for each in exports], options, Workers(jobs, scheduler))


def rollup(transactions: Source, **reading: Any) -> pd.DataFrame:
    """Roll transactions up into DataShop's student-step table.

    Args:
        transactions: A transaction export, as a path or a DataFrame.
        reading: Options of `read_steps`, such as `date_order`.

    Returns:
        A DataFrame with a row a step. Counts and durations are numbers, and the rest is text.

    >>> transactions = skillfit.simulate(steps=500, transactions=True).export
    >>> len(skillfit.rollup(transactions))
    500
    """
    options = ReadOptions(**reading)
    return as_frame(roll_up(open_table(transactions, options), options))


def simulate(**design: Any) -> SimulatedData:
    """Draw an export from AFM+S with known parameters.

    Args:
        design: The options of `skillfit simulate`: steps, students, kcs, kcs_per_student,
            kcs_per_step, items_per_kc, item_sd, slip, kc_models, hidden_splits, geometry,
            transactions and seed.

    Returns:
        A `SimulatedData`: the export, and the true values of its KCs and students.

    >>> simulated = skillfit.simulate(steps=1000, kcs=4, slip=0.2, seed=1)
    >>> skillfit.fit(simulated.export).stats["kcs"]
    4
    """
    export = SimulatedExport(SimulationOptions(**design))
    return SimulatedData(as_frame(export), export.true_kcs, export.true_students)
