"""The files and the terminal summary of `skillfit compare`."""

from pathlib import Path

import pandas as pd

from skillfit.report.compare.findings import findings_of
from skillfit.report.tables import format_table, write_table
from skillfit.settings import MIXED_MODELS, Presentation
from skillfit.study.comparison import ComparedFiles
from skillfit.study.ranking import Ranking
from skillfit.study.sample import BASELINE

FOLDS_CAUTION = (
    "Folds share training data and are not independent, and neither are the estimates of one fit, "
    "so these p-values are too small. Holm's adjustment allows for the number of tests only."
)
_RANKS_ON_TERMINAL = 10


def _top(ranking: Ranking, model: str) -> pd.DataFrame:
    """One model's leading KC models, and the baseline."""
    table = ranking.table.assign(rank=ranking.table["rank_in_model"].astype("Int64"))
    baseline, own = table["kc_model"] == BASELINE, table["model"] == model
    table.loc[~own, "rank"] = pd.NA
    if model in MIXED_MODELS:
        table.loc[~own, "bic"] = float("nan")
    shown = table[baseline | (own & (own.cumsum() <= _RANKS_ON_TERMINAL))]
    return shown.filter(regex="^(rank|kc_model|kcs|bic|.*_rmse)$")


def summarise(comparison: ComparedFiles) -> str:
    lines = []
    for file in comparison.files:
        lines += [file.name, *file.steps.describe_reading(file.ranking.best_kc_model), ""]
        for model in file.ranking.leaders:
            lines += [f"Under {model}:", format_table(_top(file.ranking, model)), ""]
        lines += [*(f"- {line}" for line in findings_of(file)), ""]
    if comparison.options.paper:
        lines += [format_table(comparison.tables["paper_tests"]), FOLDS_CAUTION, ""]
    return "\n".join(lines).rstrip()


def write_tables(folder: Path, comparison: ComparedFiles, presentation: Presentation) -> None:
    for name, table in comparison.tables.items():
        if name != "set_aside" or any(file.aside for file in comparison.files):
            also = () if name == "cv_folds" else presentation.table_formats
            write_table(folder / f"{name}.csv", table, also)


def draw_figures(folder: Path, comparison: ComparedFiles, presentation: Presentation) -> None:
    from skillfit.report.compare.figures import draw_comparison

    draw_comparison(comparison, folder / "figures", presentation.plot_formats)
