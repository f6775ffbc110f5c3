"""A grouping of items, written back into a student-step file as a KC model."""

from pathlib import Path

import numpy as np

from skillfit.data.responses import Responses
from skillfit.data.student_step import added_columns
from skillfit.read import header as names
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
    labels = np.append("skill " + groups.items["skill"].astype(str), "ungrouped")
    kcs = np.empty(len(steps.items), dtype=object)
    kcs[steps.item] = labels[item]
    steps = steps.with_kc_model(KC_MODEL, list(kcs))
    added = added_columns(steps, KC_MODEL, np.full(len(steps), np.nan))
    write_student_step(path, steps.table, added)
