"""Index arithmetic on flat arrays that hold groups end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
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
    """Non-negative integers in the smallest type. NumPy sorts 8 and 16 bits in linear time."""
    top = int(values.max(initial=0))
    kind = next(k for k in (np.int8, np.int16, np.int32, np.int64) if top <= np.iinfo(k).max)
    return values.astype(kind, copy=False)


def stable_order(*keys: Ints) -> Ints:
    """The order that sorts by the first key, then the second, and keeps ties as they are."""
    return np.lexsort([compact(key) for key in reversed(keys)])


def group_numbers(*keys: Ints) -> Ints:
    """Number the distinct combinations of the keys from 0, in sorted order."""
    order = stable_order(*keys)
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(changes(*(key[order] for key in keys)), dtype=np.int32) - 1
    return numbers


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
