"""Self-contained HTML pages. Templates extend base.html, and everything in them is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from skillfit.report.tables import is_numeric, show, shown_rows, title_of
from skillfit.version import VERSION

_MOST_ROWS = 2_000


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("skillfit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # A page is rendered once, so optimising its template costs more than it saves.
        optimized=False,
    )
    environment.filters |= {"show": show, "laid_out": _laid_out}
    environment.globals["version"] = VERSION
    return environment


def _laid_out(table: pd.DataFrame) -> dict[str, Any]:
    table = pd.DataFrame(table)
    return {
        "titles": [title_of(name) for name in table],
        "numeric": [is_numeric(column) for _, column in table.items()],
        "rows": shown_rows(table.head(_MOST_ROWS)),
        "hidden": max(len(table) - _MOST_ROWS, 0),
    }


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def write_page(path: Path, template: str, **context: Any) -> None:
    path.write_text(render(template, **context), encoding="utf-8")
