"""Cross-validated scores: by fold, pooled, and as a paired difference between two models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skillfit.arrays import Floats, Ints
from skillfit.study.fitting import SampleResult
from skillfit.study.folds import Split
from skillfit.study.tally import RepeatScore

MEASURES = ["rmse", "auc", "log_loss"]
_NAMES = ["kc_model", "model", "cv_type"]


def scores_by_type(result: SampleResult, model: str) -> dict[str, list[RepeatScore]]:
    by_type: dict[str, list[RepeatScore]] = {}
    for score in result.scores:
        if score.model == model:
            by_type.setdefault(score.cv_type, []).append(score)
    return by_type


def mean_score(scores: Sequence[RepeatScore], measure: str = "rmse") -> float:
    """Pooled over the folds of a repeat, then averaged over repeats."""
    return float(np.mean([getattr(score.pooled, measure) for score in scores]))


def rmse_table(results: Sequence[SampleResult]) -> pd.DataFrame:
    rows = [
        {"kc_model": result.sample.kc_model, "model": model, "cv_type": cv_type}
        | {measure: mean_score(scores, measure) for measure in MEASURES}
        | {"converged": all(all(score.converged) for score in scores), "repeats": len(scores)}
        for result in results
        for model in result.models
        for cv_type, scores in scores_by_type(result, model).items()
    ]
    return pd.DataFrame(rows, columns=[*_NAMES, "rmse", "converged", "auc", "log_loss", "repeats"])


def fold_table(results: Sequence[SampleResult]) -> pd.DataFrame:
    rows = [
        {"kc_model": result.sample.kc_model, "model": model, "cv_type": cv_type}
        | {"repeat": score.repeat, "fold": number, "observations": fold.steps}
        | {"converged": score.converged[number - 1], **fold._asdict()}
        for result in results
        for model in result.models
        for cv_type, scores in scores_by_type(result, model).items()
        for score in scores
        for number, fold in enumerate(score.folds, 1)
    ]
    where = ["repeat", "fold", "observations"]
    return pd.DataFrame(rows, columns=[*_NAMES, "rmse", *where, "converged", "auc", "log_loss"])


def held_out_table(result: SampleResult, splits: Sequence[Split], row: Ints) -> pd.DataFrame:
    """The predictions that were kept. `row` has the number to show for each step of the sample."""
    folds = {(split.cv_type, split.repeat): split.fold for split in splits}
    models, kinds = pd.Index(result.models), pd.unique(pd.Index([s.cv_type for s in splits]))
    parts = [
        pd.DataFrame(
            {
                "row": row,
                "model": pd.Series(score.model, range(len(row)), pd.CategoricalDtype(models)),
                "cv_type": pd.Series(score.cv_type, range(len(row)), pd.CategoricalDtype(kinds)),
                "repeat": np.int16(score.repeat),
                "fold": folds[score.cv_type, score.repeat].astype(np.int16) + 1,
                "error_rate": 1 - score.probabilities,
            }
        )
        for score in result.scores
        if score.probabilities is not None
    ]
    columns = ["row", "model", "cv_type", "repeat", "fold", "error_rate"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


@dataclass(frozen=True)
class Difference:
    """One model's RMSE minus another's on the same folds, with a 95% interval."""

    rmse_difference: float
    low: float
    high: float
    folds_better: int
    folds: int


def fold_gaps(one: Sequence[RepeatScore], other: Sequence[RepeatScore]) -> Floats:
    """One model's RMSE minus another's in each fold."""
    mine, theirs = ([fold.rmse for s in scores for fold in s.folds] for scores in (one, other))
    return np.subtract(mine, theirs)


def paired_difference(one: Sequence[RepeatScore], other: Sequence[RepeatScore]) -> Difference:
    """The interval takes students as the independent units, since folds are not.

    It covers the sampling of the students who are scored, not that of the training data.
    """
    from scipy.special import stdtrit

    rmse = mean_score(one), mean_score(other)
    pairs = list(zip(one, other, strict=True))
    by_student = np.sum([a.squared_errors - b.squared_errors for a, b in pairs], axis=0)
    students, margin = len(by_student), np.nan
    if students > 1 and sum(rmse) > 0:
        # RMSE1 - RMSE2 = (MSE1 - MSE2) / (RMSE1 + RMSE2).
        error = (
            by_student.std(ddof=1) * students**0.5 / sum(s.pooled.steps for s in one) / sum(rmse)
        )
        margin = float(stdtrit(students - 1, 0.975) * error)
    gaps = fold_gaps(one, other)
    gap = rmse[0] - rmse[1]
    return Difference(gap, gap - margin, gap + margin, int((gaps < 0).sum()), len(gaps))
