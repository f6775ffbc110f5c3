"""A column of text, held as its distinct values and a code a row.

Exports repeat few values many times, so meaning is worked out once for each distinct value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Floats, Ints, Mask, compact
from skillfit.read.arrow import from_numpy, from_strings, scalar, to_numpy

# How DataShop, R, pandas, Excel and databases write a missing value.
BLANKS = frozenset({"", "."})
MISSING = BLANKS | {"NA", "<NA>", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None"}


@dataclass(frozen=True, eq=False)
class Coded:
    """Row i holds `values[codes[i]]`. The values are distinct."""

    codes: Ints
    values: pa.Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Coded":
        return cls.of_arrow(from_strings(texts))

    @classmethod
    def of_arrow(cls, texts: pa.Array) -> "Coded":
        encoded = texts.dictionary_encode()
        return cls(compact(to_numpy(encoded.indices)), encoded.dictionary)

    @classmethod
    def join(cls, parts: Sequence["Coded"]) -> "Coded":
        """The parts end to end, without the spaces around their values."""
        if not parts:
            return cls.of([])
        values = pa.concat_arrays([part.values for part in parts])
        merged = cls.of_arrow(pc.utf8_trim_whitespace(values))
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [merged.codes[at:][part.codes] for at, part in zip(offsets, parts, strict=False)]
        return cls(np.concatenate(codes), merged.values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Coded":
        return Coded(self.codes[rows], self.values)

    @cached_property
    def labels(self) -> list[str]:
        return self.values.to_pylist()

    def text(self, row: int) -> str:
        return self.values[int(self.codes[row])].as_py()

    def to_arrow(self) -> pa.Array:
        return self.values.take(from_numpy(self.codes))

    def to_dictionary(self) -> pa.Array:
        """For Arrow, without spelling out each row."""
        return pa.DictionaryArray.from_arrays(from_numpy(self.codes), self.values)

    def map(self, meaning: Callable[[str], Any], dtype: Any) -> np.ndarray:
        """`meaning` of each row's value."""
        return np.array([meaning(label) for label in self.labels], dtype)[self.codes]

    def relabel(self, rename: Callable[[str], str]) -> "Coded":
        renamed = Coded.of([rename(label) for label in self.labels])
        return renamed[self.codes]

    def among(self, texts: frozenset[str]) -> Mask:
        found = pc.is_in(self.values, from_strings(list(texts))).cast(pa.int8())
        return to_numpy(found).astype(bool)[self.codes]

    def numbers(self) -> Floats:
        """Each row's number, or NaN. A decimal comma counts as a point."""
        text = pc.replace_substring(self.values, ",", ".")
        is_number = pc.match_substring_regex(
            text, r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
        )
        return to_numpy(pc.if_else(is_number, text, scalar("nan")).cast(pa.float64()))[self.codes]

    def sorted(self) -> "Coded":
        """Only the values in use, in sorted order, so that codes do not depend on row order."""
        used = np.zeros(len(self.values), bool)
        used[self.codes] = True
        order = to_numpy(pc.sort_indices(self.values)).astype(np.intp)
        order = order[used[order]]
        rank = np.zeros(len(used), np.intp)
        rank[order] = np.arange(len(order))
        return Coded(compact(rank)[self.codes], self.values.take(from_numpy(order)))
