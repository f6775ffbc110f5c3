"""Saved models: JSON with a format version and a checksum. docs/outputs.md describes the format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.afm.parameters import Parameters
from skillfit.read.saved_json import checksum, saved_json
from skillfit.settings import AFM, AFM_S
from skillfit.study.estimates import FLAG_SEPARATOR, FLAGS, Estimates
from skillfit.study.model import Model
from skillfit.version import VERSION

FORMAT, FORMAT_VERSION = "skillfit-afm", 1


def _to_json(table: pd.DataFrame) -> dict[str, list[Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("list")


def _from_json(columns: dict[str, list[Any]]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.astype({name: float for name in table if table[name].isna().all()})


def save_model(path: Path, model: Model, estimates: Estimates) -> None:
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "skillfit_version": VERSION,
        "model": model.name,
        "kc_model": model.kc_model,
        "stats": model.stats,
        "kcs": _to_json(estimates.flagged_kcs),
        "students": _to_json(estimates.students),
        "inseparable_kcs": estimates.inseparable,
        "notes": estimates.notes,
    }
    text = json.dumps(content | {"sha256": checksum(content)}, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def load_model(path: Path) -> tuple[Model, Estimates]:
    advice = "give the afm.json or afm_s.json that skillfit afm wrote, or fit the model again"
    with saved_json(path, FORMAT, FORMAT_VERSION, advice) as content:
        return _rebuild(content)


def _rebuild(content: dict[str, Any]) -> tuple[Model, Estimates]:
    kcs, students = _from_json(content["kcs"]), _from_json(content["students"])
    raised = kcs.pop("flag").str.split(FLAG_SEPARATOR)
    flags = pd.DataFrame({flag: [flag in names for names in raised] for flag in FLAGS})
    weights = np.array([kcs["intercept"], kcs["slope"]])
    if {AFM: False, AFM_S: True}[content["model"]]:
        weights = np.column_stack([np.vstack([weights, kcs["tau"]]), [0, 0, kcs["tau_0"][0]]])
    parameters = Parameters(students["intercept"].to_numpy(), weights)
    names = content["kc_model"], content["model"], list(students["student"]), list(kcs["kc"])
    estimates = Estimates(kcs, flags, students, content["inseparable_kcs"], content["notes"])
    return Model(*names, parameters, content["stats"]), estimates
