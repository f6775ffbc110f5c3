"""Parts of a Hessian as one matrix over all weights, made for multiplying vectors by."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from skillfit.afm.blocks import Groupings
from skillfit.afm.layout import Layout, Parts
from skillfit.afm.partitions import filled
from skillfit.afm.terms import OVERALL
from skillfit.arrays import Floats, Ints, changes, runs, sum_by
from skillfit.threads import map_parts

# Up to this many weights, a dense product is done before SciPy has started a sparse one.
_MOST_DENSE_WEIGHTS = 200
_LANES = 7
# A crossing is taken as it stands if it has this many elements, in runs of this mean length.
_LARGE, _LONG_RUNS = 400_000, 8
_STRIP = 500_000

Product = Callable[[Floats], Floats]


def as_matrix(layout: Layout, parts: Parts, *, symmetric: bool = False) -> tuple[Any, Any]:
    """The matrix and its transpose. If `symmetric`, crossings stand on both sides."""
    large = {key: s for key, part in parts.items() if (s := _strips(layout, key, part.size))}
    rest = _copied(layout, {k: part for k, part in parts.items() if k not in large}, symmetric)
    if not large:
        return rest
    pairs = [(rest[0].dot, rest[1].dot)] if rest else []
    for key, strips in large.items():
        own = [strip.products(parts[key].ravel()) for strip in strips]
        pairs += own + [pair[::-1] for pair in own] * symmetric
    return _Sum([pair[0] for pair in pairs]), _Sum([pair[1] for pair in pairs])


@dataclass(frozen=True, eq=False)
class _Sum:
    terms: list[Product]

    def __matmul__(self, vector: Floats) -> Floats:
        return sum(map_parts(lambda product: product(vector), self.terms), np.zeros(len(vector)))


class _Strip:
    """The elements `at` of a flattened part, which run along rows or, if `flipped`, columns."""

    def __init__(self, at: slice, major: Ints, minor: Ints, size: int, flipped: bool) -> None:
        starts, _ = runs(major)
        self._at, self._flipped, self._owners = at, flipped, major[starts].astype(np.intp)
        edges = np.append(starts, len(major)).astype(np.int32)
        no_values = np.broadcast_to(0.0, len(minor))
        pattern = csr_array((no_values, minor, edges), (len(starts), size))
        self._patterns = pattern, pattern.T

    def products(self, part: Floats) -> tuple[Product, Product]:
        """With the matrix, and with its transpose."""
        matrix, transpose = filled(self._patterns, part[self._at])

        def by_major(vector: Floats) -> Floats:
            return sum_by(self._owners, matrix @ vector, len(vector))

        def by_minor(vector: Floats) -> Floats:
            return transpose @ vector[self._owners]

        return (by_minor, by_major) if self._flipped else (by_major, by_minor)


def _strips(layout: Layout, key: Groupings, elements: int) -> list[_Strip]:
    """None where a part is better copied."""
    if elements < _LARGE or len(key) == 1 or OVERALL in key:
        return []
    if (_Strip, key) not in layout.patterns:
        levels = layout.data.cells(*key).levels
        counts = [np.count_nonzero(changes(side)) for side in levels]
        flipped, strips = bool(counts[1] < counts[0]), []
        if levels.shape[1] >= _LONG_RUNS * min(counts):
            sides = np.broadcast_arrays(*layout.indices(key))[:: -1 if flipped else 1]
            major, minor = (side.ravel() for side in sides)
            for at in (slice(start, start + _STRIP) for start in range(0, elements, _STRIP)):
                strips.append(_Strip(at, major[at], minor[at], layout.size, flipped))
        layout.patterns[_Strip, key] = strips
    return layout.patterns[_Strip, key]


def _copied(layout: Layout, parts: Parts, symmetric: bool) -> Any:
    """One matrix of NumPy's or SciPy's, and its transpose. None for no parts."""
    if not parts:
        return None
    mirrored = [key for key in parts if symmetric and len(key) == 2]
    size, keys = layout.size, (*parts, *mirrored)
    if keys not in layout.patterns:
        places = [np.broadcast_arrays(*layout.indices(key)) for key in parts]
        places += [np.broadcast_arrays(*layout.indices(key))[::-1] for key in mirrored]
        layout.patterns[keys] = _pattern(size, *zip(*places, strict=True))
    values = [parts[key] for key in keys]
    if size <= _MOST_DENSE_WEIGHTS:
        matrix = sum_by(layout.patterns[keys], np.concatenate(values, axis=None), size**2)
        return matrix.reshape(size, size), matrix.reshape(size, size).T
    return filled(layout.patterns[keys], _interleaved(values))


def _pattern(size: int, rows: Any, columns: Any) -> Any:
    if size <= _MOST_DENSE_WEIGHTS:
        return size * np.concatenate(rows, axis=None) + np.concatenate(columns, axis=None)
    at = _interleaved(rows), _interleaved(columns)
    pattern = coo_array((np.broadcast_to(0.0, len(at[0])), at), (size, size))
    return pattern, pattern.T


def _interleaved(arrays: Any) -> np.ndarray:
    """End to end, with neighbours far apart. Adding to one sum twice in a row stalls the CPU."""
    mixed, start = np.empty(sum(each.size for each in arrays), arrays[0].dtype), 0
    for flat in map(np.ravel, arrays):
        own, cut = mixed[start : start + len(flat)], len(flat) // _LANES * _LANES
        own[:cut].reshape(-1, _LANES)[:], own[cut:] = flat[:cut].reshape(_LANES, -1).T, flat[cut:]
        start += len(flat)
    return mixed
