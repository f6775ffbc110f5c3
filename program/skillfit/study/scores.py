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


def held_out_predictions(result: SampleResult, splits: Sequence[Split], row: Ints) -> pd.DataFrame:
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
    """One model's RMSE minus another's, with a 95% interval, and where the first did better."""

    rmse_difference: float
    low: float
    high: float
    folds_better: int
    folds: int
    students_better: int
    students: int


def fold_gaps(one: Sequence[RepeatScore], other: Sequence[RepeatScore]) -> Floats:
    """One model's RMSE minus another's in each fold that both have."""
    pairs = (zip(a.folds, b.folds, strict=True) for a, b in zip(one, other, strict=False))
    return np.array([a.rmse - b.rmse for folds in pairs for a, b in folds])


def repeat_gaps(one: Sequence[RepeatScore], other: Sequence[RepeatScore]) -> Floats:
    """One model's RMSE minus another's in each repeat that both have."""
    return np.array([a.pooled.rmse - b.pooled.rmse for a, b in zip(one, other, strict=False)])


def paired_difference(
    one: Sequence[RepeatScore], other: Sequence[RepeatScore], steps: Ints
) -> Difference:
    """`steps` counts each student's. With one student there is no interval.

    Folds are not independent, so the interval leaves out each student in turn (the jackknife). A
    student with most of the steps then widens it only if the others tell another story. It covers
    the sampling of the students who are scored and the dealing of folds, not the training data.
    """
    from scipy.special import stdtrit

    shared, scored = min(len(one), len(other)), steps > 0
    mine, theirs = (
        np.mean([score.squared_errors[scored] for score in scores[:shared]], axis=0)
        for scores in (one, other)
    )
    gap, students, margin = mean_score(one) - mean_score(other), len(mine), np.nan
    if students > 1:
        rest = steps.sum() - steps[scored]
        without = np.sqrt((mine.sum() - mine) / rest) - np.sqrt((theirs.sum() - theirs) / rest)
        variance = (students - 1) * without.var() + _dealing_variance(one, other)
        margin = float(stdtrit(students - 1, 0.975) * variance**0.5)
    folds = fold_gaps(one, other)
    wins = int((folds < 0).sum()), len(folds), int((mine < theirs).sum()), students
    return Difference(gap, gap - margin, gap + margin, *wins)


def _dealing_variance(one: Sequence[RepeatScore], other: Sequence[RepeatScore]) -> float:
    """Of the difference of two means over repeats, of which one model may have more."""
    gaps, longer = repeat_gaps(one, other), [s.pooled.rmse for s in max(one, other, key=len)]
    paired = gaps.var(ddof=1) / len(gaps) if len(gaps) > 1 else 0.0
    unshared = 1 / len(gaps) - 1 / len(longer)
    return float(paired + (unshared and unshared * np.var(longer, ddof=1)))
