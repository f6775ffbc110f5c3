"""RMSE, AUC and log loss, from tallies that are small and can be pooled over folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from skillfit.arrays import Floats, Mask, sum_by

if TYPE_CHECKING:
    from skillfit.study.folds import Split

# Log loss takes no probability nearer than this to 0 or 1, as in scikit-learn.
_EPSILON = float(np.finfo(np.float64).eps)
# Samples of up to this many steps are ranked exactly. Larger ones are ranked in narrow bins of
# the logit, which needs no sorting and moves the AUC by about 1e-7.
EXACT_STEPS = 100_000
_BINS_A_LOGIT = 4096
_LOWEST_LOGIT = -37


class Score(NamedTuple):
    """`auc` is NaN where all outcomes are alike."""

    rmse: float
    auc: float
    log_loss: float
    steps: int


@dataclass(frozen=True, eq=False)
class Tally:
    """The `wrong` and `right` answers at each of the rising `levels`, which order predictions."""

    levels: np.ndarray
    wrong: np.ndarray
    right: np.ndarray
    squared_error: float
    loss: float

    @property
    def score(self) -> Score:
        wrong, right = float(self.wrong.sum()), float(self.right.sum())
        # The pairs in which the right answer has the higher prediction. A tie counts half.
        pairs = float((self.right * (np.cumsum(self.wrong) - self.wrong / 2)).sum())
        auc, steps = pairs / (wrong * right) if wrong and right else np.nan, wrong + right
        return Score((self.squared_error / steps) ** 0.5, auc, self.loss / steps, int(steps))


@dataclass(frozen=True, eq=False)
class FoldScore:
    """`squared_errors` has the sum over each student's held-out steps, and `probabilities`, if they
    were asked for, those steps' P(correct).
    """

    tally: Tally
    squared_errors: Floats
    converged: bool = True
    probabilities: Floats | None = None


@dataclass(frozen=True, eq=False)
class RepeatScore:
    """One model on all folds of a split, without their tallies, which would fill the memory."""

    model: str
    cv_type: str
    repeat: int
    pooled: Score
    folds: list[Score]
    converged: list[bool]
    squared_errors: Floats
    probabilities: Floats | None

    @classmethod
    def of(cls, model: str, split: "Split", folds: Sequence[FoldScore]) -> Self:
        probabilities = None
        if folds[0].probabilities is not None:
            probabilities = np.empty(len(split.fold))
            for number, fold in enumerate(folds):
                probabilities[split.fold == number] = fold.probabilities
        return cls(
            model,
            split.cv_type,
            split.repeat,
            pool([fold.tally for fold in folds]).score,
            [fold.tally.score for fold in folds],
            [fold.converged for fold in folds],
            np.sum([fold.squared_errors for fold in folds], axis=0),
            probabilities,
        )


def tally_steps(probability: Floats, correct: Mask, exact: bool) -> Tally:
    """Tallies can be pooled only with others that are as `exact`."""
    work = np.subtract(probability, correct, dtype=np.float64)
    squared_error = float(np.einsum("i,i", work, work))
    np.subtract(1, np.abs(work, out=work), out=work)
    loss = -float(np.log(work.clip(_EPSILON, 1, out=work), out=work).sum())
    if exact:
        return _gathered(probability, ~correct, correct, squared_error, loss)
    np.clip(probability, _EPSILON, 1 - _EPSILON, out=work)
    work /= 1 - work
    np.log(work, out=work)
    work -= _LOWEST_LOGIT
    work *= _BINS_A_LOGIT
    cell = work.astype(np.intp)
    cell *= 2
    cell += correct
    counts = np.bincount(cell, minlength=(cell.max() | 1) + 1)
    wrong, right = counts[::2], counts[1::2]
    levels = np.flatnonzero(wrong + right)
    return Tally(levels, wrong[levels], right[levels], squared_error, loss)


def tally_groups(probability: Floats, wrong: np.ndarray, right: np.ndarray) -> Tally:
    """The exact tally of groups of steps, each of which has one prediction."""
    squared_error = (wrong * probability**2 + right * (1 - probability) ** 2).sum()
    within = probability.clip(_EPSILON, 1 - _EPSILON)
    loss = -(wrong * np.log1p(-within) + right * np.log(within)).sum()
    return _gathered(probability, wrong, right, float(squared_error), float(loss))


def pool(tallies: Sequence[Tally]) -> Tally:
    return _gathered(
        np.concatenate([each.levels for each in tallies]),
        np.concatenate([each.wrong for each in tallies]),
        np.concatenate([each.right for each in tallies]),
        sum(each.squared_error for each in tallies),
        sum(each.loss for each in tallies),
    )


def _gathered(levels: np.ndarray, wrong: np.ndarray, right: np.ndarray, *sums: float) -> Tally:
    distinct, at = np.unique(levels, return_inverse=True)
    return Tally(distinct, sum_by(at, wrong), sum_by(at, right), *sums)
