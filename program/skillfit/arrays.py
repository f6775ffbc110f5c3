"""Index arithmetic on flat arrays that hold groups end to end."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def starts_of(counts: Ints) -> Ints:
    """Where each group starts: [2, 3, 1] gives [0, 2, 5]."""
    starts = np.zeros(len(counts), np.intp)
    np.cumsum(counts[:-1], out=starts[1:], dtype=np.intp)
    return starts


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Consecutive indices from each start, end to end: [7, 3], [2, 1] give [7, 8, 3]."""
    indices = np.repeat(starts - starts_of(counts), counts)
    indices += np.arange(len(indices))
    return indices


def repeated(counts: Ints) -> Ints:
    """The group of each member: [2, 0, 1] gives [0, 0, 2]. np.repeat is slow on uneven counts."""
    ends = np.cumsum(counts, dtype=np.intp)
    groups = np.zeros(ends[-1] + 1 if len(ends) else 1, np.int32)
    np.add.at(groups, ends, np.int32(1))
    return np.cumsum(groups[:-1], out=groups[:-1])


def sum_by(groups: Ints, values: np.ndarray, size: int = 0) -> Floats:
    """The sum of the values in each of groups 0, 1, 2, ..., of which there are at least `size`."""
    return cast(Floats, np.bincount(groups, values, size))


def changes(*keys: np.ndarray) -> Mask:
    """True at the first element and wherever any key differs from the element before."""
    changed = np.zeros(len(keys[0]), bool)
    changed[:1] = True
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed


def runs(*keys: np.ndarray) -> tuple[Ints, Ints]:
    """The start and the length of each run of equal keys."""
    edges = np.flatnonzero(np.append(changes(*keys), True))
    return edges[:-1], edges[1:] - edges[:-1]


def compact(values: Ints) -> Ints:
    """Integers from -1 upwards, in the smallest type that holds them."""
    top = int(values.max(initial=0))
    kind = next(k for k in (np.int8, np.int16, np.int32, np.int64) if top <= np.iinfo(k).max)
    return values.astype(kind, copy=False)


def renumbering(numbers: Ints, size: int) -> Ints:
    """For each of 0 to size - 1, its place among those that occur in `numbers`, or else -1."""
    occurs = np.zeros(size, bool)
    occurs[numbers] = True
    return compact(np.where(occurs, np.cumsum(occurs) - 1, -1))


def stable_order(*keys: Ints) -> Ints:
    """The order that sorts by the first key, then the second, and keeps ties as they are.

    Keys are packed into one integer above the position, as many at a time as fit, because NumPy
    sorts plain integers several times faster than it finds an order. They must not be negative.
    """
    size = len(keys[0])
    pending = [(key, int(key.max(initial=0)).bit_length()) for key in keys]
    position_bits, order = size.bit_length(), None
    while pending or order is None:
        packed, used = np.arange(size), position_bits
        while pending and (used == position_bits or used + pending[-1][1] < 64):
            key, bits = pending.pop()
            packed |= np.left_shift(key if order is None else key[order], used, dtype=np.int64)
            used += bits
        packed.sort()
        packed &= (1 << position_bits) - 1
        order = packed if order is None else order[packed]
    return order


def group_numbers(*keys: Ints) -> Ints:
    """Number the distinct combinations of the keys from 0, in sorted order."""
    order = stable_order(*keys)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(changes(*(key[order] for key in keys)), dtype=np.int32) - 1
    return numbers


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Each element's number among the distinct pairs, and those pairs in order, as two rows."""
    sizes = int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1
    if sizes[0] * sizes[1] > 4 * len(first):
        numbers = group_numbers(first, second)
        return numbers, np.array([first, second])[:, first_of_groups(numbers)]
    # A table of all possible pairs is quicker than sorting.
    cells = first.astype(np.intp) * sizes[1] + second
    table = renumbering(cells, sizes[0] * sizes[1])
    return table[cells], compact(np.array(np.divmod(np.flatnonzero(table >= 0), sizes[1])))


def first_of_groups(numbers: Ints) -> Ints:
    """The index of the first member of groups 0, 1, 2, ... (len(numbers) for an empty group)."""
    first = np.full(int(numbers.max(initial=-1)) + 1, len(numbers))
    np.minimum.at(first, numbers, np.arange(len(numbers)))
    return first


def count_earlier(*keys: Ints) -> Ints:
    """For each element, how many earlier elements have the same keys."""
    order = stable_order(*keys)
    starts, counts = runs(*(key[order] for key in keys))
    earlier = np.empty(len(order), np.int32)
    earlier[order] = ranges(np.zeros_like(starts), counts)
    return earlier
