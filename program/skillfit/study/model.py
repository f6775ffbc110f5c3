"""A fitted model, with its names and statistics."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillfit.afm import terms
from skillfit.afm.covariance import MOST_DENSE_WEIGHTS, dense_weights
from skillfit.afm.design import Design
from skillfit.afm.outcome_counts import with_outcome_counts
from skillfit.afm.solution import Solution
from skillfit.afm.terms import terms_of
from skillfit.errors import InputError
from skillfit.settings import MIXED_MODELS, PFA
from skillfit.study.sample import BASELINE, Sample


def check_size(model: str, design: Design) -> None:
    if model not in MIXED_MODELS:
        return
    size = dense_weights(terms_of(model, design.item is not None), design.sizes, design.single_kc)
    if size > MOST_DENSE_WEIGHTS:
        raise InputError(
            f"{model} may have {MOST_DENSE_WEIGHTS:,} random effects beside those of its largest "
            f"grouping (students, items or KCs), and here has {size:,}; fit a sample of the "
            f"students{', leave out --item-effects' * (design.item is not None)}, or use --model "
            "afm."
        )


@dataclass(frozen=True, eq=False)
class Model:
    """`stats` is the model's line of model_fit.csv. `items` is None without item effects."""

    kc_model: str
    name: str
    students: list[str]
    kcs: list[str]
    items: pd.DataFrame | None
    solution: Solution
    stats: dict[str, Any]


def describe_fit(sample: Sample, name: str, solution: Solution) -> Model:
    """DataShop's statistics, whose log-likelihood includes the penalty, or lme4's."""
    design, mixed = sample.design, name in MIXED_MODELS
    count = sum(
        len(solution.weights[t.name]) for t in solution.terms if t.penalty is not terms.RANDOM
    )
    count += sum(math.comb(len(each) + 1, 2) for each in solution.covariances.values())
    count -= sample.kc_model == BASELINE
    design = with_outcome_counts(design, sample.correct) if name == PFA else design
    errors = solution.predict(design)
    errors -= sample.correct
    stats = {
        "kc_model": sample.kc_model,
        "model": name,
        "log_likelihood": -solution.objective,
        "unpenalized_log_likelihood": (0 if mixed else solution.penalty) - solution.objective,
        "aic": 2 * count + 2 * solution.objective,
        "bic": count * math.log(len(design)) + 2 * solution.objective,
        "parameters": count,
        "observations": len(design),
        "rmse": math.sqrt(np.square(errors, out=errors).mean()),
        "converged": bool(solution.converged),
        "students": len(sample.students),
        "kcs": len(sample.kcs) - (sample.kc_model == BASELINE),
    }
    items = sample.items if mixed else None
    return Model(sample.kc_model, name, sample.students, sample.kcs, items, solution, stats)
