"""Differences between candidates whose folds were dealt several times."""

import numpy as np
import pytest
from scipy import stats

from skillfit.study.scores import paired_difference
from skillfit.study.settling import is_settled
from skillfit.study.tally import RepeatScore, Score

STEPS = np.array([10, 20, 30, 40])


def repeats(mean_squares):
    """A row a repeat, and a column a student."""
    errors = mean_squares * STEPS
    scores = [Score(np.sqrt(row.sum() / 100), np.nan, np.nan, 100) for row in errors]
    each = zip(scores, errors, strict=True)
    return [RepeatScore("AFM", "item", 1, s, [s], [True], row, None) for s, row in each]


def rmse(mean_squares, steps=STEPS):
    return np.sqrt(np.average(mean_squares, axis=-1, weights=steps))


def test_the_interval_adds_the_dealing_of_folds_to_the_students_jackknife():
    random = np.random.default_rng(0)
    one, other = random.uniform(0.1, 0.2, (3, 4)), random.uniform(0.1, 0.2, (6, 4))
    without = [
        rmse(one.mean(axis=0), steps) - rmse(other[:3].mean(axis=0), steps)
        for steps in STEPS * (1 - np.eye(4))
    ]
    paired = stats.sem(rmse(one) - rmse(other[:3])) ** 2
    unpaired = rmse(other).var(ddof=1) * (1 / 3 - 1 / 6)
    margin = stats.t.ppf(0.975, 3) * np.sqrt(3 * np.var(without) + paired + unpaired)
    gap = rmse(one).mean() - rmse(other).mean()
    found = paired_difference(repeats(one), repeats(other), STEPS)
    assert (found.low, found.high) == pytest.approx((gap - margin, gap + margin))
    assert (found.folds_better, found.folds) == ((rmse(one) < rmse(other[:3])).sum(), 3)


def test_an_order_is_settled_when_a_paired_t_test_says_so():
    leader, verdicts = np.array([0.40, 0.42, 0.38, 0.41]), []
    for lead in np.linspace(-0.002, 0.008, 41):
        rival = leader + lead + [0.001, -0.001, 0.002, -0.002]
        scores = (repeats(np.outer(each**2, np.ones(4))) for each in (rival, leader))
        verdicts.append(is_settled(*scores))
        p_value = stats.ttest_rel(rival, leader, alternative="greater").pvalue
        assert verdicts[-1] == (p_value < 0.005)
    assert set(verdicts) == {False, True}
