"""Columns of text as Categoricals.

Exports repeat few values many times, so meaning is worked out once for each distinct value.
"""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Floats, Ints, Mask, compact, renumbering

# How DataShop, R, pandas, Excel and databases write a missing value.
BLANKS = frozenset({"", "."})
MISSING = BLANKS | {"NA", "<NA>", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None"}
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?0*[0-9]{1,2})?$"
_GROUP_MARKS = ",. '\u00a0\u202f\u2019"


def to_text(values: Any) -> pa.Array:
    """Any column as text, blank for null and NaN. Floats keep the digits that tell them apart."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(values, from_pandas=True)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    try:
        return values.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and raw bytes.
        return pa.array(
            ["" if cell is None else str(cell) for cell in values.to_pylist()], "string"
        )


def join_lists(parts: pa.Array, count: Ints, separator: str) -> pa.Array:
    """`count[i]` of the parts for row i, as one text."""
    offsets = np.concatenate([[0], np.cumsum(count)]).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, parts), separator)


def categorical(texts: Sequence[str] | pa.Array) -> pd.Categorical:
    found = encoded(to_text(texts))
    values = pd.Index(found.dictionary.to_pandas(), dtype=str)
    return pd.Categorical.from_codes(found.indices.to_numpy(), values)


def encoded(cells: pa.Array) -> pa.DictionaryArray:
    """A batch of text in little memory, for `concatenate`."""
    found = cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(compact(found.indices.to_numpy()), found.dictionary)


def concatenate(parts: Sequence[pa.DictionaryArray]) -> pd.Categorical:
    """The parts end to end, without the spaces around their values, and with accents composed."""
    values = pa.concat_arrays([to_text([]), *(to_text(part.dictionary) for part in parts)])
    merged = categorical(pc.utf8_trim_whitespace(values))
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        merged = relabel(merged, lambda text: unicodedata.normalize("NFC", text))
    offsets = np.cumsum([0, *(len(part.dictionary) for part in parts)])
    codes = [merged.codes[at:][part.indices] for at, part in zip(offsets, parts, strict=False)]
    return pd.Categorical.from_codes(np.concatenate([merged.codes[:0], *codes]), dtype=merged.dtype)


def apply(column: pd.Categorical, meaning: Callable[[str], Any], dtype: Any) -> np.ndarray:
    return np.array([meaning(text) for text in column.categories.tolist()], dtype)[column.codes]


def relabel(column: pd.Categorical, rename: Callable[[str], str]) -> pd.Categorical:
    return categorical([rename(text) for text in column.categories.tolist()])[column.codes]


def among(column: pd.Categorical, texts: Collection[str]) -> Mask:
    return column.categories.isin(texts)[column.codes]


def numbers(column: pd.Categorical) -> Floats:
    """Each row's number, or NaN. A decimal comma counts as a point."""
    return _as_numbers(to_text(column.categories))[column.codes]


def _as_numbers(text: pa.Array) -> Floats:
    text = pc.replace_substring(text, ",", ".")
    text = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None)
    return np.asarray(text.cast(pa.float64()), float)


def counting_numbers(text: pa.Array) -> Floats:
    """Numbers whose thousands may be grouped, as in 1,000.

    A mark groups them if all cells that have it do. A point must also be absent from some cell,
    since 1.000 and 2.000 are more likely 1 and 2.
    """
    digits = pc.utf8_is_decimal(text)
    if pc.all(digits).as_py() and pc.all(pc.string_is_ascii(text)).as_py():
        return np.asarray(text.cast(pa.float64()), float)
    for mark in _GROUP_MARKS:
        marked = pc.match_substring(text, mark)
        if pc.any(marked).as_py() and (mark != "." or pc.any(digits).as_py()):
            groups = rf"^[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^{mark}\d]\d+)?$"
            if pc.all(pc.match_substring_regex(text.filter(marked), groups)).as_py():
                return _as_numbers(pc.replace_substring(text, mark, ""))
    return _as_numbers(text)


def in_sorted_order(column: pd.Categorical) -> pd.Categorical:
    """Only the values in use, sorted, so that codes do not depend on the order of the rows."""
    used = np.flatnonzero(renumbering(column.codes, len(column.categories)) >= 0)
    order = used[column.categories[used].argsort()]
    rank = np.zeros(len(column.categories), np.intp)
    rank[order] = np.arange(len(order))
    return pd.Categorical.from_codes(compact(rank)[column.codes], column.categories[order])
