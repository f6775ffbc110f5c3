"""The page of `skillfit compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.report.compare.results import FOLDS_CAUTION, findings_of, warnings_of
from skillfit.report.page import write_page
from skillfit.study.comparison import ComparedFiles


def write_report(
    path: Path,
    comparison: ComparedFiles,
    pictures: Mapping[str | None, str | None],
    record: Mapping[str, Any],
) -> None:
    files = [
        {
            "name": file.name,
            "findings": findings_of(file) + warnings_of(file),
            "tables": file.tables,
            "picture": pictures.get(file.name),
        }
        for file in comparison.files
    ]
    paper: pd.DataFrame | None = comparison.tables.get("paper_tests")
    context = {"paper": paper, "caution": FOLDS_CAUTION, "slip_rates": pictures.get(None)}
    write_page(path, "compare.html", files=files, record=record, **context)
