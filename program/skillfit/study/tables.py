"""What the tables of results share."""

from collections.abc import Mapping

import pandas as pd

from skillfit.afm.terms import Term
from skillfit.arrays import Floats

Z_95 = 1.959963984540054


def stack(tables: Mapping[str, pd.DataFrame], label: str) -> pd.DataFrame:
    """One below the other, with their names in a first column `label`."""
    # An empty table would turn the others' numbers into objects.
    filled = {name: table for name, table in tables.items() if len(table)} or tables
    return pd.concat(filled, names=[label]).reset_index(label).reset_index(drop=True)


def column_of(term: Term) -> str:
    """What tables call a term, whose grouping they show by other means."""
    plain = term.name.removeprefix("fixed_").removeprefix("student_")
    return "intercept" if plain == term.grouping else plain


def with_interval(name: str, value: Floats, error: Floats) -> dict[str, Floats]:
    """The columns that go with an estimate: its standard error and its 95% interval."""
    low, high = value - Z_95 * error, value + Z_95 * error
    return {f"{name}_se": error, f"{name}_low": low, f"{name}_high": high}
