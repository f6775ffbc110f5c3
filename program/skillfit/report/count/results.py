"""The files and the page of one skill count."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.data.responses import Responses
from skillfit.data.student_step import added_columns
from skillfit.report.count import findings
from skillfit.report.page import write_page
from skillfit.report.student_step import write_student_step
from skillfit.report.tables import write_csv, write_table
from skillfit.settings import Presentation
from skillfit.skills.count import RECOMMENDED, Count, count_label
from skillfit.skills.grouping.groups import KC_MODEL, ItemGroups
from skillfit.skills.grouping.loadings import WEAK_LOADING
from skillfit.skills.learning.paper_learners import LEARNERS
from skillfit.skills.rules.criteria import CEILINGS, RULES, SHORT_NAMES

METHOD_NAMES = {RECOMMENDED: "Recommended answer"} | RULES | LEARNERS


def write_count_results(
    folder: Path,
    result: Count,
    groups: ItemGroups,
    check: pd.DataFrame | None,
    record: Mapping[str, Any],
    shown: Presentation,
) -> None:
    features = pd.DataFrame(result.features.items(), columns=["feature", "value"])
    probabilities, set_aside = _probabilities(result), _set_aside(result.responses)
    write_table(folder / "skill_count.csv", result.methods, shown.table_formats)
    write_table(folder / "item_skills.csv", groups.items, shown.table_formats)
    write_csv(folder / "skills.csv", groups.skills)
    write_csv(folder / "dependent_items.csv", groups.dependent_items)
    write_csv(folder / "skill_probabilities.csv", probabilities)
    write_csv(folder / "skill_correlations.csv", _skill_correlations(groups))
    write_csv(folder / "eigenvalues.csv", _eigenvalues(result))
    write_csv(folder / "features.csv", features)
    if len(set_aside):
        write_csv(folder / "set_aside.csv", set_aside)
    if check is not None:
        write_csv(folder / "kc_model_check.csv", check)
    if (steps := groups.steps) is not None:
        added = added_columns(steps, KC_MODEL, np.full(len(steps), np.nan))
        write_student_step(folder / "student_step.txt", steps.table, added)

    figures = {}
    if shown.plots and shown.plot_formats:
        from skillfit.report.count.figures import count_figures

        figures = count_figures(folder / "figures", result, groups, shown.plot_formats)
    likely = probabilities[result.posterior >= 0.001]
    write_page(
        folder / "report.html",
        "count.html",
        result=result,
        groups=groups,
        answer=[findings.describe_answer(result), *findings.describe_dependence(groups)],
        kc_model=findings.describe_kc_model(groups, check),
        notes=[findings.describe_size(result), *findings.describe_input(result)],
        figures=figures,
        probabilities=likely.assign(skills=likely["skills"].map(count_label)),
        methods=_methods(result),
        clusters=_clusters(groups),
        skill_correlations=_skill_correlations(groups),
        marks=groups.members["weak"]
        .map({True: "weak", False: ""})
        .mask(groups.members["reversed"], "reversed"),
        weak_loading=WEAK_LOADING,
        set_aside=set_aside.loc[set_aside["kind"] == "item", ["name", "reason"]],
        record=record,
    )


def _set_aside(responses: Responses) -> pd.DataFrame:
    kinds = [
        ("item", responses.constant_items, "constant or unanswered"),
        ("item", responses.thin_items, "too few answers"),
        ("student", responses.empty_students, "no answers"),
        ("student", responses.thin_students, "too few answers"),
    ]
    rows = [(kind, name, reason) for kind, names, reason in kinds for name in names]
    return pd.DataFrame(rows, columns=["kind", "name", "reason"])


def _probabilities(result: Count) -> pd.DataFrame:
    counts, (low, high) = np.arange(1, len(result.posterior) + 1), result.range
    return pd.DataFrame(
        {
            "skills": counts,
            "probability": result.posterior,
            "in_90_percent_range": (low <= counts) & (counts <= high),
        }
    )


def _eigenvalues(result: Count) -> pd.DataFrame:
    eigenvalues = result.correlations.eigenvalues
    return pd.DataFrame(
        {
            "component": np.arange(1, len(eigenvalues) + 1),
            "eigenvalue": eigenvalues,
            "parallel_threshold": result.parallel_thresholds,
        }
    )


def _methods(result: Count) -> pd.DataFrame:
    """As people read it: with full names, and with a ceiling not passed off as an answer."""
    rows = []
    for method, skills in result.methods.itertuples(index=False):
        answer = f"{skills}" + " or more" * (skills == CEILINGS.get(method))
        shown = count_label(skills) if method == RECOMMENDED else answer
        rows.append((SHORT_NAMES.get(method, method), shown, METHOD_NAMES[method]))
    return pd.DataFrame(rows, columns=["method", "skills", "name"])


def _skill_correlations(groups: ItemGroups) -> pd.DataFrame:
    columns = {f"skill_{k}": row for k, row in enumerate(groups.skill_correlations.round(6), 1)}
    return pd.DataFrame({"skill": np.arange(1, len(columns) + 1)} | columns)


def _clusters(groups: ItemGroups) -> pd.DataFrame:
    clusters = groups.dependent_items.groupby("cluster", as_index=False)
    return clusters.agg(
        residual_correlation=("residual_correlation", "first"), items=("item", ", ".join)
    )
