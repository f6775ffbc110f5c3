import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from skillfit.skills.learning import network
from skillfit.skills.learning.recommender import _best_temperature, credible_range


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = [matrix.astype(float) for matrix in network.initial_weights(5, rng)]
    inputs, truth = rng.normal(size=(7, 16, 5)), rng.integers(0, 10, 7)
    allowed = np.tile(np.arange(16) < 12, (7, 1))

    def loss(at):
        chances = softmax(np.where(allowed, network.scores(at, inputs), -np.inf), axis=1)
        presence = network._forward(at, inputs)[0][..., 1]
        sign = np.where(np.arange(16) <= truth[:, None], 1, -1)
        second = network._PRESENCE_WEIGHT * np.sum(allowed * np.logaddexp(0, -sign * presence), 1)
        return np.mean(second - np.log(chances[np.arange(7), truth]))

    gradients = network.loss_gradient(weights, inputs, allowed, np.eye(16)[truth])
    for layer, gradient in enumerate(gradients):
        step = 1e-7 * rng.normal(size=gradient.shape)
        up, down = list(weights), list(weights)
        up[layer], down[layer] = weights[layer] + step, weights[layer] - step
        assert (loss(up) - loss(down)) / 2 == pytest.approx(np.sum(gradient * step), rel=1e-4)


def test_an_elbow_learnt_at_small_counts_is_found_at_large_ones():
    rng = np.random.default_rng(0)

    def elbows(truth):
        level = 2.0 * (np.arange(16) <= truth[:, None])[:, :, None]
        return (level + rng.normal(0, 0.2, level.shape)).astype(np.float32)

    small, large = rng.integers(0, 8, 500), rng.integers(9, 14, 100)
    start, allowed = network.initial_weights(1, rng), np.ones((500, 16), dtype=bool)
    weights = network.trained(start, elbows(small), allowed, small, epochs=10, rate=3e-3, rng=rng)
    assert np.mean(network.scores(weights, elbows(large)).argmax(axis=1) == large) > 0.9


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 16))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert _best_temperature(2 * logits, truth) == pytest.approx(2, rel=0.06)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.floats(-8, 8), min_size=16, max_size=16))
def test_the_range_holds_the_answer_and_ninety_percent_with_nothing_to_spare(logits):
    chances = softmax(np.array(logits))
    low, high = credible_range(chances)
    best = chances.argmax() + 1
    assert low <= best <= high
    assert chances[low - 1 : high].sum() >= 0.9
    assert low == best or chances[low:high].sum() < 0.9
    assert high == best or chances[low - 1 : high - 1].sum() < 0.9
