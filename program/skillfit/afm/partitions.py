"""Summing values by their cells, and spreading the cells' values back over them."""

from functools import cache, cached_property

import numpy as np
from scipy.sparse import csc_array, sparray

from skillfit.arrays import Floats, Ints, repeated, runs

# reduceat pays for each run and a sparse product for each value. They cost alike at this length.
_SHORTEST_RUNS = 32
# From this many values a cell, fetching a cell's values beats adding each value to its cell.
_FULL_CELLS = 6


class Partition:
    """Each value has a cell to itself."""

    def sum(self, values: Floats) -> Floats:
        return values

    def spread(self, per_cell: Floats) -> Floats:
        return per_cell


class Runs(Partition):
    """Each cell's values stand together."""

    def __init__(self, starts: Ints, lengths: Ints) -> None:
        self._starts, self._lengths = starts, lengths

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts)

    def spread(self, per_cell: Floats) -> Floats:
        return per_cell.repeat(self._lengths)


class Scattered(Partition):
    """Each value is in its `cell`. Unlike bincount, a sparse product lets other threads run."""

    def __init__(self, cell: Ints, cells: int) -> None:
        ones, starts = _ones_and_starts(len(cell).bit_length())
        arrays = ones[: len(cell)], cell.astype(np.int32, copy=False), starts[: len(cell) + 1]
        self._matrix = csc_array(arrays, shape=(cells, len(cell)))
        if len(cell) >= _FULL_CELLS * cells:
            self._matrix = self._matrix.tocsr()
            self._matrix.data = arrays[0]

    @cached_property
    def _transpose(self) -> sparray:
        return self._matrix.T

    def sum(self, values: Floats) -> Floats:
        return self._matrix @ values

    def spread(self, per_cell: Floats) -> Floats:
        return self._transpose @ per_cell


@cache
def _ones_and_starts(bits: int) -> tuple[Floats, Ints]:
    """All matrices of about one size share these, and so they stay in the processor's cache."""
    return np.ones(1 << bits), np.arange(1 << bits, dtype=np.int32)


def partition_sorted(*keys: Ints) -> tuple[Partition, Ints]:
    """A cell for each run of equal keys, and the cells' keys (a row each)."""
    starts, lengths = runs(*keys)
    levels = np.array([key[starts] for key in keys])
    if len(keys[0]) >= _SHORTEST_RUNS * len(starts):
        return Runs(starts, lengths), levels
    return Scattered(repeated(lengths), len(starts)), levels
