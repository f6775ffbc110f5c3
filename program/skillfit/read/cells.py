"""Columns of text as Categoricals.

Exports repeat few values many times, so meaning is worked out once for each distinct value.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Floats, Mask, compact, renumbering

# How DataShop, R, pandas, Excel and databases write a missing value.
BLANKS = frozenset({"", "."})
MISSING = BLANKS | {"NA", "<NA>", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None"}
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def to_text(values: Any) -> pa.Array:
    """Any column as text, blank for null and NaN. Floats keep the digits that tell them apart."""
    return pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")


def categorical(texts: Sequence[str] | pa.Array) -> pd.Categorical:
    encoded = to_text(texts).dictionary_encode()
    values = pd.Index(encoded.dictionary.to_pandas(), dtype=str)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), values)


def concatenate(parts: Sequence[pa.DictionaryArray]) -> pd.Categorical:
    """The parts end to end, without the spaces around their values."""
    values = pa.concat_arrays([to_text([]), *(to_text(part.dictionary) for part in parts)])
    merged = categorical(pc.utf8_trim_whitespace(values))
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
    text = pc.replace_substring(to_text(column.categories), ",", ".")
    text = pc.if_else(pc.match_substring_regex(text, _NUMBER), text, "nan")
    return text.cast(pa.float64()).to_numpy()[column.codes]


def in_sorted_order(column: pd.Categorical) -> pd.Categorical:
    """Only the values in use, sorted, so that codes do not depend on the order of the rows."""
    used = np.flatnonzero(renumbering(column.codes, len(column.categories)) >= 0)
    order = used[column.categories[used].argsort()]
    rank = np.zeros(len(column.categories), np.intp)
    rank[order] = np.arange(len(order))
    return pd.Categorical.from_codes(compact(rank)[column.codes], column.categories[order])
