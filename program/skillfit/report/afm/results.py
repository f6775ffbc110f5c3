"""The files, the page and the terminal summary of `skillfit afm`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from skillfit.data.columns import Columns, from_rows, to_rows
from skillfit.errors import InputError
from skillfit.progress import announce
from skillfit.read.header import best_matches, listing
from skillfit.report.afm.findings import describe_data, findings_of, warnings_of
from skillfit.report.afm.model_file import save_model
from skillfit.report.afm.predictions import prediction_table, write_predicted_steps
from skillfit.report.tables import plain_table, write_csv, write_table
from skillfit.settings import MODEL_STEMS, Presentation
from skillfit.study.analysis import Analysis
from skillfit.study.diagnosis import CATEGORIES
from skillfit.study.estimates import FLAGS

DEFAULT_CURVES = 24
_MOST_CURVES_ON_PAGE = 300


def write_tables(folder: Path, analysis: Analysis, presentation: Presentation) -> None:
    announce("Writing results", 0, 2)
    for name, table in {
        "model_fit": analysis.model_fit,
        "cv_rmse": analysis.cv_rmse,
        "kc_parameters": analysis.kc_parameters,
        "student_parameters": analysis.student_parameters,
        "kc_categories": analysis.categories,
    }.items():
        write_table(folder / f"{name}.csv", table, presentation.table_formats)
    write_csv(folder / "cv_folds.csv", analysis.cv_folds)
    write_csv(folder / "learning_curves.csv", analysis.curves.table(analysis.categories["kc"]))
    for name, model in analysis.models.items():
        save_model(folder / f"{MODEL_STEMS[name]}.json", model, analysis.estimates[name])
    write_csv(folder / "predictions.csv", prediction_table(analysis.steps, analysis.probabilities))
    announce("Writing results", 1, 2)
    *_, probabilities = analysis.probabilities.values()
    write_predicted_steps(
        folder / "student_step.txt", analysis.steps, analysis.kc_model, probabilities
    )


def kcs_by_need(analysis: Analysis) -> list[int]:
    """Those that most need a look come first, and among equals the most practised."""
    steps = next(iter(analysis.estimates.values())).kcs["observations"]
    category = [CATEGORIES.index(name) for name in analysis.categories["category"]]
    return np.lexsort([-steps, category]).tolist()


def curves_to_draw(analysis: Analysis, wanted: tuple[str, ...]) -> list[int]:
    names = analysis.categories["kc"]
    if not wanted or ("all" in wanted and "all" not in names):
        return kcs_by_need(analysis)[: None if wanted else DEFAULT_CURVES]
    chosen = []
    for name in wanted:
        if not (found := best_matches(name, names)):
            raise InputError(f'There is no KC "{name}" to draw; choose from {listing(names)}.')
        chosen += found
    return list(dict.fromkeys(chosen))


def fit_overview(analysis: Analysis) -> Columns:
    """A line a model: its fit, and its cross-validated RMSE."""
    shown = ("model", "log_likelihood", "aic", "bic", "parameters", "rmse")
    rows = {
        name: {key: model.stats[key] for key in shown} for name, model in analysis.models.items()
    }
    for row in to_rows(analysis.cv_rmse):
        rows[row["model"]][f"{row['cv_type']}_cv"] = row["rmse"]
    return from_rows(list(rows.values()))


def summarise(analysis: Analysis) -> str:
    findings = [f"- {finding}" for finding in findings_of(analysis)]
    return "\n".join(
        [*describe_data(analysis), "", plain_table(fit_overview(analysis)), "", *findings]
    )


def draw_figures(folder: Path, analysis: Analysis, presentation: Presentation) -> list[Any]:
    from skillfit.report.afm.figures import draw_curves

    kcs = curves_to_draw(analysis, presentation.curves)
    return draw_curves(analysis, kcs, folder / "learning_curves", presentation.plot_formats)


def write_report(
    path: Path, analysis: Analysis, pictures: list[Any], record: Mapping[str, Any]
) -> None:
    from skillfit.report.page import write_page

    order = kcs_by_need(analysis)
    kc_tables = {name: _kc_overview(analysis.kc_table(name), order) for name in analysis.models}
    raised = {
        f for table in kc_tables.values() for flags in table["flag"] for f in flags.split("; ")
    }
    write_page(
        path,
        "afm.html",
        analysis=analysis,
        data=describe_data(analysis),
        findings=findings_of(analysis),
        warnings=warnings_of(analysis),
        overview=fit_overview(analysis),
        categories=_in_order(analysis.categories, order),
        kc_tables=kc_tables,
        flags={flag: meaning for flag, meaning in FLAGS.items() if flag in raised},
        pictures=pictures[: _MOST_CURVES_ON_PAGE + 1],
        record=record,
    )


def _kc_overview(kcs: Columns, order: list[int]) -> Columns:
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
    return _in_order(
        table | {"steps": kcs["observations"], "to_mastery": mastery, "flag": kcs["flag"]}, order
    )


def _in_order(table: Columns, order: list[int]) -> Columns:
    return {name: [column[row] for row in order] for name, column in table.items()}
