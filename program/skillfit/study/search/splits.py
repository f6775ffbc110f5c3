"""Candidate splits of one KC, and the choice among them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from skillfit.arrays import Floats, Ints, Mask
from skillfit.study.search.factors import Levels, distinct_splits
from skillfit.study.search.practice import Practice
from skillfit.study.search.stopping import PROMISING, gain_needed

DATA = "data"
# No side of a split has fewer fitted steps, and no item with fewer is placed by its own outcomes.
LEAST_STEPS = 10
# With fewer on a side, a split would tell of those students rather than of its items.
LEAST_STUDENTS = 5
# The candidates that are recounted together have at most this many tags, within these bounds.
_TAGS_AT_ONCE, _FEWEST, _MOST = 4_000_000, 8, 128

Estimate = Callable[[Mask], Floats]
"""The approximate gain of each row of a (splits, items) mask."""


@dataclass(frozen=True)
class Scope:
    """Where splits come from, and the sizes that the stopping rule allows for."""

    named: tuple[Levels, ...]
    data: bool
    kcs: int = 1
    observations: int = 1

    @property
    def log_searches(self) -> float:
        """Each source in each KC gets an equal share of the risk of a false claim."""
        return math.log(self.kcs * max(len(self.named) + self.data, 1))


@dataclass(frozen=True, eq=False)
class KcSplit:
    """The `items` that leave the KC: those whose factor `by` has one of the `values`.

    `log_ways` is the log of the number of splits from which this one was chosen. `rest` is a
    value that just the other items have, if there is one.
    """

    items: Mask
    by: str
    values: tuple[str, ...]
    gain: float
    needed: float
    log_ways: float
    rest: str = ""

    @property
    def promising(self) -> bool:
        return self.gain > PROMISING * self.needed


def choose(
    practice: Practice, found: Iterable[KcSplit | None], gain: Callable[[Mask], float]
) -> KcSplit | None:
    """Fit the promising splits, and take the best that passes.

    Each pays for the ways that it was chosen from. So a named factor wins over the data alone,
    unless those explain clearly more.
    """
    promising = (split for split in found if split and split.promising)
    fitted = (
        replace(split, gain=gain(split.items))
        for split in promising
        if practice.students_of(split.items[None])[0] >= LEAST_STUDENTS
    )
    passing = (split for split in fitted if split.gain > split.needed)
    return max(passing, key=lambda split: split.gain - split.log_ways, default=None)


def at_once(practice: Practice) -> int:
    return min(max(_TAGS_AT_ONCE // len(practice), _FEWEST), _MOST)


@dataclass(frozen=True, eq=False)
class Present:
    """The `levels` that one KC's items have. `members` is (levels, items)."""

    source: Levels
    levels: Ints
    members: sparse.csr_array

    def split(self, rows: Ints, items: Mask, gain: float, log_ways: float, scope: Scope) -> KcSplit:
        """The split by these `rows` of `members`, which belong to one factor."""
        source, levels = self.source, np.sort(self.levels[rows])
        by, values = source.factors[source.factor[levels[0]]], [source.value[at] for at in levels]
        needed = gain_needed(scope.log_searches + log_ways)
        is_rest = self.members @ np.where(items, -1, 1) == (~items).sum()
        rests = self.levels[is_rest & (source.factor[self.levels] == source.factor[levels[0]])]
        rest = source.value[rests[0]] if len(rests) else ""
        return KcSplit(items, by, tuple(values), gain, needed, log_ways, rest)


def levels_present(practice: Practice, scope: Scope) -> list[Present]:
    return [Present(source, *source.among(practice.items)) for source in scope.named]


def best_level(
    practice: Practice, present: Present, promise: Floats, estimate: Estimate, scope: Scope
) -> KcSplit | None:
    """The best single level. Where too many are present to recount, their `promise` picks."""
    rows = distinct_splits(present.members, practice.observations, LEAST_STEPS)
    if not len(rows):
        return None
    tried = rows[np.argsort(-promise[rows], kind="stable")[: at_once(practice)]]
    splits = present.members[tried].toarray()
    gains = np.where(practice.students_of(splits) < LEAST_STUDENTS, -np.inf, estimate(splits))
    best = int(gains.argmax())
    return present.split(tried[[best]], splits[best], gains[best], math.log(len(rows)), scope)


def cut(practice: Practice, ordered: Ints, at: int) -> Mask:
    """The smaller side leaves, so that items that are not in `ordered` stay with the larger."""
    items = np.zeros(len(practice.items), bool)
    items[min(np.split(ordered, [at]), key=lambda side: practice.observations[side].sum())] = True
    return items


def log_partitions(items: int) -> float:
    return math.log(2 ** (items - 1) - 1)
