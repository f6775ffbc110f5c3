"""Parts of a Hessian as one matrix over all weights, made for multiplying vectors by."""

from copy import copy
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from skillfit.afm.layout import Layout, Parts
from skillfit.arrays import sum_by

# Up to this many weights, a dense product is done before SciPy has started a sparse one.
_MOST_DENSE_WEIGHTS = 200
_LANES = 7


def as_matrix(layout: Layout, parts: Parts, *, symmetric: bool = False) -> tuple[Any, Any]:
    """The matrix and its transpose. If `symmetric`, crossings stand on both sides."""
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
    sparse, transpose = map(copy, layout.patterns[keys])
    sparse.data = transpose.data = _interleaved(values)
    return sparse, transpose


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
