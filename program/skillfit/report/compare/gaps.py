"""How far each candidate is behind the best, as the page and the figure show it."""

import pandas as pd

from skillfit.study.comparison import FileComparison


def ranking_with_gaps(file: FileComparison) -> pd.DataFrame:
    """With `rmse_difference`, `low` and `high` on the folds that decide, if any were run."""
    ranking, differences = file.ranking.table, file.differences_to_best
    deciding = differences[differences["cv_type"] == file.ranking.cv_type]
    if deciding.empty:
        return ranking
    gaps = deciding[["kc_model", "model", "rmse_difference", "low", "high"]]
    return ranking.merge(gaps, "left", ["kc_model", "model"]).fillna({"rmse_difference": 0.0})


def axis_limit(gaps: pd.DataFrame) -> float:
    """Where the axis ends, so that a few very poor candidates do not flatten the others."""
    ends = gaps["high"].fillna(gaps["rmse_difference"])
    return float(min(ends.max(), 3 * ends.quantile(0.6)) or ends.max())
