"""Steps as arrays: the sparse design of both models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skillfit.arrays import Ints, Mask, ranges, renumbering, starts_of

CACHED_STEPS = 65_536


@dataclass(frozen=True, eq=False)
class Design:
    """Steps that have at least one KC. An *entry* is one KC of one step.

    `student` and `kc_count` have a value a step. `kc` and `practice` (Opportunity - 1) have a
    value an entry, in step order. Students and KCs are numbered from 0.
    """

    student: Ints
    kc_count: Ints
    kc: Ints
    practice: Ints
    students: int
    kcs: int

    def __len__(self) -> int:
        return len(self.student)

    @property
    def single_kc(self) -> bool:
        return len(self.kc) == len(self.student)

    def to_entries(self, per_step: np.ndarray) -> np.ndarray:
        """Repeat a step's value for each of its entries."""
        return per_step if self.single_kc else np.repeat(per_step, self.kc_count)

    def to_steps(self, per_entry: np.ndarray) -> np.ndarray:
        """Sum the entries of each step."""
        return per_entry if self.single_kc else np.add.reduceat(per_entry, starts_of(self.kc_count))

    def renumbered(self) -> tuple["Design", Ints, Ints]:
        """Without the students and KCs that have no step, and their new numbers (-1 if gone)."""
        students, kcs = renumbering(self.student, self.students), renumbering(self.kc, self.kcs)
        kept = int(students.max()) + 1, int(kcs.max()) + 1
        if kept == (self.students, self.kcs):
            return self, students, kcs
        design = Design(students[self.student], self.kc_count, kcs[self.kc], self.practice, *kept)
        return design, students, kcs

    def where(self, keep: Mask) -> "Design":
        return self if keep.all() else self._select(keep, self.to_entries(keep))

    def take(self, steps: Ints) -> "Design":
        if self.single_kc:
            return self._select(steps, steps)
        return self._select(steps, ranges(starts_of(self.kc_count)[steps], self.kc_count[steps]))

    def in_parts(self, cuts: Iterable[int] | None = None) -> Iterator[tuple[slice, "Design"]]:
        """The steps from each cut to the next. By default, a part fits in the processor's cache."""
        entry, cuts = 0, range(0, len(self), CACHED_STEPS) if cuts is None else cuts
        for start, stop in pairwise(sorted({*cuts, len(self)})):
            steps, first = slice(start, stop), entry
            entry += int(self.kc_count[steps].sum())
            yield steps, self._select(steps, slice(first, entry))

    def _select(self, steps: np.ndarray | slice, entries: np.ndarray | slice) -> "Design":
        return Design(
            self.student[steps],
            self.kc_count[steps],
            self.kc[entries],
            self.practice[entries],
            self.students,
            self.kcs,
        )
