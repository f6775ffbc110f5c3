"""The record of a run: its options, its inputs' checksums and the versions that it used."""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

from skillfit.version import VERSION

_LIBRARIES = ("numpy", "pyarrow", "scipy", "pandas", "statsmodels", "xgboost", "matplotlib")


def describe_run(job: str, inputs: Mapping[str, str | None], *options: Any) -> dict[str, Any]:
    """`inputs` maps file names to checksums. `options` are dataclasses, which may be nested.

    Results get passed on, so paths keep only their last part and a cluster's address is left out.
    """
    flat = {name: value for group in options for name, value in _flatten(asdict(group)).items()}
    flat.pop("scheduler", None)
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    record = {
        "job": job,
        "inputs": [{"file": name, "sha256": checksum} for name, checksum in inputs.items()],
        "options": flat,
        "versions": {"skillfit": VERSION, "python": sys.version.split()[0], **loaded},
    }
    return json.loads(json.dumps(record, default=_name_of))


def _name_of(value: Any) -> str:
    """A path's last part. A DataFrame is named by its kind, never by its cells."""
    return value.name if isinstance(value, PurePath) else type(value).__name__


def _flatten(options: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in options.items():
        nested = isinstance(value, dict) and name not in ("columns", "codes")
        flat |= value if nested else {name: value}
    return flat


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    text = json.dumps(record, indent=2, ensure_ascii=False)
    (folder / "run.json").write_text(text + "\n", encoding="utf-8")
