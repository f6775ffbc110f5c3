"""The tables, page and terminal summary of one skill count."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.read.header import listing
from skillfit.report.count.kc_model import KC_MODEL_NOTE, is_datashop, write_kc_model
from skillfit.report.page import write_page
from skillfit.report.tables import write_csv, write_table
from skillfit.skills.count import RECOMMENDED, Count, ItemGroups
from skillfit.skills.learning.paper_learners import LEARNERS
from skillfit.skills.rules.criteria import CEILINGS, RULES

METHOD_NAMES = {RECOMMENDED: "Recommended answer"} | RULES | LEARNERS
_WEAK_LOADING = 0.25


def count_summary(result: Count) -> str:
    """The answer, every method's, and what became of the input."""
    others = result.methods.iloc[1:].itertuples(index=False)
    lines = [
        _size(result),
        f"Recommended: {result.summary}.",
        "Other methods: " + ", ".join(f"{method} {skills}" for method, skills in others) + ".",
        *_notes(result),
    ]
    return "\n".join(lines + [KC_MODEL_NOTE] * is_datashop(result.responses))


def write_count_results(
    folder: Path,
    result: Count,
    groups: ItemGroups,
    record: Mapping[str, Any],
    *,
    plot_formats: Sequence[str],
    table_formats: Sequence[str],
) -> None:
    """Without `plot_formats`, no figure is drawn."""
    responses, features = result.responses, result.features
    write_table(folder / "skill_count.csv", result.methods, table_formats)
    write_table(folder / "item_skills.csv", groups.items, table_formats)
    write_csv(folder / "skill_probabilities.csv", _probabilities(result))
    write_csv(folder / "skill_correlations.csv", _skill_correlations(groups))
    write_csv(folder / "eigenvalues.csv", _eigenvalues(result))
    write_csv(folder / "features.csv", pd.DataFrame(features.items(), columns=["feature", "value"]))
    set_aside = _set_aside(result)
    if len(set_aside):
        write_csv(folder / "set_aside.csv", set_aside)
    if is_datashop(responses):
        write_kc_model(folder / "student_step.txt", responses, groups)

    figures = {}
    if plot_formats:
        from skillfit.report.count.figures import count_figures

        figures = count_figures(folder / "figures", result, groups, plot_formats)
    probabilities = _probabilities(result)
    shown = np.flatnonzero(result.posterior >= 0.001)
    write_page(
        folder / "report.html",
        "count.html",
        name=responses.name,
        findings=[f"Recommended: {result.summary}.", *result.warnings],
        notes=[_size(result), *_notes(result)],
        figures=figures,
        probabilities=probabilities.iloc[shown],
        methods=_methods(result),
        skills=_skills(groups),
        skill_correlations=_skill_correlations(groups),
        items=groups.items.round(4),
        recommended=result.skills,
        in_doubt=result.in_doubt,
        most_offered=len(result.posterior) if shown[-1] + 1 == len(result.posterior) else None,
        weak_loading=_WEAK_LOADING,
        kc_model_note=KC_MODEL_NOTE * is_datashop(responses),
        set_aside=set_aside,
        record=record,
    )


def _size(result: Count) -> str:
    students, items = result.responses.values.shape
    missing = result.correlations.missing_share
    return (
        f"{result.responses.name}: {students:,} students, {items:,} items, {missing:.0%} missing."
    )


def _notes(result: Count) -> list[str]:
    responses = result.responses
    kinds = {
        "Items set aside as constant or unanswered": responses.constant_items,
        "Students set aside as having no answers": responses.empty_students,
    }
    return [*responses.notes] + [
        f"{kind} ({len(names):,}): {listing(names, 5)}." for kind, names in kinds.items() if names
    ]


def _set_aside(result: Count) -> pd.DataFrame:
    items, students = result.responses.constant_items, result.responses.empty_students
    return pd.DataFrame(
        {
            "kind": ["item"] * len(items) + ["student"] * len(students),
            "name": items + students,
            "reason": ["constant or unanswered"] * len(items) + ["no answers"] * len(students),
        }
    )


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
    methods = result.methods
    at_ceiling = methods["skills"] == methods["method"].map(CEILINGS)
    names = methods["method"].map(METHOD_NAMES)
    return methods.assign(name=names.mask(at_ceiling, names + "; stopped at its ceiling"))


def _skill_correlations(groups: ItemGroups) -> pd.DataFrame:
    columns = {f"skill_{k}": row for k, row in enumerate(groups.skill_correlations.round(6), 1)}
    return pd.DataFrame({"skill": np.arange(1, len(columns) + 1)} | columns)


def _skills(groups: ItemGroups) -> pd.DataFrame:
    skill = groups.items["skill"].to_numpy()
    own = groups.pattern[np.arange(len(skill)), skill - 1]
    numbers = np.arange(1, groups.pattern.shape[1] + 1)
    members = [own[skill == number] for number in numbers]
    return pd.DataFrame(
        {
            "skill": numbers,
            "items": [len(loadings) for loadings in members],
            "median_loading": [np.median(each) if len(each) else np.nan for each in members],
            "weak_items": [int(np.sum(np.abs(each) < _WEAK_LOADING)) for each in members],
            "reversed_items": [int(np.sum(each <= -_WEAK_LOADING)) for each in members],
        }
    )
