"""The search itself: the best move first, on transfer and then on difficulty."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from skillfit.arrays import Floats, Ints, runs, stable_order
from skillfit.study.search.difficulty import Spread, difficulty_split, item_spread, item_variance
from skillfit.study.search.merges import joined, log_pairs, merge_gain, promising_pairs
from skillfit.study.search.moves import DIFFICULTY, TRANSFER, Move, Reason
from skillfit.study.search.practice import Log, Practice
from skillfit.study.search.refit import Logits, refit
from skillfit.study.search.scoring import Curve, fit_curve, fit_free_items
from skillfit.study.search.splits import DATA, KcSplit, Scope
from skillfit.study.search.stopping import gain_needed
from skillfit.study.search.transfer import transfer_split

# Students are fitted again between rounds of moves on transfer.
_MOST_ROUNDS = 12
_Fitter = Callable[[Practice], Curve]


@dataclass(frozen=True, eq=False)
class SearchPath:
    """`kcs` has each link's KC after the moves on each kind of evidence.

    `item_variance` is that within the KCs of the `start`.
    """

    moves: list[Move]
    kcs: dict[str, Ints]
    start: Logits
    item_variance: float


def find_moves(log: Log, kc: Ints, scope: Scope) -> SearchPath:
    """`kc` has each link's KC at the start."""
    start = refit(log, kc)
    search = _Search(log, kc, scope, start)
    variance = item_variance(search.curves().values())
    for _ in range(_MOST_ROUNDS):
        made = len(search.moves)
        search.split_all(TRANSFER, search.transfer_split)
        search.merge_all()
        if len(search.moves) == made:
            break
        search.refit()
    on_transfer = search.kc.copy()
    spread = item_spread(list(search.curves().values()), log.items, scope)
    search.split_all(DIFFICULTY, partial(search.difficulty_split, spread))
    return SearchPath(search.moves, {TRANSFER: on_transfer, DIFFICULTY: search.kc}, start, variance)


class _Search:
    """The KC model as it stands. A KC's fits are kept until one of its offsets moves."""

    def __init__(self, log: Log, kc: Ints, scope: Scope, logits: Logits) -> None:
        self.log, self.kc, self.moves = log, kc.astype(np.int32), list[Move]()
        self._scope = replace(scope, observations=int(np.count_nonzero(log.outcome)))
        self._logits = Logits(logits.total.copy(), logits.term.copy())
        self._numbers = count(int(kc.max()) + 1)
        kc = kc[log.link]
        order = stable_order(kc)
        starts, _ = runs(kc[order])
        self._practice = {
            int(kc[tags[0]]): Practice.of(log, tags, self._offset(tags))
            for tags in np.split(order, starts[1:])
        }
        self._curves: dict[tuple[int, _Fitter], Curve] = {}
        self._settled: set[tuple[str, int]] = set()
        self._apart: set[tuple[int, int]] = set()

    @property
    def scope(self) -> Scope:
        return replace(self._scope, kcs=len(self._practice))

    def refit(self) -> None:
        self._logits = refit(self.log, self.kc)

    def _offset(self, tags: Ints) -> Floats:
        return self._logits.total[self.log.step[tags]] - self._logits.term[tags]

    def _refresh(self, kc: int) -> bool:
        """Bring a KC's offsets up to date, and say whether they had moved."""
        practice = self._practice[kc]
        offset = self._offset(practice.tags)
        if moved := bool(np.abs(offset - practice.offset).max() > 1e-9):
            self._practice[kc] = replace(practice, offset=offset)
            self._forget(kc)
        return moved

    def _forget(self, kc: int) -> None:
        for fit in (fit_curve, fit_free_items):
            self._curves.pop((kc, fit), None)

    def curve(self, kc: int, fit: _Fitter = fit_curve) -> Curve:
        self._refresh(kc)
        if (kc, fit) not in self._curves:
            self._curves[kc, fit] = fit(self._practice[kc])
        return self._curves[kc, fit]

    def curves(self, fit: _Fitter = fit_curve) -> dict[int, Curve]:
        return {kc: self.curve(kc, fit) for kc in list(self._practice)}

    def transfer_split(self, kc: int) -> KcSplit | None:
        return transfer_split(self.curve(kc, fit_free_items), self.scope)

    def difficulty_split(self, spread: Spread, kc: int) -> KcSplit | None:
        with_items = partial(self.curve, kc, fit_free_items)
        return difficulty_split(self.curve(kc), with_items, spread, self.scope)

    def split_all(self, evidence: str, best_split: Callable[[int], KcSplit | None]) -> None:
        """Split until no KC can be, always where the evidence is strongest."""
        waiting: list[tuple[float, int, KcSplit]] = []

        def look_at(kc: int) -> None:
            if len(self._practice[kc].items) > 1 and (split := best_split(kc)):
                heapq.heappush(waiting, (split.needed - split.gain, kc, split))
            else:
                self._settled.add((evidence, kc))

        for kc in list(self._practice):
            if (evidence, kc) not in self._settled:
                look_at(kc)
        while waiting:
            _, kc, split = heapq.heappop(waiting)
            if self._refresh(kc):
                look_at(kc)
                continue
            parts = [self._practice[kc].part(side) for side in (split.items, ~split.items)]
            reason = Reason(evidence, split.by, split.values, split.gain, split.needed, split.rest)
            for new in self._move((kc,), parts, reason):
                look_at(new)

    def merge_all(self) -> None:
        """Merge the pairs with most to gain. A KC takes part in one merge a round."""
        needed = gain_needed(log_pairs(len(self._practice)))

        def gain(pair: tuple[int, int]) -> float:
            return merge_gain(self.log, *(self.curve(kc, fit_free_items) for kc in pair))

        curves = self.curves(fit_free_items)
        gains = {p: gain(p) for p in promising_pairs(self.log, curves) if p not in self._apart}
        self._apart.update(pair for pair in gains if gains[pair] <= needed)
        for pair in sorted(gains.keys() - self._apart, key=lambda pair: (-gains[pair], pair)):
            if self._practice.keys() >= set(pair) and (now := gain(pair)) > needed:
                both = joined(self.log, *(self._practice[kc] for kc in pair))
                self._move(pair, [both], Reason(TRANSFER, DATA, (), now, needed))

    def _move(self, kcs: Sequence[int], parts: Sequence[Practice], reason: Reason) -> list[int]:
        """Put `parts` in the place of `kcs`, and return their numbers."""
        old = {kc: self.curve(kc) for kc in kcs}
        new = {next(self._numbers): fit_curve(part) for part in parts}
        self.moves.append(Move.between(self.log, old, new, reason, self._scope.observations))
        for kc in old:
            del self._practice[kc]
            self._forget(kc)
        for kc, curve in new.items():
            tags = curve.practice.tags
            self._practice[kc], self._curves[kc, fit_curve] = curve.practice, curve
            self.kc[self.log.link[tags]] = kc
            self._logits.total[self.log.step[tags]] = curve.practice.offset + curve.term
            self._logits.term[tags] = curve.term
        return list(new)
