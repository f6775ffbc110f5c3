"""A model's fitted weights, and the predictions that they give."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, logit

from skillfit.afm.design import Design
from skillfit.afm.likelihood import odds_against
from skillfit.afm.terms import KC, RANDOM, STUDENT, Terms, Weights
from skillfit.arrays import Floats, Ints
from skillfit.threads import map_parts


@dataclass(frozen=True, eq=False)
class Solution:
    """`objective` is the negative of the log-likelihood that the fit maximised.

    `covariances` has, for each grouping whose terms are random, that of a level's weights.
    """

    terms: Terms
    weights: Weights
    objective: float
    converged: bool
    covariances: dict[str, Floats] = field(default_factory=dict)

    def terms_of(self, grouping: str) -> Terms:
        return tuple(term for term in self.terms if term.grouping == grouping)

    @property
    def totals(self) -> Weights:
        """Each level's own value: a KC's slope, say, rather than its departure from the mean."""
        return {term.name: term.total(self.weights) for term in self.terms}

    @property
    def penalty(self) -> float:
        """Of the terms whose penalty is given."""
        squares = {name: float(weights @ weights) for name, weights in self.weights.items()}
        return sum((term.penalty or 0) * squares[term.name] for term in self.terms) / 2

    def select(self, levels: Mapping[str, Ints]) -> "Solution":
        """For these levels of each grouping, where -1 is an unseen one."""
        weights = dict(self.weights)
        for term in (term for term in self.terms if term.grouping in levels):
            at, fitted = levels[term.grouping], self.weights[term.name]
            weights[term.name] = np.append(fitted, self.typical(term.name))[at]
        return replace(self, weights=weights)

    def typical(self, name: str) -> float:
        """The weight of an unseen level: 0 where the term is random, or else from the fitted ones.

        The average student has their mean, which is not 0 where steps have several KCs. A typical
        KC has the median slope and tau, and the mean chance of a correct first attempt. The median
        intercept would often be a limit, since many small KCs are always correct.
        """
        term, fitted = next(term for term in self.terms if term.name == name), self.weights[name]
        if term.penalty is RANDOM:
            return 0.0
        if term.grouping == STUDENT:
            return float(fitted.mean())
        return float(logit(expit(fitted).mean()) if name == "intercept" else np.median(fitted))

    def logits(self, design: Design) -> list[Floats]:
        """Each factor's, for each step."""
        sums: dict[tuple[int, bool], Floats] = {}
        for term in self.terms:
            values = self.weights[term.name].take(design.levels(term.grouping))
            if term.covariate:
                values *= design.covariate(term.covariate, term.grouping)
            key = term.factor, term.grouping == KC
            sums[key] = sums.get(key, 0) + values
        logits: dict[int, Floats] = {}
        for (factor, by_tag), values in sums.items():
            logits[factor] = logits.get(factor, 0) + (design.to_steps(values) if by_tag else values)
        return list(logits.values())

    def predict(self, design: Design) -> Floats:
        """P(correct) for each step."""
        probability = np.ones(len(design))

        def fill(part: tuple[slice, Design]) -> None:
            for each in self.logits(part[1]):
                probability[part[0]] /= 1 + odds_against(each)

        list(map_parts(fill, design.in_parts()))
        return probability
