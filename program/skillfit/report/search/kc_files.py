"""The result as a table for `--kc-table` and spreadsheets, and as DataShop's import file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from skillfit.read.header import KC, qualified
from skillfit.report.tables import without_formulas


def write_kc_table(path: Path, table: pd.DataFrame) -> None:
    cells = {title: without_formulas(pd.Index(column)) for title, column in table.items()}
    pd.DataFrame(cells).to_csv(path, sep="\t", index=False, lineterminator="\n", encoding="utf-8")


def write_datashop_import(
    path: Path, step_ids: pd.DataFrame, model: str, kcs: Sequence[Sequence[str]]
) -> None:
    """`kcs` has each item's. DataShop reads no quoting, and one KC from each repeated column."""
    found = step_ids[["step_id", "item"]].itertuples(index=False)
    rows = [[step_id, *(" ".join(kc.split()) for kc in kcs[item])] for step_id, item in found]
    width = max([2, *map(len, rows)])
    rows.insert(0, ["Step ID", *[qualified(KC, model)] * (width - 1)])
    lines = ("\t".join(row + [""] * (width - len(row))) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8", newline="")
