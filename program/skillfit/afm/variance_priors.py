"""The variances of an adjusted fit's weights, and what is assumed of them before the data."""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.additive import count_outcomes
from skillfit.afm.layout import Layout
from skillfit.afm.terms import ITEM, KC, OVERALL, Weights
from skillfit.arrays import Floats


@dataclass(frozen=True)
class _Prior:
    """As if `levels` more levels of `term` had been seen, with this `sd` (inverse chi-square)."""

    term: str
    sd: float
    levels: float
    # Where all answers of each level are alike, the SD would grow for ever.
    largest_sd: float = 6.0


# A few KCs cannot show that all KCs are alike, and items that are seen once cannot show how much
# they differ. These decide there. Real KCs with few steps lie further from the mean ("thin"), and
# those that are practised briefly can have far steeper slopes ("brief"). Data seldom show how far
# slips differ, and taking them as alike would give each KC the narrow interval of their mean.
_PRIORS = {
    "student": _Prior("student", 0.8, 2),
    "item": _Prior("item", 0.6, 0.5),
    "intercept": _Prior("intercept", 1.2, 3),
    "thin": _Prior("intercept", 2, 1, largest_sd=16),
    "slope": _Prior("slope", 0.15, 2, largest_sd=1.2),
    "brief": _Prior("slope", 0.5, 1),
    "tau": _Prior("tau", 0.7, 30, largest_sd=2),
}
_NO_VARIANCE = 1e-8
# Where the data show no variance at all, priors with a free scale would shrink for ever.
_MOST_FACTOR = 16
# Noise of variance v flattens a logit by sqrt(1 + this * v).
_FLATTENING = 0.35
# The SD of the items' variance among data sets.
_ITEM_VARIANCE_SD = 0.6


class Variances:
    """A level's variance is the sum of its term's `components`, each times the level's scale.

    A term without components is held at 0. Items that are seen once say nothing of their variance,
    so they are `given` that of the others. Unless `anchored`, the priors hold only up to a common
    factor: slips stretch all logits, so a prior on the scale would count for or against them.
    """

    def __init__(self, layout: Layout) -> None:
        data = layout.data
        steps, *_, squares, _ = count_outcomes(data, KC, with_practice=True)
        self.repeats = count_outcomes(data, ITEM)[0] - 1 if data.sizes[ITEM] else np.zeros(0)
        self.scales = {
            "item": np.minimum(self.repeats, 1),
            "thin": 1 / steps,
            "brief": 1 / np.maximum(squares / steps, 1),
        }
        self.anchored = True
        self.components: dict[str, float] = {}
        self.given: dict[str, Floats] = {}
        self.add(*(term.name for term in layout.terms))
        self.follow_repeated_items()

    def add(self, *terms: str) -> None:
        self.components |= {name: p.sd**2 for name, p in _PRIORS.items() if p.term in terms}

    def follow_repeated_items(self) -> bool:
        """False if no item is seen just once."""
        self.given["item"] = self.components.get("item", 0) * (self.repeats == 0)
        return bool(self.given["item"].any())

    def _shares(self, term: str) -> dict[str, Floats | float]:
        own = {name: v for name, v in self.components.items() if _PRIORS[name].term == term}
        return {name: variance * self.scales.get(name, 1.0) for name, variance in own.items()}

    def of(self, term: str) -> Floats | float:
        return self.given.get(term, _NO_VARIANCE) + sum(self._shares(term).values())

    def precisions(self, layout: Layout) -> dict[str, Floats]:
        """(m, m, levels or 1) for each grouping."""
        return {
            grouping: np.eye(len(terms))[:, :, None]
            / np.reshape(np.broadcast_arrays(*(self.of(t.name) for t in terms)), (len(terms), -1))
            for grouping, terms in layout.groupings.items()
            if grouping != OVERALL
        }

    def divergence(self, unsure: Weights) -> float:
        """The weights' from their prior, less the penalty and the determinant; and the priors'."""
        levels = sum((np.log(self.of(t)) + v / self.of(t) - 1).sum() for t, v in unsure.items())
        return float(levels) / 2 + self._prior_cost()

    def _prior_cost(self) -> float:
        levels = np.array([_PRIORS[name].levels for name in self.components])
        ratios = np.array([_PRIORS[name].sd ** 2 / v for name, v in self.components.items()])
        if not self.anchored:
            ratios *= np.clip(levels.sum() / (levels @ ratios), 1 / _MOST_FACTOR, _MOST_FACTOR)
        return float(levels @ (ratios - np.log(ratios) - 1)) / 2

    def improve(self, term: str, weights: Floats, unsure: Floats, pace: float = 1) -> None:
        """As if each level's data were one normal observation, of the precision that they add."""
        from scipy.optimize import minimize_scalar

        precision, pull = (1 / unsure - 1 / self.of(term)).clip(0), np.square(weights / unsure)
        for name in self._shares(term):
            before = self.components[name]

            def cost(logarithm: float, name: str = name) -> float:
                self.components[name] = np.exp(logarithm)
                variance = self.of(term)
                shrinkage = 1 + variance * precision
                fit = (np.log(shrinkage) - variance * pull / shrinkage).sum() / 2
                return fit + self._prior_cost()

            bounds = np.log(before) - 8, 2 * np.log(_PRIORS[name].largest_sd)
            best = np.exp(minimize_scalar(cost, bounds=bounds, options={"xatol": 3e-3}).x)
            self.components[name] = float(before * (best / before) ** pace)

    def scale_error(self, unsure: Floats) -> float:
        """The relative error of every logit that comes from not knowing the items' variance.

        Only items that are seen several times show it. `unsure` has each item's own variance.
        """
        seen = (1 - unsure / self.of("item")) / self.of("item")
        known = np.sum(self.repeats / (self.repeats + 1) * seen**2) / 2 + _ITEM_VARIANCE_SD**-2
        return float(_FLATTENING / 2 / (1 + _FLATTENING * self.components["item"]) / known**0.5)
