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
from skillfit.settings import MIXED_MODELS
from skillfit.study.comparison import ComparedFiles, FileComparison
from skillfit.study.sample import BASELINE

_LEADERS = 15
_TITLES = {
    "item_rmse": "RMSE on item folds",
    "student_rmse": "RMSE on student folds",
    "unstratified_rmse": "RMSE on random folds",
    "stratified_rmse": "RMSE on stratified folds",
    "rank_in_model": "Rank",
    "versus_best": "Against the best",
    "matters": "Evidence of slipping",
}


def write_report(path: Path, comparison: ComparedFiles, record: Mapping[str, Any]) -> None:
    files = [_file(file, f"{at}." * (at > 1)) for at, file in enumerate(comparison.files, 1)]
    context = {"tables": comparison.tables, "caution": FOLDS_CAUTION, "titles": _TITLES}
    write_page(path, "compare.html", files=files, record=record, **context)


def _file(file: FileComparison, scope: str) -> dict[str, Any]:
    """`scope` keeps the links to this file's KC models apart from another file's."""
    ranking, kind = ranking_with_gaps(file), f"{scope}kc_model"
    rankings = {model: _ranking_under(model, ranking) for model in file.ranking.leaders}
    leaders = next(iter(rankings.values())).head(_LEADERS)
    return {
        "name": file.name,
        "scope": scope,
        "findings": findings_of(file),
        "reading": file.steps.describe_reading(file.ranking.best_kc_model),
        "warnings": warnings_of(file),
        "links": links_to(kind, [*file.tables["coverage"]["kc_model"], BASELINE]),
        "best": ranking.iloc[0],
        "folds": file.ranking.cv_type,
        "leaders": leaders,
        "limit": axis_limit(leaders) if "low" in leaders else None,
        "rankings": rankings,
        "tables": file.tables,
    }


def _ranking_under(model: str, ranking: pd.DataFrame) -> pd.DataFrame:
    """One model's KC models and the baseline, with what decides in front."""
    rows = ranking[(ranking["model"] == model) | (ranking["kc_model"] == BASELINE)]
    # The baseline is an AFM: it has its rank there, and its likelihood is no marginal one.
    foreign = ["rank_in_model", *(["aic", "bic"] if model in MIXED_MODELS else [])]
    rows = rows.assign(**rows[foreign].where(rows["model"] == model, axis=0))
    front = ["rank_in_model", "kc_model", "kcs", rows["ranked_by"].iloc[0], "rmse_difference"]
    shown = [*front, "low", "high", "versus_best", *rows.filter(like="_rmse"), "aic", "bic"]
    return rows.filter(list(dict.fromkeys(shown + ["same_as"] * bool(rows["same_as"].any()))))
