"""Models in which each item has one skill, from too many clusters of items down to one.

A skill too faint to lift an eigenvalue can still show as a cluster, and booklets cannot make a
cluster model spend two dimensions on one skill. The model is the 2PL linearised at the one-skill
fit: signal / weight = slope x ability + noise of variance 1 / weight. A student's ability in a
cluster is a part that all clusters share plus a part of its own.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.features.names import CANDIDATES, View, by_name

_SPARE_CLUSTERS = 3
_FIRST_SWEEPS, _SWEEPS = 8, 3
_SLOPE_VARIANCE = 0.13


@dataclass(frozen=True)
class _Sweep:
    """`abilities` is students x clusters. The others are items x clusters: an item's log
    likelihood and its slope, were it in that cluster."""

    abilities: np.ndarray
    support: np.ndarray
    slope: np.ndarray


class ClusterModel:
    """Fitted by mean-field sweeps, with a normal prior around 1 on each item's slope."""

    def __init__(self, one_skill: LogisticFit) -> None:
        ability, slope = one_skill.scores[:, 1], one_skill.slopes[:, 1]
        # Reverse-keyed items are turned round, so that every slope is positive.
        self._keys = np.where(slope < -0.5 * np.abs(slope).mean(), -1, 1).astype(np.float32)
        self._weights = one_skill.weights.copy()
        self._signal = (one_skill.residuals + self._weights * np.outer(ability, slope)) * self._keys
        self._shared_variance = self._own_variance = max(float(np.mean(slope**2)) / 2, 0.01)

    def shrinking_fits(self, directions: np.ndarray) -> View:
        """Features of the fits with 1, 2, 3... clusters.

        `directions`, items x dimensions, holds slopes from which the first clusters are made.
        Each step down merges the two clusters whose abilities are most alike.
        """
        most = min(CANDIDATES, directions.shape[1] + _SPARE_CLUSTERS)
        cluster = _bisected(directions * self._keys[:, None], most)
        # The mean slope and squared slope of each item on each cluster, over where it may belong.
        self._moments = np.array([np.eye(most, dtype=np.float32)[cluster]] * 2)
        rows, fit = [], np.zeros(most)
        for count in range(most, 0, -1):
            for _ in range(_FIRST_SWEEPS if count == most else _SWEEPS):
                sweep = self._sweep()
            shares = _shares(sweep.support)
            # The log of an item's likelihood, averaged over the clusters.
            fit[count - 1] = np.mean(sweep.support.max(axis=1) - np.log(count * shares.max(axis=1)))
            likeness = _likeness(sweep.abilities)
            rows.append(self._shape(shares, sweep.slope, likeness.max()))
            kept, merged = np.unravel_index(likeness.argmax(), likeness.shape)
            self._moments[:, :, kept] += self._moments[:, :, merged]
            self._moments = np.delete(self._moments, merged, axis=2)
        return by_name(rows[::-1]) | {
            "below_best": np.arcsinh(10 * (fit - fit.max())),
            "gain": np.arcsinh(20 * np.diff(fit, prepend=fit[0])),
            "is_best": np.arange(most) == fit.argmax(),
        }

    def _sweep(self) -> _Sweep:
        """Update the abilities, their two variances, and then where each item belongs."""
        own, (slopes, squares) = self._own_variance, self._moments
        total, information = self._signal @ slopes, self._weights @ squares
        # The posterior of the abilities, by Sherman and Morrison's formula.
        left = 1 / (1 + own * information)
        doubt = 1 / (1 / self._shared_variance + np.vecdot(information, left))[:, None]
        shared = np.vecdot(total, left)[:, None] * doubt
        abilities = left * (shared + own * total)
        spread = (abilities - shared) ** 2 + own * left + (1 - left) ** 2 * doubt
        sizes = squares.sum(axis=0)
        self._own_variance = float(np.average(spread.mean(axis=0), weights=sizes))
        self._shared_variance = float(np.mean(shared**2 + doubt))

        # An item must not vote for itself, so its echo in the abilities is taken back out.
        parts = [abilities**2, own * left, left * (doubt * left.mean(axis=1, keepdims=True))]
        curvature, own_echo, shared_echo = np.hsplit(self._weights.T @ np.hstack(parts), 3)
        gradient = self._signal.T @ abilities - slopes * own_echo
        gradient -= slopes.sum(axis=1, keepdims=True) * shared_echo
        precision = curvature + 1 / _SLOPE_VARIANCE
        slope = (gradient + 1 / _SLOPE_VARIANCE) / precision
        support = (slope**2 * precision - np.log(precision)) / 2
        # Squaring the odds keeps faint clusters from dissolving into each other.
        self._moments = _shares(2 * support) * np.array([slope, slope**2 + 1 / precision])
        return _Sweep(abilities, support, slope)

    def _shape(self, shares: np.ndarray, slope: np.ndarray, likeness: float) -> View:
        """Whether the weakest cluster looks like a skill: several items that fit nowhere else."""
        sizes = shares.sum(axis=0)
        # The log likelihood that the items would lose if a cluster were taken away.
        worth = -np.log(np.maximum(1 - shares, 1e-6)).sum(axis=0)
        return {
            "reached": 1,
            "fewest_items": np.log(sizes.min() + 1),
            "worth": np.arcsinh(worth.min() / 30),
            "worth_per_item": np.log(np.min(worth / sizes) + 0.1),
            "doubt": np.log(1.01 - shares.max(axis=1).mean()),
            "unlikeness": np.log(1.01 - likeness),
            "own_variance": np.log(self._own_variance / self._shared_variance),
            "slope_sd": np.std(np.vecdot(shares, slope)),
        }


def _shares(support: np.ndarray) -> np.ndarray:
    """Each item's probability of each cluster, kept above 0 so that no cluster is ever empty."""
    odds = np.exp(np.maximum(support - support.max(axis=1, keepdims=True), -18))
    return odds / odds.sum(axis=1, keepdims=True)


def _likeness(abilities: np.ndarray) -> np.ndarray:
    """The correlations between the clusters' abilities, with -1 on the diagonal."""
    centered = abilities - abilities.mean(axis=0)
    centered /= np.linalg.norm(centered, axis=0) + 1e-9
    return np.where(np.eye(abilities.shape[1]), -1, centered.T @ centered)


def _bisected(directions: np.ndarray, clusters: int) -> np.ndarray:
    """Each item's cluster, by k-means that grows by cutting the loosest cluster across its axis."""
    points = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9)
    cluster = np.zeros(len(points), dtype=int)
    offsets = points - points.mean(axis=0)
    for new in range(1, clusters):
        loosest = cluster == np.bincount(cluster, np.vecdot(offsets, offsets)).argmax()
        axis = np.linalg.eigh(offsets[loosest].T @ offsets[loosest]).eigenvectors[:, -1]
        cluster[loosest & (offsets @ axis > 0)] = new
        for _ in range(2):
            member = np.eye(new + 1)[cluster]
            centers = member.T @ points / np.maximum(member.sum(axis=0), 1)[:, None]
            cluster = np.argmax(points @ centers.T - np.vecdot(centers, centers) / 2, axis=1)
        offsets = points - centers[cluster]
    return cluster
