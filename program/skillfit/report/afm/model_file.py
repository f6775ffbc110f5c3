"""Saved models: JSON with a format version and a checksum. docs/outputs.md describes the format."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from skillfit.afm.parameters import Parameters
from skillfit.data.columns import Columns, values_of
from skillfit.errors import InputError
from skillfit.read.limits import MODEL_FILE_BYTES, check_limit
from skillfit.read.stored import reading
from skillfit.settings import AFM, AFM_S
from skillfit.study.estimates import Estimates
from skillfit.study.model import Model
from skillfit.version import VERSION

FORMAT, FORMAT_VERSION = "skillfit-afm", 1


def _checksum(content: dict[str, Any]) -> str:
    """Of the content and not its layout, so that re-indenting the file does no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _to_json(table: Columns) -> dict[str, list[Any]]:
    return {
        name: [None if isinstance(v, float) and math.isnan(v) else v for v in values_of(column)]
        for name, column in table.items()
    }


def _from_json(table: dict[str, list[Any]]) -> Columns:
    columns: dict[str, Any] = {}
    for name, values in table.items():
        is_text = name in ("kc", "student", "flag")
        columns[name] = (
            values if is_text else np.array(values, int if name == "observations" else float)
        )
    return columns


def save_model(path: Path, model: Model, estimates: Estimates) -> None:
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "skillfit_version": VERSION,
        "model": model.name,
        "kc_model": model.kc_model,
        "stats": model.stats,
        "kcs": _to_json(estimates.kcs),
        "students": _to_json(estimates.students),
        "inseparable_kcs": estimates.inseparable,
        "notes": estimates.notes,
    }
    text = json.dumps(content | {"sha256": _checksum(content)}, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def load_model(path: Path) -> tuple[Model, Estimates]:
    with reading(str(path)):
        check_limit(path.name, path.stat().st_size, MODEL_FILE_BYTES, "bytes", "give a saved model")
        data = path.read_bytes()
    try:
        content = json.loads(data)
        if content["format"] != FORMAT:
            raise ValueError("another format")
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path.name} has format version {content['format_version']}, and this skillfit "
                f"({VERSION}) reads up to {FORMAT_VERSION}; upgrade skillfit."
            )
        if content.pop("sha256") != _checksum(content):
            raise InputError(
                f"{path.name} is damaged or was edited: its checksum does not match. Restore it, "
                "or fit the model again."
            )
        return _rebuild(content)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, RecursionError) as error:
        raise InputError(
            f"{path.name} is damaged, or is no saved model; give the afm.json or afm_s.json that "
            "skillfit afm wrote."
        ) from error


def _rebuild(content: dict[str, Any]) -> tuple[Model, Estimates]:
    kcs, students = _from_json(content["kcs"]), _from_json(content["students"])
    weights = np.array([kcs["intercept"], kcs["slope"]])
    if {AFM: False, AFM_S: True}[content["model"]]:
        weights = np.column_stack([np.vstack([weights, kcs["tau"]]), [0, 0, kcs["tau_0"][0]]])
    parameters = Parameters(students["intercept"], weights)
    names = content["kc_model"], content["model"], students["student"], kcs["kc"]
    estimates = Estimates(kcs, students, content["inseparable_kcs"], content["notes"])
    return Model(*names, parameters, content["stats"]), estimates
