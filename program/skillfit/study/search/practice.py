"""The steps that a search works on, and those of one KC."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skillfit.arrays import Floats, Ints, Mask, count_earlier, runs, stable_order, starts_of


@dataclass(frozen=True, eq=False)
class Log:
    """Steps that have a KC, student by student, in the order in which they were done.

    `outcome` is 1 for correct and -1 for wrong. At 0 a step counts as practice but is not fitted.
    A *link* is one KC of one item, and a *tag* is one KC of one step. `step` and `link` have a
    value a tag, and `step` never falls.
    """

    student: Ints
    item: Ints
    outcome: Ints
    step: Ints
    link: Ints
    items: int

    @cached_property
    def meeting(self) -> Ints:
        """0 where a student first meets an item, 1 the second time, and 2 after that."""
        return np.minimum(count_earlier(self.student, self.item), 2)


@dataclass(frozen=True, eq=False)
class Groups:
    """Runs of a KC's tags, with `sizes` tags each. `item` is a run's place among the KC's items."""

    sizes: Ints
    item: Ints

    @cached_property
    def _starts(self) -> Ints:
        return starts_of(self.sizes)

    def sum(self, per_tag: Floats) -> Floats:
        return np.add.reduceat(per_tag, self._starts, axis=-1)

    def to_tags(self, per_group: np.ndarray) -> np.ndarray:
        return per_group.repeat(self.sizes, axis=-1)

    def of_items(self, items: Mask) -> "Groups":
        kept = items[self.item]
        return Groups(self.sizes[kept], np.cumsum(items)[self.item[kept]] - 1)


@dataclass(frozen=True, eq=False)
class Practice:
    """One KC's tags, item by item, and within an item by the log's `meeting`.

    `offset` is the rest of each step's logit: the student, and any other KCs. `place` is a
    tag's place among the KC's tags in the log, and `first` that of its student's first one.
    """

    tags: Ints
    items: Ints
    by_item: Groups
    by_meeting: Groups
    outcome: Floats
    offset: Floats
    place: Ints
    first: Ints

    @classmethod
    def of(cls, log: Log, tags: Ints, offset: Floats) -> "Practice":
        """`tags` are sorted, and `offset` has a value for each."""
        step = log.step[tags]
        item, meeting = log.item[step], log.meeting[step]
        place = stable_order(item, meeting)
        (starts, sizes), (opens, lengths) = runs(item[place]), runs(item[place], meeting[place])
        return cls(
            tags[place],
            item[place[starts]],
            Groups(sizes, np.arange(len(sizes))),
            Groups(lengths, np.searchsorted(starts, opens, "right") - 1),
            log.outcome[step[place]].astype(float),
            offset[place],
            place,
            np.repeat(*runs(log.student[step]))[place],
        )

    def __len__(self) -> int:
        return len(self.tags)

    @cached_property
    def count(self) -> Floats:
        """Opportunity - 1."""
        return (self.place - self.first).astype(float)

    @cached_property
    def order(self) -> Ints:
        """What puts the tags back into the log's order."""
        order = np.empty_like(self.place)
        order[self.place] = np.arange(len(self))
        return order

    @cached_property
    def observations(self) -> Floats:
        """The number of fitted steps of each item."""
        return self.by_item.sum(np.abs(self.outcome))

    def counts_after(self, splits: Mask) -> Floats:
        """(splits, tags): the counts if each row of `splits` parted its items from the rest."""
        inside = self.by_item.to_tags(splits)
        earlier = np.zeros((len(splits), len(self) + 1), np.int32)
        np.cumsum(inside.take(self.order, axis=1), axis=1, out=earlier[:, 1:])
        among = earlier.take(self.place, axis=1) - earlier.take(self.first, axis=1)
        return np.where(inside, among, self.count - among)

    def students_of(self, splits: Mask) -> Ints:
        """For each split, the students with a fitted step on its side that has fewer."""
        inside = self.by_item.to_tags(splits).take(self.order, axis=1)
        fitted, starts = self.outcome[self.order] != 0, np.flatnonzero(self.count[self.order] == 0)
        one, other = (
            np.logical_or.reduceat(side & fitted, starts, axis=1).sum(axis=1)
            for side in (inside, ~inside)
        )
        return np.asarray(np.minimum(one, other))

    def part(self, items: Mask) -> "Practice":
        """These items as a KC of their own."""
        kept = self.by_item.to_tags(items)
        earlier = np.append(0, np.cumsum(kept[self.order]))
        return Practice(
            self.tags[kept],
            self.items[items],
            self.by_item.of_items(items),
            self.by_meeting.of_items(items),
            self.outcome[kept],
            self.offset[kept],
            earlier[self.place[kept]],
            earlier[self.first[kept]],
        )
