"""A trained model, and its JSON file. Reading one never runs code from it."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from skillfit.errors import InputError
from skillfit.read.saved_json import checksum, saved_json
from skillfit.skills.features import candidates
from skillfit.skills.learning.paper_learners import PaperLearner
from skillfit.skills.learning.recommender import Recommender
from skillfit.skills.learning.training_range import TrainingRange

MODEL_FILE = "skill_model.json"
SHIPPED = Path(__file__).parent / "shipped" / MODEL_FILE

_FORMAT = "skillfit skill-count model"
_FORMAT_VERSION = 1
_DECIMALS = 5


@dataclass(frozen=True)
class SkillModel:
    """`training` records how it was made: the design, the seed and the number of sets."""

    recommender: Recommender
    training_range: TrainingRange
    training: dict[str, Any]
    paper_learners: list[PaperLearner] = field(default_factory=list)
    features_version: int = candidates.VERSION

    def to_json(self) -> str:
        """The text that `load_model` reads."""
        content = json.loads(json.dumps(asdict(self), default=_rounded))
        content["scope"] = content.pop("training_range")
        header = {
            "format": _FORMAT,
            "format_version": _FORMAT_VERSION,
            "measures_version": content.pop("features_version"),
            "sha256": checksum(content),
        }
        return json.dumps(header | {"model": content}, separators=(",", ":")) + "\n"


@cache
def shipped_model() -> SkillModel:
    """The model that comes with the package. A test checks it, so that no first answer must."""
    return _model(json.loads(SHIPPED.read_bytes()))


def chosen_model(model: str | Path | SkillModel | None) -> SkillModel:
    """The model itself, the one at a path, or the shipped one."""
    if isinstance(model, SkillModel):
        return model
    return shipped_model() if model is None else load_model(model)


def load_model(path: str | Path) -> SkillModel:
    """Read a model file, or the one in a folder that `skillfit train` wrote."""
    path = Path(path)
    if path.is_dir():
        path /= MODEL_FILE
    advice = "give the skill_model.json that skillfit train wrote"
    with saved_json(path, _FORMAT, _FORMAT_VERSION, advice, signed="model") as document:
        if document["measures_version"] > candidates.VERSION:
            raise InputError(f"{path.name} was made by a newer skillfit; upgrade skillfit.")
        return _model(document)


def _model(document: dict[str, Any]) -> SkillModel:
    content = document["model"]
    saved = content["recommender"]
    recommender = Recommender(
        center=np.array(saved["center"], dtype=np.float32),
        scale=np.array(saved["scale"], dtype=np.float32),
        networks=[[np.array(m, dtype=np.float32) for m in net] for net in saved["networks"]],
        temperature=saved["temperature"],
        offered=tuple(saved["offered"]),
        items_per_skill=saved.get("items_per_skill", 2.5),
    )
    learners = [PaperLearner(**learner) for learner in content["paper_learners"]]
    trained_on, version = TrainingRange(**content["scope"]), document["measures_version"]
    return SkillModel(recommender, trained_on, content["training"], learners, version)


def _rounded(array: np.ndarray) -> list[Any]:
    return array.astype(float).round(_DECIMALS).tolist()
