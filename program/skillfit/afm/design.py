"""Steps as arrays: the sparse design of every model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from skillfit.afm.terms import ITEM, KC, KC_COUNT, OVERALL, PRACTICE, STUDENT
from skillfit.arrays import Ints, Mask, ranges, renumbering, repeated, starts_of

CACHED_STEPS = 65_536


@dataclass(frozen=True, eq=False)
class Design:
    """Steps that have at least one KC. A *tag* is one KC of one step.

    `student`, `kc_count`, `item` and `step_covariates` have a value a step. `kc`, `practice`
    (Opportunity - 1) and `tag_covariates` have a value a tag, in step order. Levels count from 0.
    """

    student: Ints
    kc_count: Ints
    kc: Ints
    practice: Ints
    students: int
    kcs: int
    item: Ints | None = None
    items: int = 0
    tag_covariates: Mapping[str, np.ndarray] = field(default_factory=dict)
    step_covariates: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.student)

    @property
    def single_kc(self) -> bool:
        return len(self.kc) == len(self.student)

    @property
    def sizes(self) -> dict[str, int]:
        """The number of levels of each grouping."""
        return {STUDENT: self.students, ITEM: self.items, KC: self.kcs, OVERALL: 1}

    def levels(self, grouping: str) -> Ints:
        """Each step's level or, for the KCs, each tag's."""
        return np.zeros(len(self), np.int8) if grouping == OVERALL else getattr(self, grouping)

    def covariate(self, name: str, grouping: str) -> np.ndarray:
        """Beside `levels(grouping)`. A step's value is the sum of its tags'."""
        if name == KC_COUNT:
            return self.kc_count
        if name in self.step_covariates:
            return self.step_covariates[name]
        of_tags = self.practice if name == PRACTICE else self.tag_covariates[name]
        return of_tags if grouping == KC else self.to_steps(of_tags.astype(np.float64))

    def to_tags(self, per_step: np.ndarray) -> np.ndarray:
        """Repeat a step's value for each of its tags."""
        return per_step if self.single_kc else per_step.repeat(self.kc_count)

    def to_steps(self, per_tag: np.ndarray) -> np.ndarray:
        """Sum the tags of each step."""
        if self.single_kc:
            return per_tag
        sums = np.zeros(len(self), per_tag.dtype)
        np.add.at(sums, repeated(self.kc_count), per_tag)
        return sums

    def renumbered(self) -> tuple["Design", dict[str, Ints]]:
        """Without the levels that have no step, and by grouping their new numbers (-1 if gone)."""
        numbers: dict[str, Ints] = {}
        changed: dict[str, Any] = {}
        for grouping in (STUDENT, KC) if self.item is None else (STUDENT, KC, ITEM):
            levels, size = self.levels(grouping), self.sizes[grouping]
            new = numbers[grouping] = renumbering(levels, size)
            if new.min() < 0:
                changed |= {grouping: new[levels], f"{grouping}s": int(new.max()) + 1}
        return replace(self, **changed), numbers

    def where(self, keep: Mask) -> "Design":
        if keep.all():
            return self
        # Indices select several times faster than a random mask does.
        steps = np.flatnonzero(keep)
        return self._select(steps, steps if self.single_kc else np.flatnonzero(self.to_tags(keep)))

    def take(self, steps: Ints) -> "Design":
        if self.single_kc:
            return self._select(steps, steps)
        return self._select(steps, ranges(starts_of(self.kc_count)[steps], self.kc_count[steps]))

    def in_parts(self, cuts: Iterable[int] | None = None) -> Iterator[tuple[slice, "Design"]]:
        """The steps from each cut to the next. By default, a part fits in the processor's cache."""
        tag, cuts = 0, range(0, len(self), CACHED_STEPS) if cuts is None else cuts
        for start, stop in pairwise(sorted({*cuts, len(self)})):
            steps, first = slice(start, stop), tag
            tag += int(self.kc_count[steps].sum())
            yield steps, self._select(steps, slice(first, tag))

    def _select(self, steps: np.ndarray | slice, tags: np.ndarray | slice) -> "Design":
        return replace(
            self,
            student=self.student[steps],
            kc_count=self.kc_count[steps],
            kc=self.kc[tags],
            practice=self.practice[tags],
            item=None if self.item is None else self.item[steps],
            tag_covariates={name: values[tags] for name, values in self.tag_covariates.items()},
            step_covariates={name: values[steps] for name, values in self.step_covariates.items()},
        )
