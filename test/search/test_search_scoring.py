"""The search's arithmetic, against plain and slow ways of doing the same."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from skillfit.arrays import count_earlier
from skillfit.study.search import carry_over as pairs
from skillfit.study.search.practice import Log, Practice
from skillfit.study.search.scoring import FREE_VARIANCE, fit_curve, fit_free_items

ITEMS = 7


def one_kc(seed, steps=900, slope=0.1):
    """A log in which a tenth of the steps have no outcome, and its KC."""
    random = np.random.default_rng(seed)
    student, item = np.sort(random.integers(60, size=steps)), random.integers(ITEMS, size=steps)
    offset = random.normal(size=60)[student]
    logit = offset + random.normal(-0.5, 0.5, ITEMS)[item] + slope * count_earlier(student)
    outcome = np.where(random.random(steps) < expit(logit), 1, -1) * (random.random(steps) > 0.1)
    log = Log(student, item, outcome, np.arange(steps), item, ITEMS)
    return log, Practice.of(log, np.arange(steps), offset)


def some_splits(seed):
    return np.random.default_rng(seed).permuted(np.tri(ITEMS - 1, ITEMS, dtype=bool), axis=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_counts_each_sides_opportunities_anew(seed):
    (log, practice), splits = one_kc(seed), some_splits(seed)
    for items, counts in zip(splits, practice.counts_after(splits), strict=True):
        expected = pd.Series(log.item).groupby([log.student, items[log.item]]).cumcount()
        assert counts.tolist() == expected[practice.tags].tolist()
        part = practice.part(items)
        assert part.count.tolist() == expected[part.tags].tolist()
        assert sorted(part.tags) == np.flatnonzero(items[log.item]).tolist()


@pytest.mark.parametrize("variance", [0, 0.3, FREE_VARIANCE])
@pytest.mark.parametrize("slope", [0.1, -0.1, 2])
def test_a_curve_reaches_the_optimum_of_a_general_solver(variance, slope):
    log, practice = one_kc(1, slope=slope)
    item, outcome = log.item[practice.tags], log.outcome[practice.tags]
    found = fit_curve(practice, variance)
    if variance == FREE_VARIANCE:
        met = pd.Series(log.item).groupby([log.student, log.item]).cumcount().clip(upper=2)
        item, found = 3 * item + met.to_numpy()[practice.tags], fit_free_items(practice)

    def loss(weights):
        beta, gamma, *standard = weights
        effects = np.sqrt(variance) * np.array(standard)
        logit = practice.offset + beta + gamma * practice.count + effects[item]
        return np.sum(np.square(standard)) / 2 - log_expit(outcome * logit).sum()

    limits = [(-10, 10), (0, 5)] + [(None, None)] * 3 * ITEMS
    best = minimize(loss, np.zeros(len(limits)), bounds=limits)
    assert found.loss == pytest.approx(best.fun, abs=0.02)


@pytest.mark.parametrize("outcome", [1, -1])
def test_a_curve_fits_steps_that_all_went_alike(outcome):
    _, practice = one_kc(2)
    alike = replace(practice, outcome=np.full(len(practice), float(outcome)))
    assert fit_curve(alike, 0).loss < 0.2


@pytest.mark.parametrize(
    ("fit", "recount"), [(fit_curve, True), (fit_free_items, True), (fit_free_items, False)]
)
def test_estimated_gains_are_close_to_exact_ones(fit, recount):
    (_, practice), splits = one_kc(3, 3000, 0.03), some_splits(3)
    whole = fit(practice)

    def loss(side):
        shared = practice.count[practice.by_item.to_tags(side)]
        return (fit(practice.part(side)) if recount else fit(practice.part(side), shared)).loss

    exact = [whole.loss - loss(items) - loss(~items) for items in splits]
    assert whole.split_gains(splits, recount) == pytest.approx(exact, rel=0.1, abs=0.3)


def carry_over_of(seed):
    log, practice = one_kc(seed)
    curve = fit_free_items(practice)
    count, residual, weight = (
        v[practice.order] for v in (curve.count, curve.residual, curve.weight)
    )
    return log, (count.astype(int), log.item, ITEMS, count, residual, weight)


@pytest.mark.parametrize("stride", [1, 3])
def test_carry_over_is_the_score_test_of_each_pair(stride, monkeypatch):
    log, arguments = carry_over_of(4)
    position, *_, count, residual, weight = arguments
    monkeypatch.setattr(pairs, "_CELLS", len(position) * ITEMS // stride)
    done = pd.get_dummies(log.item).astype(int)
    earlier = (done.groupby(log.student).cumsum() - done).to_numpy()
    earlier = earlier[np.arange(len(position)) - position % stride]
    score, variance = np.zeros((2, ITEMS, ITEMS))
    for item in range(ITEMS):
        own = log.item == item
        known, root = np.c_[np.ones(own.sum()), count[own]], np.sqrt(weight[own])[:, None]
        new = earlier[own] - known @ np.linalg.lstsq(known * root, earlier[own] * root)[0]
        score[item], variance[item] = residual[own] @ new, weight[own] @ new**2
    expected = (score + score.T) / np.sqrt(variance + variance.T + 1) * (1 - np.eye(ITEMS))
    assert pairs.carry_over(*arguments) == pytest.approx(expected, abs=1e-6)
