"""The page of `skillfit afm`. assets/explorer.js draws its curves and its view of each KC."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.report.afm.findings import describe_data, findings_of, warnings_of
from skillfit.report.afm.mixed_findings import PFA_CAVEAT
from skillfit.report.afm.page_tables import (
    TITLES,
    held_out_scores,
    item_list,
    kc_estimates,
    kc_list,
    model_terms,
    student_spread,
)
from skillfit.report.afm.results import fit_overview, kcs_by_need
from skillfit.report.links import links_to
from skillfit.report.page import curve_data, write_page
from skillfit.settings import MIXED_MODELS
from skillfit.study.analysis import Analysis
from skillfit.study.effort import effort_curves
from skillfit.study.flags import FLAGS

MOST_POINTS = 50_000


def write_report(path: Path, analysis: Analysis, record: Mapping[str, Any]) -> None:
    order, items = kcs_by_need(analysis), item_list(analysis)
    kcs = kc_list(analysis).iloc[order]
    findings, warnings = findings_of(analysis), warnings_of(analysis)
    said = " ".join(findings + warnings)
    named = [name for name in items["item"].tolist() if f'"{name[:50]}' in said]
    raised = pd.concat(estimates.flags for estimates in analysis.estimates.values()).any()
    curves, points_left_out = _curves(analysis)
    write_page(
        path,
        "afm.html",
        analysis=analysis,
        data=describe_data(analysis),
        findings=findings,
        warnings=warnings,
        links={analysis.kc_model: "fit"} | links_to("item", named) | links_to("kc", kcs["kc"]),
        curves=curves,
        points_left_out=points_left_out,
        kcs=kcs,
        items=items,
        estimates={model: kc_estimates(analysis, model).iloc[order] for model in analysis.models},
        flags={flag: meaning for flag, meaning in FLAGS.items() if raised.get(flag)},
        terms=model_terms(analysis.tables),
        additive=[model for model in analysis.models if model not in MIXED_MODELS],
        mixed=[model for model in analysis.models if model in MIXED_MODELS],
        pfa_caveat=PFA_CAVEAT,
        spread=student_spread(analysis.students),
        fits=fit_overview(analysis).filter(regex="(?<!_cv)$"),
        scores=held_out_scores(analysis.tables),
        titles=TITLES,
        record=record,
    )


def _curves(analysis: Analysis) -> tuple[dict[str, Any], int]:
    """The points of all students and of each group, and how many the page has no room for."""
    effort = effort_curves(analysis.fitted.steps, analysis.kc_model)
    points = analysis.curves.merge(effort, "left", ["kc", "opportunity"]).assign(group="")
    points = pd.concat([points, analysis.tables.get("group_curves")], ignore_index=True)
    least = analysis.options.thresholds.min_students
    # What goes first is thin points, then the groups' points, and then the latest opportunities.
    order = np.lexsort([points["opportunity"], points["group"] != "", points["students"] < least])
    kept = points.iloc[np.sort(order[:MOST_POINTS])].drop(columns="observations")
    return curve_data(kept, least), len(points) - len(kept)
