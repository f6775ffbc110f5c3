"""A grouping of items, written back into a student-step file as a KC model."""

from pathlib import Path

import numpy as np
import pandas as pd

from skillfit.data.responses import Responses
from skillfit.data.tags import Tags
from skillfit.read import header as names
from skillfit.read.cells import (
    categorical,
)
from skillfit.report.student_step import write_student_step
from skillfit.skills.count import ItemGroups

KC_MODEL = "Skillfit"
KC_MODEL_NOTE = (
    f'student_step.txt holds the grouping as the KC model "{KC_MODEL}", for `skillfit afm '
    f"--kc-model {KC_MODEL}`. It was learnt from these students' answers, so cross-validation, AIC "
    "and BIC on the same students flatter it; compare it with other KC models on new students."
)


def is_datashop(responses: Responses) -> bool:
    """Whether the responses came from a student-step table, or from transactions rolled up."""
    steps = responses.steps
    outcomes = (names.FIRST_ATTEMPT, names.KDD_FIRST_ATTEMPT)
    return steps is not None and steps.header.find(*outcomes) is not None


def write_kc_model(path: Path, responses: Responses, groups: ItemGroups) -> None:
    """Steps of items that were set aside get the KC "ungrouped", so that a fit loses no row."""
    steps, item = responses.steps, responses.item_of_step
    assert steps is not None
    assert item is not None
    labels = ["ungrouped", *(f"skill {k}" for k in range(1, groups.pattern.shape[1] + 1))]
    kc = categorical(labels)[np.where(item < 0, 0, groups.items["skill"].to_numpy()[item])]
    one_each = np.ones(len(steps), np.int8)
    tags = Tags(one_each, kc, one_each).counted(steps.student.codes, steps.rank)
    rows = np.arange(len(steps)) if steps.step_of_row is None else steps.step_of_row
    added: dict[str, pd.Categorical | np.ndarray] = {
        names.qualified(names.KC, KC_MODEL): kc[rows],
        names.qualified(names.OPPORTUNITY, KC_MODEL): tags.opportunity[rows],
        names.qualified(names.PREDICTION, KC_MODEL): categorical([""])[np.zeros_like(rows)],
    }
    write_student_step(path, steps.table, added)
