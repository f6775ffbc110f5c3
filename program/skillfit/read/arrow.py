"""Moving arrays between NumPy and Arrow.

pyarrow's own converters import pandas, which takes longer than a whole job on a small export.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from skillfit.arrays import Mask


def to_numpy(array: pa.Array) -> np.ndarray:
    """A read-only view of numbers without nulls."""
    return np.from_dlpack(array)


def from_numpy(values: np.ndarray, valid: Mask | None = None) -> pa.Array:
    """Numbers, null where not `valid`."""
    nulls = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [nulls, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def scalar(text: str) -> pa.Scalar:
    return from_strings([text])[0]


def to_text(array: pa.Array) -> pa.Array:
    """Any values as text, with nulls blank. Floats keep the digits that tell them apart."""
    text = array.cast(pa.string())
    return text.fill_null(scalar("")) if text.null_count else text


def numbers_as_text(values: np.ndarray) -> pa.Array:
    """NaN becomes a blank."""
    return to_text(from_numpy(values, ~np.isnan(values) if values.dtype.kind == "f" else None))
