"""How the library's results look in a terminal, a notebook and a paper."""

import pandas as pd

from skillfit.report.page import render
from skillfit.report.tables import format_table

_ROWS_SHOWN = 30


class Displayed:
    """A result that displays as a title, some sentences and tables, the last being its main one."""

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, lines, tables = self._parts()
        return "\n".join([title, *lines, *map(_first_rows, tables)])

    def _repr_html_(self) -> str:
        title, lines, tables = self._parts()
        return render("notebook.html", title=title, lines=lines, tables=tables)

    def to_markdown(self) -> str:
        """The main table in Markdown."""
        return format_table(self._parts()[2][-1], "markdown")

    def to_latex(self) -> str:
        """The main table as a tabular, which needs the booktabs package."""
        return format_table(self._parts()[2][-1], "latex")


def _first_rows(table: pd.DataFrame) -> str:
    hidden = len(table) - _ROWS_SHOWN
    return format_table(table.head(_ROWS_SHOWN)) + f"\n... and {hidden:,} more rows" * (hidden > 0)
