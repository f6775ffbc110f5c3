"""The library's functions. Each takes the result of `read_steps`, a path or a DataFrame."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillfit.data.steps import Steps, as_steps
from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.read.sources import Source
from skillfit.report.afm.model_file import load_model
from skillfit.results import Comparison, CrossValidation, Fit
from skillfit.settings import CompareOptions, Validation, choose_models
from skillfit.study.analysis import validate
from skillfit.study.comparison import compare_files
from skillfit.study.model import describe_fit


def _listed(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def fit(steps: "Steps | Source", *, kc_model: str | None = None, model: str = "afm+s") -> Fit:
    """Fit "afm" or "afm+s" to one KC model, by default the first that has values.

    >>> fitted = skillfit.fit("export.txt", kc_model="Original", model="afm")  # doctest: +SKIP
    >>> fitted.kcs, fitted.stats["log_likelihood"]  # doctest: +SKIP
    """
    name, *others = choose_models(model)
    if others:
        raise InputError('fit() fits one model; give model="afm" or model="afm+s".')
    result, _ = validate(as_steps(steps), kc_model, model, Validation(("none",)), Workers(), True)
    return Fit(describe_fit(result.sample, name, result.solutions[name]), result)


def load(path: str | os.PathLike[str]) -> Fit:
    """A model that `Fit.save` or `skillfit afm` wrote."""
    return Fit(*load_model(Path(path)))


def cross_validate(
    steps: "Steps | Source",
    *,
    kc_model: str | None = None,
    model: str = "both",
    cv: str | Sequence[str] = "all",
    folds: int = Validation.folds,
    repeats: int = Validation.repeats,
    seed: int = Validation.seed,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> CrossValidation:
    """`cv` is "all", or some of "unstratified", "stratified", "student" and "item"."""
    plan, workers = Validation(_listed(cv), folds, repeats, seed), Workers(jobs, scheduler)
    return CrossValidation(*validate(as_steps(steps), kc_model, model, plan, workers, False))


def compare(
    *exports: "Steps | Source",
    kc_models: str | Sequence[str] = (),
    model: str = "both",
    cv: str | Sequence[str] = "all",
    folds: int = Validation.folds,
    repeats: int = Validation.repeats,
    seed: int = Validation.seed,
    min_coverage: float = CompareOptions.min_coverage,
    paper: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Rank each export's KC models (all by default) on the same steps and folds."""
    if not exports:
        raise InputError("compare() needs at least one export.")
    plan = Validation(_listed(cv), folds, repeats, seed)
    options = CompareOptions(_listed(kc_models), model, plan, min_coverage, paper)
    files = [as_steps(export) for export in exports]
    return Comparison(compare_files(files, options, Workers(jobs, scheduler)))
