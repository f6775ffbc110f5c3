"""Saved models: JSON with a format version and a checksum. docs/outputs.md describes the format."""

import json
from base64 import b64decode, b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.afm.solution import Solution
from skillfit.afm.terms import terms_of
from skillfit.read.saved_json import checksum, saved_json
from skillfit.settings import AFM_S
from skillfit.study.analysis import Analysis, SavedFit
from skillfit.study.estimates import Estimates
from skillfit.study.flags import FLAG_SEPARATOR, FLAGS
from skillfit.study.model import Model
from skillfit.version import VERSION

FORMAT, FORMAT_VERSION = "skillfit-afm", 2


def _to_json(table: pd.DataFrame) -> dict[str, list[Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("list")


def _from_json(columns: dict[str, list[Any]]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.astype({name: float for name in table if table[name].isna().all()})


def save_model(path: Path, analysis: Analysis, name: str) -> None:
    model, estimates, history = analysis.models[name], analysis.estimates[name], analysis.history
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
        "tables": {title: _to_json(table) for title, table in estimates.tables.items()},
        "items": None if model.items is None else _to_json(model.items),
        "weights": {term: values.tolist() for term, values in model.solution.weights.items()},
        "covariances": {g: matrix.tolist() for g, matrix in model.solution.covariances.items()},
        # It can have millions of rows, which would be slow and large as JSON.
        "history": None if history is None else b64encode(history.to_parquet()).decode(),
    }
    text = json.dumps(content | {"sha256": checksum(content)}, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def load_model(path: Path) -> tuple[dict[str, Model], SavedFit]:
    advice = "give a model's JSON file that skillfit afm wrote, or fit the model again"
    with saved_json(path, FORMAT, FORMAT_VERSION, advice) as content:
        return _rebuild(_from_format_1(content) if content["format_version"] == 1 else content)


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    kcs = content["kcs"]
    weights = {"student": content["students"]["intercept"]}
    weights |= {"intercept": kcs["intercept"], "slope": kcs["slope"]}
    if content["model"] == AFM_S:
        weights |= {"tau": kcs["tau"], "tau_0": kcs["tau_0"][:1]}
    absent: dict[str, Any] = {"tables": {}, "items": None, "covariances": {}, "history": None}
    return content | absent | {"weights": weights}


def _rebuild(content: dict[str, Any]) -> tuple[dict[str, Model], SavedFit]:
    name, stats = content["model"], content["stats"]
    kcs, students = _from_json(content["kcs"]), _from_json(content["students"])
    raised = kcs.pop("flag").str.split(FLAG_SEPARATOR)
    flags = pd.DataFrame({flag: [flag in names for names in raised] for flag in FLAGS})
    tables = {title: _from_json(table) for title, table in content["tables"].items()}
    estimates = Estimates(
        kcs, flags, students, content["inseparable_kcs"], content["notes"], tables
    )
    items = None if content["items"] is None else _from_json(content["items"])
    weights, covariances = (
        {key: np.array(values, float) for key, values in content[part].items()}
        for part in ("weights", "covariances")
    )
    terms = terms_of(name, items is not None)
    solution = Solution(terms, weights, -stats["log_likelihood"], stats["converged"], covariances)
    names = list(students["student"]), list(kcs["kc"]), items
    history = content["history"] and pd.read_parquet(BytesIO(b64decode(content["history"])))
    model = Model(content["kc_model"], name, *names, solution, stats)
    return {name: model}, SavedFit({name: estimates}, history)
