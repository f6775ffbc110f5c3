"""Calibrated probabilities for each number of skills, from a few averaged networks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from skillfit.progress import tracked
from skillfit.skills.features.names import CANDIDATES
from skillfit.skills.grouping.loadings import FEWEST_ITEMS
from skillfit.skills.learning import network
from skillfit.skills.learning.corpus import Sets

RANGE_PROBABILITY = 0.9

_NETWORKS = 5
_CALIBRATION_SHARE = 0.05
_FEWEST_CALIBRATION_SETS = 100
_WIDEST_INPUT = 6


@dataclass(frozen=True)
class Recommender:
    """Features are standardised by `center` and `scale`; mean scores, divided by `temperature`."""

    center: np.ndarray
    scale: np.ndarray
    networks: list[network.Weights]
    temperature: float
    offered: tuple[int, int]
    """The fewest and most skills that training held. Nothing outside is ever answered."""

    items_per_skill: float = FEWEST_ITEMS

    def most_skills(self, items: int) -> int:
        """The largest answer for this many items."""
        return min(max(1, int(items / self.items_per_skill)), self.offered[1])

    def probabilities(self, features: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Sets x CANDIDATES, from each set's features and number of items."""
        return softmax(self._logits(features, items) / self.temperature, axis=1)

    def _inputs(self, features: np.ndarray) -> np.ndarray:
        known = features[..., : len(self.center)]
        return np.clip((known - self.center) / self.scale, -_WIDEST_INPUT, _WIDEST_INPUT)

    def _allowed(self, items: np.ndarray) -> np.ndarray:
        most = np.array([self.most_skills(count) for count in items])[:, None]
        counts = np.arange(1, CANDIDATES + 1)
        return (counts >= np.minimum(self.offered[0], most)) & (counts <= most)

    def _logits(self, features: np.ndarray, items: np.ndarray) -> np.ndarray:
        inputs = self._inputs(features)
        mean = np.mean([network.scores(weights, inputs) for weights in self.networks], axis=0)
        return np.where(self._allowed(items), mean.astype(float), -np.inf)


def best_counts(probabilities: np.ndarray) -> np.ndarray:
    """The most probable count of each set."""
    return probabilities.argmax(axis=-1) + 1


def credible_range(probabilities: np.ndarray) -> tuple[int, int]:
    """The shortest run of counts that holds the most probable one and 90% of the probability."""
    best = int(probabilities.argmax())
    runs = [
        (high - low, -mass, low + 1, high + 1)
        for low in range(best + 1)
        for high in range(best, len(probabilities))
        if (mass := probabilities[low : high + 1].sum()) >= RANGE_PROBABILITY
    ]
    return min(runs)[2:]


def true_counts(sets: Sets) -> np.ndarray:
    """Each set's number of skills, with the last candidate standing for all larger ones."""
    return np.minimum(sets["skills"], CANDIDATES)


def train_recommender(sets: Sets, *, seed: int, start: Recommender | None = None) -> Recommender:
    """Learn from measured sets, afresh or by adapting `start`. Some are kept to calibrate it."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(sets["items"]))
    features, items, truth = sets["features"][order], sets["items"][order], true_counts(sets)[order]
    truth = np.minimum(truth, items // FEWEST_ITEMS)
    kept = max(round(_CALIBRATION_SHARE * len(truth)), _FEWEST_CALIBRATION_SETS)
    split = len(truth) - min(kept, len(truth) // 4)
    offered = (int(truth.min()), int(truth.max()))
    if start is None:
        networks = [network.initial_weights(features.shape[2], rng) for _ in range(_NETWORKS)]
        center, spread = (f(features, axis=(0, 1), dtype=float) for f in (np.mean, np.std))
        scale = np.maximum(spread, 0.05).astype(np.float32)
        model = Recommender(center.astype(np.float32), scale, networks, 1.0, offered)
        epochs, rate = 24, 6e-3
    else:
        model = replace(start, offered=offered)
        epochs, rate = 8, 1e-3

    examples = model._inputs(features[:split]), model._allowed(items[:split]), truth[:split] - 1
    networks = [
        network.trained(weights, *examples, epochs=epochs, rate=rate, rng=rng)
        for weights in tracked(model.networks, "Training networks", len(model.networks))
    ]
    model = replace(model, networks=networks)
    logits = model._logits(features[split:], items[split:])
    return replace(model, temperature=_best_temperature(logits, truth[split:] - 1))


def _best_temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    """The most probable temperature. A prior keeps it near 1 when all these sets are easy."""
    grid = np.geomspace(0.5, 4, 61)
    of_truth = softmax(logits / grid[:, None, None], axis=2)[:, np.arange(len(truth)), truth]
    loss = -np.log(of_truth + 1e-12).sum(axis=1) + (np.log(grid) / 0.2) ** 2 / 2
    return float(grid[loss.argmin()])
