"""The design, cut into cache-sized blocks of whole students and sorted for summing by runs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skillfit.afm.design import Design
from skillfit.data.arrays import (
    Floats,
    Ints,
    Mask,
    first_of_groups,
    group_numbers,
    ranges,
    runs,
    stable_order,
    starts_of,
    sum_by,
)

_BLOCK_STEPS = 32_768


@dataclass(frozen=True, eq=False)
class Links:
    """Each two entries that share a step. A *couple* is two KCs that share some step."""

    step: Ints
    first_practice: np.ndarray
    second_practice: np.ndarray
    couple: Ints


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

    def to_students(self, per_step: Floats) -> Floats:
        return sum_by(self.student, per_step, self.students.stop - self.students.start)


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of all blocks, end to end. They come in runs that have one KC each."""

    student: Ints
    run_kc: Ints
    run_starts: Ints
    run_lengths: Ints


@dataclass(frozen=True, eq=False)
class Blocks:
    """All blocks of one data set. `couples` has shape (2, couples), the lower KC first."""

    blocks: list[Block]
    pairs: Pairs
    couples: Ints
    students: int
    kcs: int


def cut_blocks(design: Design, correct: Mask) -> Blocks:
    if (design.student[1:] < design.student[:-1]).any():
        order = stable_order(design.student)
        design, correct = design.take(order), correct[order]
    # Cut where a student starts, so that no pair spans two blocks.
    cuts = np.searchsorted(design.student, design.student[::_BLOCK_STEPS])
    blocks, couples, entry = [], [], 0
    for start, stop in pairwise(sorted({*cuts.tolist(), len(design)})):
        entries = int(design.kc_count[start:stop].sum())
        part = design.part(slice(start, stop), slice(entry, entry + entries))
        links, block_couples = _links(part)
        blocks.append(_block(part, correct[start:stop], links))
        couples.append(block_couples)
        entry += entries
    numbered = _number_couples(blocks, couples)
    return Blocks(blocks, _pairs(blocks), numbered, design.students, design.kcs)


def _pairs(blocks: list[Block]) -> Pairs:
    student = [b.to_entries(b.student)[b.pair_starts] + b.students.start for b in blocks]
    lengths = np.concatenate(
        [
            np.diff(b.pair_starts.searchsorted(b.kc_starts), append=len(b.pair_starts))
            for b in blocks
        ]
    )
    kcs = np.concatenate([block.kcs for block in blocks])
    return Pairs(np.concatenate(student), kcs, starts_of(lengths), lengths)


def _block(part: Design, correct: Mask, links: Links | None) -> Block:
    students = slice(int(part.student[0]), int(part.student[-1]) + 1)
    student = part.student.astype(np.intp) - students.start
    order = stable_order(part.kc)
    entry_step = order if part.single_kc else part.to_entries(np.arange(len(part)))[order]
    kc, entry_student = part.kc[order], student[entry_step]
    kc_starts, kc_entries = runs(kc)
    pair_starts, _ = runs(kc, entry_student)
    return Block(
        students=students,
        student=entry_student if part.single_kc else student,
        correct=correct[order] if part.single_kc else correct,
        practice=part.practice[order].astype(np.float64),
        entry_step=None if part.single_kc else entry_step,
        kcs=kc[kc_starts].astype(np.intp),
        kc_starts=kc_starts,
        kc_entries=kc_entries,
        pair_starts=pair_starts,
        links=links,
    )


def _links(part: Design) -> tuple[Links | None, Ints]:
    """A block's links, numbered by its own couples, and those couples."""
    if part.single_kc:
        return None, np.zeros((2, 0), np.int32)
    entry = np.arange(len(part.kc))
    later = part.to_entries(starts_of(part.kc_count) + part.kc_count) - entry - 1
    one, other = np.repeat(entry, later), ranges(entry + 1, later)
    swap = part.kc[one] > part.kc[other]
    first, second = np.where(swap, other, one), np.where(swap, one, other)
    kcs = np.stack([part.kc[first], part.kc[second]])
    couple = group_numbers(*kcs)
    step = part.to_entries(np.arange(len(part), dtype=np.int32))[first]
    links = Links(step, part.practice[first], part.practice[second], couple)
    return links, kcs[:, first_of_groups(couple)]


def _number_couples(blocks: list[Block], couples: list[Ints]) -> Ints:
    """Renumber each block's links by the couples of the whole data set, and return those."""
    joined = np.concatenate(couples, axis=1)
    numbers = group_numbers(*joined)
    start = 0
    for block, own in zip(blocks, couples, strict=True):
        if block.links:
            block.links.couple[:] = numbers[start:][block.links.couple]
        start += own.shape[1]
    return joined[:, first_of_groups(numbers)].astype(np.intp)
