"""The model-values and parameters files that other Tigris components read."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from lxml import etree

from skillfit.settings import AFM_S, MIXED_MODELS, PFA
from skillfit.study.analysis import Analysis

# Fields keep the names that the platform's own AFM components use, so that they line up.
_FIT_FIELDS = {
    "name": "kc_model",
    "type": "model",
    "log_likelihood": "log_likelihood",
    "AIC": "aic",
    "BIC": "bic",
    "number_of_parameters": "parameters",
    "number_of_observations": "observations",
    "unpenalized_log_likelihood": "unpenalized_log_likelihood",
    "rmse": "rmse",
    "converged": "converged",
}
_CV_FIELDS = {"student": "student_blocked_cv", "item": "item_blocked_cv"}
_SLIP_FIELDS = {"slip": "tau", "slip_intercept": "tau_0", "slip_probability": "slip_probability"}
_PFA_FIELDS = {"success_slope": "success_slope", "failure_slope": "failure_slope"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_model_values(path: Path, analysis: Analysis) -> None:
    """A `model` for each fitted model, with its cross-validated RMSE."""
    models = {
        name: {field: model.stats[key] for field, key in _FIT_FIELDS.items()}
        for name, model in analysis.models.items()
    }
    for row in analysis.tables["cv_rmse"].to_dict("records"):
        models[row["model"]][_CV_FIELDS.get(row["cv_type"], f"{row['cv_type']}_cv")] = row["rmse"]
    if analysis.model in MIXED_MODELS:
        del models[analysis.model]["unpenalized_log_likelihood"]
        models[analysis.model] |= _mixed_values(analysis)
    _write(path, "model_values", "model", models.values())


def _mixed_values(analysis: Analysis) -> dict[str, Any]:
    """Flat, since OutputComparator runs deeper elements together."""
    values = {"likelihood": "marginal", "item_effects": analysis.options.item_effects}
    values |= {f"fixed_{term}": estimate for term, estimate in _fixed_effects(analysis).items()}
    for row in analysis.tables["variance_components"].to_dict("records"):
        kind = "correlation" if row["other_term"] else "sd"
        name = "_".join(filter(None, (kind, row["group"], row["term"], row["other_term"])))
        values[name] = row["value"]
    return values


def _fixed_effects(analysis: Analysis) -> pd.Series:
    return analysis.estimates[analysis.model].tables["fixed_effects"].set_index("term")["estimate"]


def write_parameters(path: Path, analysis: Analysis) -> None:
    """Readers look KCs up by name, so this holds one model: the one behind student_step.txt."""
    model, kcs = analysis.model, analysis.kcs
    own_fields = {AFM_S: _SLIP_FIELDS, PFA: _PFA_FIELDS}.get(model, {})
    if model == PFA:
        kcs["slope"] = _mean_slope(kcs, analysis.curves)
    if model in MIXED_MODELS:
        kcs["fixed_intercept"] = _fixed_effects(analysis)["intercept"]
        own_fields = own_fields | {"fixed_intercept": "fixed_intercept"}
    fields = {
        "name": "kc",
        "intercept": "intercept",
        "slope": "slope",
        **own_fields,
        "flag": "flag",
    }
    # VisualizationLearningCurvesPython finds no slope unless the type is exactly "Skill".
    skills = [
        {"type": "Skill", **{field: kc[key] for field, key in fields.items()}, "model": model}
        for kc in kcs.to_dict("records")
    ]
    students = [
        {
            "type": "Student",
            "name": row["student"],
            "intercept": row["intercept"],
            "slope": row.get("slope", ""),
        }
        for row in analysis.students.to_dict("records")
    ]
    _write(path, "parameters", "parameter", skills + students)


def _mean_slope(kcs: pd.DataFrame, curves: pd.DataFrame) -> pd.Series:
    """What an opportunity adds to PFA's logit, at the KC's own shares of right and wrong.

    The learning-curve components need one slope, and without it would call every KC good.
    """
    errors = (curves["error_rate"] * curves["observations"]).groupby(curves["kc"]).sum()
    wrong = kcs["kc"].map(errors / curves.groupby("kc")["observations"].sum())
    return (1 - wrong) * kcs["success_slope"] + wrong * kcs["failure_slope"]


def _write(path: Path, root: str, tag: str, records: Iterable[Mapping[str, Any]]) -> None:
    """ASCII with character references and no declaration, which every reader and locale takes."""
    document = etree.Element(root)
    for record in records:
        element = etree.SubElement(document, tag)
        for name, value in record.items():
            etree.SubElement(element, name).text = _as_text(value)
    path.write_bytes(etree.tostring(document, pretty_print=True))


def _as_text(value: Any) -> str:
    """Characters that XML cannot hold are spelt out as \\u0001, which keeps names apart."""
    if isinstance(value, str):
        return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", value)
    return "" if pd.isna(value) else str(value).lower()
