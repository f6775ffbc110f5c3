"""Summing values by their cells, and spreading the cells' values back over them."""

from copy import copy
from functools import cache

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
        ones, starts = _ones(len(cell), np.dtype(float)), _starts(len(cell).bit_length())
        arrays = ones, cell.astype(np.int32, copy=False), starts[: len(cell) + 1]
        self._pattern = csc_array(arrays, shape=(cells, len(cell)))
        if len(cell) >= _FULL_CELLS * cells:
            self._pattern = self._pattern.tocsr()
            self._pattern.data = ones
        self._matrices: dict[np.dtype, tuple[sparray, sparray]] = {}

    def _in_precision(self, kind: np.dtype) -> tuple[sparray, sparray]:
        """The matrix and its transpose."""
        if kind not in self._matrices:
            patterns = self._pattern, self._pattern.T
            self._matrices[kind] = filled(patterns, _ones(self._pattern.nnz, kind))
        return self._matrices[kind]

    def sum(self, values: Floats) -> Floats:
        return self._in_precision(values.dtype)[0] @ values

    def spread(self, per_cell: Floats) -> Floats:
        return self._in_precision(per_cell.dtype)[1] @ per_cell


def filled(patterns: tuple[sparray, sparray], values: Floats) -> tuple[sparray, sparray]:
    """A sparse matrix and its transpose. SciPy's constructors would check and copy the arrays."""
    matrix, transpose = map(copy, patterns)
    matrix.data = transpose.data = values
    return matrix, transpose


def _ones(size: int, kind: np.dtype) -> Floats:
    return _shared_ones(size.bit_length(), kind)[:size]


# All matrices of about one size share these two, and so they stay in the processor's cache.
@cache
def _shared_ones(bits: int, kind: np.dtype) -> Floats:
    return np.ones(1 << bits, kind)


@cache
def _starts(bits: int) -> Ints:
    return np.arange(1 << bits, dtype=np.int32)


def partition_sorted(*keys: Ints) -> tuple[Partition, Ints]:
    """A cell for each run of equal keys, and the cells' keys (a row each)."""
    starts, lengths = runs(*keys)
    levels = np.array([key[starts] for key in keys])
    if len(keys[0]) >= _SHORTEST_RUNS * len(starts):
        return Runs(starts, lengths), levels
    return Scattered(repeated(lengths), len(starts)), levels
