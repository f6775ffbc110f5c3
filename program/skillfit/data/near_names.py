"""Names that may be one, spelt in two ways. They stay apart, since some logs mean them to."""

import pandas as pd

from skillfit.read.header import listing

_SHOWN = 6


def describe_near_names(students: pd.Index, kcs: pd.Index) -> list[str]:
    """Students are only counted, since these lines may be logged."""
    differ = "differ only in letter case, width or a final period, and were kept apart"
    lines = []
    if near := _near_names(students):
        lines.append(f"{len(near):,} students' ids {differ}.")
    if near := _near_names(kcs):
        lines.append(f"These KCs' names {differ}: {listing(near, _SHOWN)}.")
    return lines


def _near_names(names: pd.Index) -> list[str]:
    plain = names.str.normalize("NFKC").str.lower().str.removesuffix(".")
    near = plain.duplicated(keep=False)
    return [name for _, name in sorted(zip(plain[near], names[near], strict=True))]
