"""The files and the terminal summary of `skillfit afm`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from skillfit.errors import InputError
from skillfit.progress import tracked
from skillfit.read.header import best_matches, listing
from skillfit.report.afm.findings import describe_data, findings_of
from skillfit.report.afm.model_file import save_model
from skillfit.report.afm.predictions import prediction_table, write_predicted_steps
from skillfit.report.tables import format_table, write_csv, write_table
from skillfit.settings import MODEL_STEMS, Presentation
from skillfit.study.advice import LESS_PRACTICE, MORE_PRACTICE, NO_LEARNING
from skillfit.study.analysis import Analysis
from skillfit.study.diagnosis import CATEGORIES
from skillfit.threads import start

DEFAULT_CURVES = 24
_CSV_ONLY = ("cv_folds", "cv_predictions", "learning_curves", "group_curves")
_URGENCY = {NO_LEARNING: 0, MORE_PRACTICE: 0, LESS_PRACTICE: 1, "": 2}


def write_tables(folder: Path, analysis: Analysis, presentation: Presentation) -> None:
    for name, table in analysis.tables.items():
        also = () if name in _CSV_ONLY else presentation.table_formats
        write_table(folder / f"{name}.csv", table, also)


def save_models(folder: Path, analysis: Analysis) -> None:
    for name in analysis.models:
        save_model(folder / f"{MODEL_STEMS[name]}.json", analysis, name)


@contextmanager
def writing_steps(folder: Path, analysis: Analysis) -> Iterator[None]:
    """Write the files that have a row a step: beside this block if there are helpers, or after."""
    steps, probabilities = analysis.fitted.steps, analysis.probabilities
    path, kc_model, last = folder / "student_step.txt", analysis.kc_model, analysis.model
    writers = [
        lambda: write_predicted_steps(path, steps, kc_model, probabilities[last]),
        lambda: write_csv(folder / "predictions.csv", prediction_table(steps, probabilities)),
    ]
    written = start(writers, at_once=len(writers) + 1)
    yield
    list(tracked(written, "Writing results", len(writers)))


def kcs_by_need(analysis: Analysis) -> list[int]:
    """Those that most need a look come first, by our advice and then DataShop's category."""
    steps = analysis.estimates[analysis.model].kcs["observations"]
    table = analysis.categories()
    urgency = table["advice"].map(_URGENCY)
    return np.lexsort(
        [-steps, table["category"].map(CATEGORIES.index), -table["cost"], urgency]
    ).tolist()


def find_kcs(analysis: Analysis, name: str) -> list[int]:
    names = analysis.models[analysis.model].kcs
    if not (found := best_matches(name, names)):
        raise InputError(f'There is no KC "{name}" to draw; choose from {listing(names)}.')
    return found


def curves_to_draw(analysis: Analysis, wanted: tuple[str, ...]) -> list[int]:
    if not wanted or ("all" in wanted and "all" not in analysis.models[analysis.model].kcs):
        return kcs_by_need(analysis)[: None if wanted else DEFAULT_CURVES]
    return list(dict.fromkeys(kc for name in wanted for kc in find_kcs(analysis, name)))


def fit_overview(analysis: Analysis) -> pd.DataFrame:
    """A line a model: its fit, and its cross-validated RMSE."""
    shown = ["model", "log_likelihood", "aic", "bic", "parameters", "rmse"]
    overview = analysis.tables["model_fit"][shown].copy()
    for kind, rows in analysis.tables["cv_rmse"].groupby("cv_type", sort=False):
        overview[f"{kind}_cv"] = overview["model"].map(rows.set_index("model")["rmse"])
    return overview


def summarise(analysis: Analysis) -> str:
    findings = [f"- {finding}" for finding in findings_of(analysis)]
    return "\n".join(
        [*describe_data(analysis), "", format_table(fit_overview(analysis)), "", *findings]
    )


def draw_figures(folder: Path, analysis: Analysis, presentation: Presentation) -> None:
    from skillfit.report.afm.figures import draw_curves

    kcs = curves_to_draw(analysis, presentation.curves)
    draw_curves(analysis, kcs, folder / "learning_curves", presentation.plot_formats)
