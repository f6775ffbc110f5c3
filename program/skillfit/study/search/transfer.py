"""Splits across which practice does not carry over.

Every item has its own effect, and each side its own intercept and slope. The sides are fitted
first on shared counts and then on their own, so neither hard items nor unequal slopes gain.
"""

from functools import partial

import numpy as np

from skillfit.arrays import Floats, Ints, Mask
from skillfit.study.search.carry_over import carry_over
from skillfit.study.search.practice import Practice
from skillfit.study.search.scoring import Curve, fit_free_items
from skillfit.study.search.splits import (
    DATA,
    LEAST_STEPS,
    KcSplit,
    Scope,
    at_once,
    best_level,
    choose,
    cut,
    levels_present,
    log_partitions,
)
from skillfit.study.search.stopping import gain_needed

# Carry-over is worked out for all pairs of a KC's items, so only for this many, the most seen.
MOST_PAIRED_ITEMS = 400
_CUTS = 3


def transfer_split(curve: Curve, scope: Scope) -> KcSplit | None:
    """`curve` has free item effects."""
    practice, seen = curve.practice, curve.practice.observations
    estimate = partial(transfer_gains, curve)
    found = []
    for present in levels_present(practice, scope):
        inside = present.members @ seen
        found.append(best_level(practice, present, inside * (seen.sum() - inside), estimate, scope))
    found.append(_by_carry_over(curve, scope) if scope.data else None)
    return choose(practice, found, partial(_exact_gain, practice))


def transfer_gains(curve: Curve, splits: Mask) -> Floats:
    return curve.split_gains(splits, recount=True) - curve.split_gains(splits, recount=False)


def _exact_gain(practice: Practice, items: Mask) -> float:
    gain = 0.0
    for side in (items, ~items):
        part, shared = practice.part(side), practice.count[practice.by_item.to_tags(side)]
        gain += fit_free_items(part, shared).loss - fit_free_items(part).loss
    return gain


def _by_carry_over(curve: Curve, scope: Scope) -> KcSplit | None:
    """Cut along the leading eigenvector of the items' carry-over, then move single items."""
    practice = curve.practice
    placed = np.argsort(-practice.observations, kind="stable")[:MOST_PAIRED_ITEMS]
    placed = placed[practice.observations[placed] >= LEAST_STEPS]
    if len(placed) < 2:
        return None
    z = _centred_carry_over(curve, placed)
    order = np.argsort(np.linalg.eigh(z)[1][:, -1], kind="stable")
    # As rows and columns sum to 0, this is the carry-over inside either side of each cut.
    inside = z[np.ix_(order, order)].cumsum(axis=0).cumsum(axis=1).diagonal()[:-1]
    cuts = np.argsort(-inside, kind="stable")[:_CUTS] + 1
    splits = np.array([cut(practice, placed[order], at) for at in cuts])
    items, gain = splits[0], -np.inf
    while len(splits) and (gains := transfer_gains(curve, splits)).max() > gain + 1e-6:
        items, gain = splits[gains.argmax()], gains.max()
        if gain <= 0:
            break
        side = np.where(items[placed], 1, -1)
        doubtful = placed[np.argsort(side * (z @ side), kind="stable")[: at_once(practice) // 8]]
        splits = items ^ (doubtful[:, None] == np.arange(len(items)))
        splits = splits[splits.sum(axis=1) % len(placed) > 0]
    log_ways = log_partitions(len(placed))
    return KcSplit(items, DATA, (), gain, gain_needed(scope.log_searches + log_ways), log_ways)


def _centred_carry_over(curve: Curve, placed: Ints) -> Floats:
    practice = curve.practice
    label = np.full(len(practice.items), len(placed))
    label[placed] = np.arange(len(placed))
    label = practice.by_item.to_tags(label)[practice.order]
    count, residual, weight = (
        v[practice.order] for v in (curve.count, curve.residual, curve.weight)
    )
    z = carry_over(count.astype(np.intp), label, len(placed) + 1, count, residual, weight)[:-1, :-1]
    z -= z.mean(axis=0)
    return np.asarray(z - z.mean(axis=1, keepdims=True))
