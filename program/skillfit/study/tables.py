"""Joining the tables of several models or files."""

from collections.abc import Mapping

import pandas as pd


def stack(tables: Mapping[str, pd.DataFrame], label: str) -> pd.DataFrame:
    """One below the other, with their names in a first column `label`."""
    # An empty table would turn the others' numbers into objects.
    filled = {name: table for name, table in tables.items() if len(table)} or tables
    return pd.concat(filled, names=[label]).reset_index(label).reset_index(drop=True)
