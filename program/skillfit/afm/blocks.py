"""The design, cut into cache-sized blocks of whole students and sorted for summing by runs.

Derivatives are summed into *cells*: the levels of one grouping, or the combinations of two
groupings' levels that occur. What is summed has a value a step or a tag.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skillfit.afm.design import CACHED_STEPS, Design
from skillfit.afm.links import linked_groups, links_of
from skillfit.afm.partitions import Partition, Scattered, partition_sorted
from skillfit.afm.terms import ITEM, KC, KC_COUNT, OVERALL, PRACTICE, STUDENT
from skillfit.arrays import Floats, Ints, Mask, compact, distinct_pairs, repeated, stable_order
from skillfit.threads import map_parts

# Where a value stands.
STEP, TAG = range(2)
Groupings = tuple[str, ...]


class Block:
    """The steps of a range of students. Tags are sorted by KC and then student.

    Where every step has one KC, the steps stand in the order of their tags. `steps` has their
    positions in the whole design. Integers are kept compact: converting them at each use, in the
    cache, costs no more than fetching wide ones.
    """

    def __init__(self, part: Design, correct: Mask, steps: Ints) -> None:
        # For few and small keys, NumPy's radix sort is quicker than `stable_order`.
        order = np.argsort(part.kc, kind="stable")
        self.design = part.take(order) if part.single_kc else part
        self.correct = correct[order] if part.single_kc else correct
        self.steps = steps[order] if part.single_kc else steps
        self._tag_order = None if part.single_kc else order.astype(np.int32)
        self._step_of_tag = None if part.single_kc else repeated(part.kc_count)[order]
        self._covariates: dict[tuple[str, int], np.ndarray] = {}

    def _sorted(self, per_tag: np.ndarray) -> np.ndarray:
        return per_tag if self._tag_order is None else per_tag.take(self._tag_order)

    @cached_property
    def _tags_by_step(self) -> Partition:
        assert self._step_of_tag is not None
        return Scattered(self._step_of_tag, len(self.design))

    def from_steps(self, per_step: Floats, place: int) -> Floats:
        return per_step if self._is_step(place) else self._tags_by_step.spread(per_step)

    def to_steps(self, values: Floats, place: int) -> Floats:
        return values if self._is_step(place) else self._tags_by_step.sum(values)

    def _is_step(self, place: int) -> bool:
        return place == STEP or self.design.single_kc

    def covariate(self, name: str, place: int, kind: DTypeLike = float) -> Floats:
        if (name, place) not in self._covariates:
            values = self.design.covariate(name, STUDENT if place == STEP else KC)
            values = values if place == STEP else self._sorted(values)
            whole = name in (PRACTICE, KC_COUNT)
            values = compact(values.astype(np.int64)) if whole else values.astype(float)
            self._covariates[name, place] = values
        return self._covariates[name, place].astype(kind, copy=False)

    def partition(self, groupings: Groupings) -> tuple[Any, Ints]:
        """How values fall into the cells of `groupings`, and those cells' levels (a row each)."""
        if groupings == (KC, KC):
            links = links_of(self.design)
            return links, links.levels
        if KC in groupings:
            keys = [self.design.levels(grouping) for grouping in groupings[:-1]]
            if self._step_of_tag is not None:
                keys = [key.take(self._step_of_tag) for key in keys]
            keys.append(self._sorted(self.design.kc))
        else:
            keys = [self.design.levels(grouping) for grouping in groupings]
        if groupings == (STUDENT, ITEM):
            return Partition(), np.array(keys)
        # Steps with several KCs stay sorted by student.
        by_student = groupings == (STUDENT,) and not self.design.single_kc
        if by_student or groupings in ((OVERALL,), (KC,), (STUDENT, KC)):
            return partition_sorted(*keys)
        if groupings == (STUDENT,):
            first, last = int(keys[0].min()), int(keys[0].max())
            return Scattered(keys[0] - first, last - first + 1), np.arange(first, last + 1)[None]
        cell, levels = distinct_pairs(keys[0], keys[1] if len(keys) == 2 else 0 * keys[0])
        return Scattered(cell, levels.shape[1]), levels[: len(keys)]


@dataclass(frozen=True, eq=False)
class Cells:
    """`levels` has a row a grouping. Block i has `partitions[i]`, into the cells `owned[i]`.

    Where two KCs meet, the block's links stand in the place of a partition.
    """

    place: int
    levels: Ints
    partitions: list[Any]
    owned: Sequence[Ints | slice]


class Blocks:
    """All blocks of one data set. Every model that is fitted to it shares them."""

    def __init__(self, design: Design, correct: Mask) -> None:
        self.sizes, self.single_kc, self.steps = design.sizes, design.single_kc, len(design)
        steps = np.arange(len(design), dtype=np.int32)
        if (design.student[1:] < design.student[:-1]).any():
            steps = steps[stable_order(design.student)]
            design, correct = design.take(steps), correct[steps]
        # Cut where a student starts, so that no student's cell spans two blocks.
        cuts = np.searchsorted(design.student, design.student[::CACHED_STEPS]).tolist()
        parts = [(part, correct[at], steps[at]) for at, part in design.in_parts(cuts)]
        self.blocks = list(map_parts(lambda part: Block(*part), parts))
        self._cells: dict[Groupings, Cells] = {}

    def cells(self, *groupings: str) -> Cells:
        if groupings not in self._cells:
            self._cells[groupings] = self._number_cells(groupings)
        return self._cells[groupings]

    @cached_property
    def kc_groups(self) -> Ints:
        """Each KC's group. No step has KCs of two groups."""
        kcs = self.sizes[KC]
        return np.arange(kcs) if self.single_kc else linked_groups(self.cells(KC, KC).levels, kcs)

    def sum_by_level(self, grouping: str, values: Callable[[Block, int], list[Floats]]) -> Floats:
        """A row for each of the `values` that a block has at the grouping's place."""
        cells = self.cells(grouping)

        def sum_block(at: int) -> list[Floats]:
            return list(map(cells.partitions[at].sum, values(self.blocks[at], cells.place)))

        for at, sums in enumerate(map_parts(sum_block, range(len(self.blocks)))):
            if not at:
                totals = np.zeros((len(sums), self.sizes[grouping]))
            totals[:, cells.owned[at]] += sums
        return totals

    def _number_cells(self, groupings: Groupings) -> Cells:
        found = list(map_parts(lambda block: block.partition(groupings), self.blocks))
        partitions, own = [partition for partition, _ in found], [levels for _, levels in found]
        place = TAG if KC in groupings and not self.single_kc else STEP
        if len(groupings) == 1:
            owned = [levels[0].astype(np.intp) for levels in own]
            return Cells(place, np.arange(self.sizes[groupings[0]])[None], partitions, owned)
        joined, edges = np.concatenate(own, axis=1), np.cumsum([0, *(o.shape[1] for o in own)])
        if STUDENT in groupings:
            return Cells(place, joined, partitions, list(map(slice, edges[:-1], edges[1:])))
        numbers, levels = distinct_pairs(*joined)
        return Cells(place, levels, partitions, np.split(numbers.astype(np.int32), edges[1:-1]))
