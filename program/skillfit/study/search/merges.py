"""Pairs of KCs between which practice carries over."""

import math
from collections.abc import Mapping

import numpy as np

from skillfit.arrays import Ints, ranges, runs
from skillfit.study.search.carry_over import carry_over
from skillfit.study.search.practice import Log, Practice
from skillfit.study.search.scoring import Curve, fit_free_items
from skillfit.study.search.stopping import PROMISING, critical_z

# Carry-over is worked out for all pairs of KCs, so only for this many, the most practised.
MOST_PAIRED_KCS = 1000
_PARTNERS = 2


def log_pairs(kcs: int) -> float:
    return math.log(max(math.comb(kcs, 2), 1))


def promising_pairs(log: Log, curves: Mapping[int, Curve]) -> list[tuple[int, int]]:
    """Each KC with the few others whose practice best explains its residuals."""
    kcs = sorted(curves, key=lambda kc: -len(curves[kc].practice))[:MOST_PAIRED_KCS]
    label: Ints = np.full(len(log.step), len(kcs))
    count, residual, weight = np.zeros((3, len(log.step)))
    for at, kc in enumerate(kcs):
        curve, tags = curves[kc], curves[kc].practice.tags
        label[tags], count[tags] = at, curve.count
        residual[tags], weight[tags] = curve.residual, curve.weight
    starts, sizes = runs(log.student[log.step])
    z = carry_over(ranges(0 * starts, sizes), label, len(kcs) + 1, count, residual, weight)
    least = PROMISING * critical_z(log_pairs(len(curves)))
    pairs = {
        (min(kcs[one], kcs[other]), max(kcs[one], kcs[other]))
        for one, row in enumerate(z[:-1, :-1])
        for other in np.argsort(-row, kind="stable")[:_PARTNERS]
        if row[other] > least
    }
    return sorted(pairs)


def joined(log: Log, one: Practice, other: Practice) -> Practice:
    tags = np.append(one.tags, other.tags)
    order = np.argsort(tags)
    return Practice.of(log, tags[order], np.append(one.offset, other.offset)[order])


def merge_gain(log: Log, one: Curve, other: Curve) -> float:
    """What one count and one slope gain over two of each. The curves have item effects.

    A step that needs both KCs says that they are different things, so those never merge.
    """
    if np.isin(log.step[one.practice.tags], log.step[other.practice.tags]).any():
        return -math.inf
    both = joined(log, one.practice, other.practice)
    return one.loss + other.loss - fit_free_items(both).loss
