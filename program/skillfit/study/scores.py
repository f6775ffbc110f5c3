"""Cross-validated RMSE: by fold, pooled, and as a paired difference between two models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillfit.study.fitting import FoldScore, SampleResult

_SCORE = ["kc_model", "model", "cv_type", "rmse"]


def scores_by_type(result: SampleResult, model: str) -> dict[str, list[FoldScore]]:
    by_type: dict[str, list[FoldScore]] = {}
    for score in result.scores:
        if score.model == model:
            by_type.setdefault(score.cv_type, []).append(score)
    return by_type


def pooled_rmse(scores: Sequence[FoldScore]) -> float:
    """Pooled over the folds of a repeat, then averaged over repeats."""
    repeat = np.array([score.repeat for score in scores]) - scores[0].repeat
    errors = np.bincount(repeat, [score.squared_errors.sum() for score in scores])
    return float(np.sqrt(errors / np.bincount(repeat, [score.steps for score in scores])).mean())


def rmse_table(results: Sequence[SampleResult]) -> pd.DataFrame:
    rows = [
        (r.sample.kc_model, model, kind, pooled_rmse(scores), all(s.converged for s in scores))
        for r in results
        for model in r.models
        for kind, scores in scores_by_type(r, model).items()
    ]
    return pd.DataFrame(rows, columns=[*_SCORE, "converged"])


def fold_table(results: Sequence[SampleResult]) -> pd.DataFrame:
    rows = [
        (r.sample.kc_model, m, s.cv_type, pooled_rmse([s]), s.repeat, s.fold, s.steps, s.converged)
        for r in results
        for m in r.models
        for s in r.scores
        if s.model == m
    ]
    return pd.DataFrame(rows, columns=[*_SCORE, "repeat", "fold", "observations", "converged"])


@dataclass(frozen=True)
class Difference:
    """One model's RMSE minus another's on the same folds, with a 95% interval."""

    rmse_difference: float
    low: float
    high: float
    folds_better: int
    folds: int


def paired_difference(one: Sequence[FoldScore], other: Sequence[FoldScore]) -> Difference:
    """The interval takes students as the independent units, since folds are not.

    It covers the sampling of the students who are scored, not that of the training data.
    """
    from scipy.special import stdtrit

    rmse = pooled_rmse(one), pooled_rmse(other)
    pairs = list(zip(one, other, strict=True))
    by_student = np.sum([a.squared_errors - b.squared_errors for a, b in pairs], axis=0)
    students, margin = len(by_student), np.nan
    if students > 1 and sum(rmse) > 0:
        # RMSE1 - RMSE2 = (MSE1 - MSE2) / (RMSE1 + RMSE2).
        error = by_student.std(ddof=1) * students**0.5 / sum(s.steps for s in one) / sum(rmse)
        margin = float(stdtrit(students - 1, 0.975) * error)
    better = sum(bool(a.squared_errors.sum() < b.squared_errors.sum()) for a, b in pairs)
    gap = rmse[0] - rmse[1]
    return Difference(gap, gap - margin, gap + margin, better, len(pairs))
