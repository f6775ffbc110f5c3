"""The files, the page and the terminal summary of `skillfit afm`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.errors import InputError
from skillfit.progress import announce
from skillfit.read.header import best_matches, listing
from skillfit.report.afm.findings import describe_data, findings_of, warnings_of
from skillfit.report.afm.model_file import save_model
from skillfit.report.afm.predictions import prediction_table, write_predicted_steps
from skillfit.report.page import write_page
from skillfit.report.tables import format_table, write_csv, write_table
from skillfit.settings import MODEL_STEMS, Presentation
from skillfit.study.analysis import Analysis
from skillfit.study.diagnosis import CATEGORIES
from skillfit.study.estimates import FLAGS

DEFAULT_CURVES = 24
_MOST_CURVES_ON_PAGE = 300


def write_tables(folder: Path, analysis: Analysis, presentation: Presentation) -> None:
    announce("Writing results", 0, 2)
    for name, table in analysis.tables.items():
        also = () if name in ("cv_folds", "learning_curves") else presentation.table_formats
        write_table(folder / f"{name}.csv", table, also)
    for name, model in analysis.models.items():
        save_model(folder / f"{MODEL_STEMS[name]}.json", model, analysis.estimates[name])
    steps, probabilities = analysis.fitted.steps, analysis.probabilities
    write_csv(folder / "predictions.csv", prediction_table(steps, probabilities))
    announce("Writing results", 1, 2)
    path = folder / "student_step.txt"
    write_predicted_steps(path, steps, analysis.kc_model, probabilities[analysis.model])


def kcs_by_need(analysis: Analysis) -> list[int]:
    """Those that most need a look come first, and among equals the most practised."""
    steps = analysis.estimates[analysis.model].kcs["observations"]
    category = analysis.tables["kc_categories"]["category"].map(CATEGORIES.index)
    return np.lexsort([-steps, category]).tolist()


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


def draw_figures(folder: Path, analysis: Analysis, presentation: Presentation) -> list[Any]:
    from skillfit.report.afm.figures import draw_curves

    kcs = curves_to_draw(analysis, presentation.curves)
    return draw_curves(analysis, kcs, folder / "learning_curves", presentation.plot_formats)


def write_report(
    path: Path, analysis: Analysis, pictures: list[Any], record: Mapping[str, Any]
) -> None:
    order = kcs_by_need(analysis)
    kc_tables = {m: _kc_overview(analysis.kc_table(m)).iloc[order] for m in analysis.models}
    raised = pd.concat(estimates.flags for estimates in analysis.estimates.values()).any()
    write_page(
        path,
        "afm.html",
        analysis=analysis,
        data=describe_data(analysis),
        findings=findings_of(analysis),
        warnings=warnings_of(analysis),
        overview=fit_overview(analysis),
        categories=analysis.tables["kc_categories"].iloc[order],
        kc_tables=kc_tables,
        flags={flag: meaning for flag, meaning in FLAGS.items() if raised[flag]},
        pictures=pictures[: _MOST_CURVES_ON_PAGE + 1],
        record=record,
    )


def _kc_overview(kcs: pd.DataFrame) -> pd.DataFrame:
    """Narrow enough for a page, with each interval in one cell."""
    table = {"kc": kcs["kc"]}
    estimates = {"intercept": "intercept", "slope": "slope", "slip": "slip_probability"}
    for name, column in estimates.items():
        if not np.isnan(kcs[column]).all():
            ends = zip(kcs[f"{name}_low"], kcs[f"{name}_high"], strict=True)
            intervals = ["" if np.isnan(low) else f"{low:.3f} to {high:.3f}" for low, high in ends]
            table |= {name: kcs[column], f"{name}_interval": intervals}
    needed = zip(kcs["opportunities_to_mastery"], kcs["mastery"], strict=True)
    mastery = [
        state.split(":")[0] if np.isnan(count) else f"{count:.0f}" for count, state in needed
    ]
    return pd.DataFrame(table).assign(
        steps=kcs["observations"], to_mastery=mastery, flag=kcs["flag"]
    )
