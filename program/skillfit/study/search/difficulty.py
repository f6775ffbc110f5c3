"""Splits that help AFM only by parting hard items from easy ones."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from skillfit.arrays import Floats, Mask
from skillfit.study.search.scoring import FREE_VARIANCE, Curve, fit_curve
from skillfit.study.search.splits import (
    DATA,
    LEAST_STEPS,
    KcSplit,
    Present,
    Scope,
    best_level,
    choose,
    cut,
    levels_present,
    log_partitions,
)
from skillfit.study.search.stopping import gain_needed
from skillfit.study.search.transfer import transfer_gains

# Practice clearly carries across a split if shared counts are 20 times as likely as own ones.
_CARRIES_OVER = math.log(20)
_NEW_PARAMETERS = 2


@dataclass(frozen=True, eq=False)
class Spread:
    """How items differ within their KCs, in logits.

    Each item is `expected` to be this much easier, going by its names and factors.
    Half of the `variance` is taken to be left beside that.
    """

    variance: float
    expected: Floats


def item_variance(curves: Iterable[Curve]) -> float:
    """DerSimonian and Laird's estimate, from the items' residuals within their KCs."""
    excess, scale = 0.0, 1e-6
    for sums in map(_item_sums, curves):
        residual, weight = sums[sums[:, 1] > 1e-6].T
        if len(weight):
            excess += (residual**2 / weight).sum() - (len(weight) - 1)
            scale += weight.sum() - weight @ weight / weight.sum()
    return min(max(excess / scale, 0), FREE_VARIANCE)


def item_spread(curves: Sequence[Curve], items: int, scope: Scope) -> Spread:
    """What is expected of items comes from a ridge regression of their residuals."""
    variance, sums = item_variance(curves), np.zeros((items, 2))
    for curve in curves:
        sums[curve.practice.items] += _item_sums(curve)
    if not variance or not scope.named:
        return Spread(variance, np.zeros(items))
    members = sparse.hstack([levels.members for levels in scope.named], "csr", float)
    residual, weight = sums.T
    precision = np.sqrt(weight / (1 + weight * variance / 2))
    damp = math.sqrt(members.nnz / items / variance)
    effects = lsqr(members * precision[:, None], precision * residual / (weight + 1e-9), damp)[0]
    return Spread(variance, members @ effects)


def difficulty_split(
    curve: Curve, with_items: Callable[[], Curve], spread: Spread, scope: Scope
) -> KcSplit | None:
    """A split that lowers BIC, and by more than the best of so many would by chance.

    Where practice clearly carries across it, it would part one skill. It is then made only if
    its sides differ by more than random sets of items do.
    """
    practice, sums = curve.practice, _item_sums(curve)
    estimate = partial(curve.split_gains, recount=True)

    def gain(items: Mask) -> float:
        return curve.loss - sum(fit_curve(practice.part(side)).loss for side in (items, ~items))

    found = []
    for present in levels_present(practice, scope):
        promise = _gap_gain(sums, present.members @ sums)
        found.append(best_level(practice, present, promise, estimate, scope))
        if present.source.grouped:
            found.append(_best_group(curve, present, sums, scope))
    found.append(_by_item_effects(curve, spread, scope) if scope.data else None)
    bic = _NEW_PARAMETERS * math.log(scope.observations) / 2
    as_items = sums / (1 + spread.variance * sums[:, 1:])

    def parts_one_skill(split: KcSplit) -> bool:
        if _gap_gain(as_items, as_items[split.items].sum(axis=0)) > gain_needed(split.log_ways):
            return False
        return bool(transfer_gains(with_items(), split.items[None])[0] < -_CARRIES_OVER)

    splits = (replace(split, needed=max(split.needed, bic)) for split in found if split)
    wanted = (split for split in splits if split.promising and not parts_one_skill(split))
    return choose(practice, wanted, gain)


def _best_group(curve: Curve, present: Present, sums: Floats, scope: Scope) -> KcSplit | None:
    """The best cut of one factor's levels in the order of their residuals."""
    seen, factor = curve.practice.observations, present.source.factor[present.levels]
    by_level, size, found = present.members @ sums, present.members @ seen, []
    factors = np.unique(factor)
    for rows in (np.flatnonzero((factor == one) & (size >= LEAST_STEPS)) for one in factors):
        # With fewer, one side is a single level.
        if len(rows) < 4:
            continue
        rows = rows[np.argsort(by_level[rows, 0] / (by_level[rows, 1] + 1), kind="stable")]
        at = int(_gap_gain(by_level[rows], by_level[rows].cumsum(axis=0)[:-1]).argmax()) + 1
        group = min(np.split(rows, [at]), key=lambda side: size[side].sum())
        items = present.members[group].sum(axis=0) > 0
        if seen[~items].sum() >= LEAST_STEPS:
            log_ways = math.log(len(factors)) + log_partitions(len(rows))
            gain = curve.split_gains(items[None], recount=True)[0]
            found.append(present.split(group, items, gain, log_ways, scope))
    return max(found, key=lambda split: split.gain - split.log_ways, default=None)


def _by_item_effects(curve: Curve, spread: Spread, scope: Scope) -> KcSplit | None:
    """The best cut of the items in the order of their shrunken effects.

    Shrinking allows for the sorting: where items differ only by chance, no gap is left. What is
    left has to pay for the new parameters, as in AIC.
    """
    practice = curve.practice
    placed = np.flatnonzero(practice.observations >= LEAST_STEPS)
    if len(placed) < 2:
        return None
    expected = spread.expected[practice.items]
    shifted = replace(practice, offset=practice.offset + practice.by_item.to_tags(expected))
    ease = expected + fit_curve(shifted, spread.variance / 2).effects
    placed = placed[np.argsort(ease[placed], kind="stable")]
    weight = practice.by_item.sum(curve.weight)
    sums = np.stack([ease * weight, weight], axis=1)[placed]
    gaps = _gap_gain(sums, sums.cumsum(axis=0)[:-1])
    if gaps.max() <= _NEW_PARAMETERS:
        return None
    items = cut(practice, placed, int(gaps.argmax()) + 1)
    level, gain = "harder" if items[placed[0]] else "easier", curve.split_gains(items[None], True)
    needed = gain_needed(scope.log_searches)
    return KcSplit(items, DATA, (level,), gain[0], needed, log_partitions(len(placed)))


def _item_sums(curve: Curve) -> Floats:
    """(items, 2): each item's sum of residuals and of weights."""
    return curve.practice.by_item.sum(np.stack([curve.residual, curve.weight])).T


def _gap_gain(sums: Floats, inside: Floats) -> Floats:
    """What an intercept for each side gains, where one side has `inside` of the items' `sums`."""
    whole = sums.sum(axis=0)
    one, other, both = (
        side[..., 0] ** 2 / (side[..., 1] + 1e-9) for side in (inside, whole - inside, whole)
    )
    return np.asarray(one + other - both) / 2
