"""Self-contained HTML pages. Templates extend base.html, and everything in them is escaped."""

import math
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from skillfit.report.links import anchor, linked, links_to
from skillfit.report.page_data import MOST_EMBEDDED_ROWS, lay_out, packed
from skillfit.report.tables import title_of
from skillfit.settings import MODEL_STEMS, Thresholds
from skillfit.study.curves import rate_column
from skillfit.version import VERSION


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
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    helpers = (anchor, assets, curve_data, lay_out, linked, links_to, title_of)
    environment.globals |= {helper.__name__: helper for helper in helpers}
    environment.globals |= {"version": VERSION, "default_min_students": Thresholds.min_students}
    environment.globals["most_rows"] = MOST_EMBEDDED_ROWS
    environment.tests["finite"] = math.isfinite
    return environment


def assets(*names: str) -> Markup:
    """Our own scripts or styles, to stand in the page."""
    folder = resources.files("skillfit.report") / "assets"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def curve_data(points: pd.DataFrame, min_students: int) -> dict[str, Any]:
    """What curves.js draws. `points` have the columns of learning_curves.csv."""
    models = [
        {"name": m, "column": rate_column(m)} for m in MODEL_STEMS if rate_column(m) in points
    ]
    return {"points": packed(points.round(3)), "models": models, "minStudents": min_students}


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def write_page(path: Path, template: str, **context: Any) -> None:
    path.write_text(render(template, **context), encoding="utf-8")
