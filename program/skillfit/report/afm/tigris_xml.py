"""The model-values and parameters files that other Tigris components read."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lxml import etree

from skillfit.settings import AFM_S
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
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_model_values(path: Path, analysis: Analysis) -> None:
    """A `model` for each fitted model, with its cross-validated RMSE."""
    models = {
        name: {field: model.stats[key] for field, key in _FIT_FIELDS.items()}
        for name, model in analysis.models.items()
    }
    for row in analysis.tables["cv_rmse"].to_dict("records"):
        models[row["model"]][_CV_FIELDS.get(row["cv_type"], f"{row['cv_type']}_cv")] = row["rmse"]
    _write(path, "model_values", "model", models.values())


def write_parameters(path: Path, analysis: Analysis) -> None:
    """Readers look KCs up by name, so this holds one model: the one behind student_step.txt."""
    model = analysis.model
    slip_fields = _SLIP_FIELDS if model == AFM_S else {}
    fields = {
        "name": "kc",
        "intercept": "intercept",
        "slope": "slope",
        **slip_fields,
        "flag": "flag",
    }
    # VisualizationLearningCurvesPython finds no slope unless the type is exactly "Skill".
    skills = [
        {"type": "Skill", **{field: kc[key] for field, key in fields.items()}, "model": model}
        for kc in analysis.kcs.to_dict("records")
    ]
    students = [
        {"type": "Student", "name": row["student"], "intercept": row["intercept"], "slope": ""}
        for row in analysis.students.to_dict("records")
    ]
    _write(path, "parameters", "parameter", skills + students)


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
    return str(value).lower()
