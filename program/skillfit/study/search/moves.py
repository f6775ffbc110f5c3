"""The record of one split or merge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from skillfit.arrays import Floats, Ints, sum_by
from skillfit.study.search.practice import Log
from skillfit.study.search.scoring import Curve

SPLIT, MERGE = "split", "merge"
TRANSFER, DIFFICULTY = "transfer", "difficulty"
# Another search agrees with a move if it treats this share of the pairs of steps alike.
_AGREEMENT = 0.8


@dataclass(frozen=True)
class Reason:
    """The kind of `evidence`, and what a `KcSplit` says of itself. Gains are log-likelihoods."""

    evidence: str
    by: str
    values: tuple[str, ...]
    gain: float
    needed: float
    rest: str = ""


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two KCs that part or join, and the number of `steps` of each of its `links`."""

    kc: int
    links: Ints
    steps: Ints


@dataclass(frozen=True, eq=False)
class Move:
    """KCs are numbered as they arise, and a move retires those that it changes.

    `before` and `after` have the `Curve.points` of each KC.
    """

    before: dict[int, Floats]
    after: dict[int, Floats]
    sides: list[Side]
    reason: Reason
    bic_change: float

    @classmethod
    def between(
        cls,
        log: Log,
        old: Mapping[int, Curve],
        new: Mapping[int, Curve],
        reason: Reason,
        observations: int,
    ) -> "Move":
        before, after = ({kc: curve.points() for kc, curve in kcs.items()} for kcs in (old, new))
        sides = [
            Side(kc, *np.unique(log.link[curve.practice.tags], return_counts=True))
            for kc, curve in max(old, new, key=len).items()
        ]
        old_bic, new_bic = (
            sum(2 * curve.loss + 2 * math.log(observations) for curve in kcs.values())
            for kcs in (old, new)
        )
        return cls(before, after, sides, reason, new_bic - old_bic)

    @property
    def kind(self) -> str:
        return SPLIT if len(self.before) == 1 else MERGE

    def holds_in(self, kc: Ints) -> bool:
        """Whether the sides are as this move left them, in a model with each link's `kc`."""
        one, other = (
            sum_by(kc[s.links], s.steps / s.steps.sum(), kc.max() + 1) for s in self.sides
        )
        together = float(one @ other)
        return (together if self.kind == MERGE else 1 - together) >= _AGREEMENT
