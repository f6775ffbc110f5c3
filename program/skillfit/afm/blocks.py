"""The design, cut into cache-sized blocks of whole students and sorted for summing by runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillfit.afm.design import CACHED_STEPS, Design
from skillfit.arrays import (
    Floats,
    Ints,
    Mask,
    changes,
    first_of_groups,
    group_numbers,
    ranges,
    runs,
    stable_order,
    starts_of,
    sum_by,
)
from skillfit.parallel import map_parts


@dataclass(frozen=True, eq=False)
class Links:
    """Each two entries that share a step. A *couple* is two KCs that share some step.

    `couple` numbers the block's own couples, whose KCs are the columns of `couples`.
    """

    step: Ints
    first_practice: np.ndarray
    second_practice: np.ndarray
    couple: Ints
    couples: Ints


@dataclass(frozen=True, eq=False)
class Block:
    """The steps of a range of students, numbered from `students.start`.

    Entries are sorted by KC and then student, so that a KC is one run of entries and so is a
    *pair* (one student's entries for one KC). `entry_step` is None where every step has one KC:
    the steps then stand in the order of their entries.
    """

    students: slice
    student: Ints
    correct: Mask
    practice: Floats
    entry_step: Ints | None
    kcs: Ints
    kc_starts: Ints
    kc_entries: Ints
    pair_starts: Ints
    links: Links | None

    def to_entries(self, per_step: np.ndarray) -> np.ndarray:
        return per_step if self.entry_step is None else per_step.take(self.entry_step)

    def to_steps(self, per_entry: Floats) -> Floats:
        if self.entry_step is None:
            return per_entry
        return sum_by(self.entry_step, per_entry, len(self.student))

    def of_sums(self, function: Callable[[Floats], Floats], per_kc: Floats) -> Floats:
        """For each step, `function` of the sum over its KCs. `per_kc` follows `kcs`."""
        if self.entry_step is None:
            return function(per_kc).repeat(self.kc_entries)
        return function(self.to_steps(per_kc.repeat(self.kc_entries)))

    def to_pairs(self, per_entry: Floats) -> Floats:
        # reduceat pays for each run and bincount for each entry; they cost alike at runs of 3.
        if len(per_entry) > 3 * len(self.pair_starts):
            return np.add.reduceat(per_entry, self.pair_starts)
        return sum_by(self._entry_pair, per_entry)

    @cached_property
    def _entry_pair(self) -> Ints:
        opens = np.zeros(len(self.practice), np.int32)
        opens[self.pair_starts[1:]] = 1
        return opens.cumsum(out=opens)

    def to_students(self, per_step: np.ndarray) -> Floats:
        return sum_by(self.student, per_step, self.students.stop - self.students.start)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of a few blocks, which are `cells` among all pairs, in runs that have one KC each.

    `student` is numbered from `students.start`.
    """

    students: slice
    cells: slice
    student: Ints
    run_kc: Ints
    run_starts: Ints
    run_lengths: Ints


@dataclass(frozen=True, eq=False)
class Blocks:
    """All blocks of one data set. `couples` has shape (2, couples), the lower KC first.

    Block i has the pairs from `pair_edges[i]` to the next edge, and the couples `block_couples[i]`.
    """

    blocks: list[Block]
    pair_edges: Ints
    block_couples: list[Ints]
    pairs: list[Pairs]
    couples: Ints
    students: int
    kcs: int


def cut_blocks(design: Design, correct: Mask) -> Blocks:
    if (design.student[1:] < design.student[:-1]).any():
        order = stable_order(design.student)
        design, correct = design.take(order), correct[order]
    # Cut where a student starts, so that no pair spans two blocks.
    cuts = np.searchsorted(design.student, design.student[::CACHED_STEPS])
    parts = [(part, correct[steps]) for steps, part in design.in_parts(cuts.tolist())]
    blocks = list(map_parts(lambda part: _block(*part), parts))
    edges = np.cumsum([0, *(len(block.pair_starts) for block in blocks)])
    pairs, (own, couples) = list(_gather_pairs(blocks, edges)), _number_couples(blocks)
    return Blocks(blocks, edges, own, pairs, couples, design.students, design.kcs)


def _gather_pairs(blocks: list[Block], edges: Ints) -> Iterator[Pairs]:
    """In batches of about a block's size, which stay in the cache too."""
    for start, count in zip(*runs(edges[1:] // CACHED_STEPS), strict=True):
        batch, cells = blocks[start : start + count], slice(edges[start], edges[start + count])
        students = slice(batch[0].students.start, batch[-1].students.stop)
        student = np.concatenate(
            [
                b.to_entries(b.student)[b.pair_starts] + (b.students.start - students.start)
                for b in batch
            ]
        )
        lengths = np.concatenate(
            [
                np.diff(b.pair_starts.searchsorted(b.kc_starts), append=len(b.pair_starts))
                for b in batch
            ]
        )
        kcs = np.concatenate([block.kcs for block in batch])
        yield Pairs(students, cells, student, kcs, starts_of(lengths), lengths)


def _block(part: Design, correct: Mask) -> Block:
    students = slice(int(part.student[0]), int(part.student[-1]) + 1)
    student = part.student.astype(np.intp) - students.start
    order = stable_order(part.kc)
    entry_step = order if part.single_kc else part.to_entries(np.arange(len(part)))[order]
    kc, entry_student = part.kc[order], student[entry_step]
    kc_starts, kc_entries = runs(kc)
    return Block(
        students=students,
        student=entry_student if part.single_kc else student,
        correct=correct[order] if part.single_kc else correct,
        practice=part.practice[order].astype(np.float64),
        entry_step=None if part.single_kc else entry_step,
        kcs=kc[kc_starts].astype(np.intp),
        kc_starts=kc_starts,
        kc_entries=kc_entries,
        pair_starts=np.flatnonzero(changes(kc, entry_student)),
        links=None if part.single_kc else _links(part),
    )


def _links(part: Design) -> Links:
    entry = np.arange(len(part.kc))
    later = part.to_entries(starts_of(part.kc_count) + part.kc_count) - entry - 1
    one, other = np.repeat(entry, later), ranges(entry + 1, later)
    swap = part.kc[one] > part.kc[other]
    first, second = np.where(swap, other, one), np.where(swap, one, other)
    kcs = np.stack([part.kc[first], part.kc[second]])
    couple = group_numbers(*kcs)
    step = part.to_entries(np.arange(len(part), dtype=np.int32))[first]
    couples = kcs[:, first_of_groups(couple)]
    return Links(step, part.practice[first], part.practice[second], couple, couples)


def _number_couples(blocks: list[Block]) -> tuple[list[Ints], Ints]:
    """The numbers of each block's couples among those of the whole data set, and those couples."""
    own = [block.links.couples if block.links else np.zeros((2, 0), np.int8) for block in blocks]
    joined = np.concatenate(own, axis=1)
    numbers = group_numbers(*joined)
    by_block = np.split(numbers, np.cumsum([couples.shape[1] for couples in own[:-1]], dtype=int))
    return by_block, joined[:, first_of_groups(numbers)].astype(np.intp)
