"""The page of `skillfit compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.report.compare.findings import findings_of, warnings_of
from skillfit.report.compare.gaps import axis_limit, ranking_with_gaps
from skillfit.report.compare.results import FOLDS_CAUTION
from skillfit.report.links import links_to
from skillfit.report.page import write_page
from skillfit.study.comparison import ComparedFiles, FileComparison

_LEADERS = 15
_TITLES = {
    "item_rmse": "RMSE on item folds",
    "student_rmse": "RMSE on student folds",
    "unstratified_rmse": "RMSE on random folds",
    "stratified_rmse": "RMSE on stratified folds",
    "matters": "Slipping matters",
}


def write_report(path: Path, comparison: ComparedFiles, record: Mapping[str, Any]) -> None:
    files = [_file(file, f"{at}." * (at > 1)) for at, file in enumerate(comparison.files, 1)]
    context = {"tables": comparison.tables, "caution": FOLDS_CAUTION, "titles": _TITLES}
    write_page(path, "compare.html", files=files, record=record, **context)


def _file(file: FileComparison, scope: str) -> dict[str, Any]:
    """`scope` keeps the links to this file's KC models apart from another file's."""
    ranking, kind = ranking_with_gaps(file), f"{scope}kc_model"
    rankings = {
        model: _ranking(rows, file.ranking.criterion)
        for model, rows in ranking.groupby("model", sort=False)
    }
    leaders = next(iter(rankings.values())).head(_LEADERS)
    unranked = links_to(kind, file.tables["coverage"]["kc_model"])
    return {
        "name": file.name,
        "scope": scope,
        "findings": findings_of(file),
        "warnings": warnings_of(file),
        "links": unranked | links_to(kind, ranking["kc_model"]),
        "best": ranking.iloc[0],
        "folds": file.ranking.criterion.removesuffix("_rmse"),
        "leaders": leaders,
        "limit": axis_limit(leaders) if "low" in leaders else None,
        "rankings": rankings,
        "tables": file.tables,
    }


def _ranking(rows: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """One model's KC models, ranked among themselves, with what decides in front."""
    rows = rows.assign(rank=rows["rank"].rank(method="min").astype(int))
    first = rows.filter(["rank", "kc_model", "kcs", criterion, "rmse_difference", "low", "high"])
    return first.join(rows.drop(columns=[*first, "model", "observations", "ranked_by"]))
