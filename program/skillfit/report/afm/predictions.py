"""Predictions, as a table of their own and inside the student-step file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from skillfit.arrays import Floats
from skillfit.data.columns import Columns
from skillfit.data.rollup import kc_columns
from skillfit.data.steps import Steps
from skillfit.read import header as names
from skillfit.read.cells import (
    categorical,
)
from skillfit.read.header import qualified
from skillfit.report.student_step import write_student_step
from skillfit.study.curves import rate_column


def prediction_table(steps: Steps, chances: Mapping[str, Floats]) -> Columns:
    """`row` is the step's place among the input's data rows, from 1."""
    return {
        "row": steps.first_row + 1,
        "student": steps.student,
        "correct": categorical(["", "0", "1"])[steps.correct + 1],
        **{rate_column(model): 1 - chance for model, chance in chances.items()},
    }


def write_predicted_steps(path: Path, steps: Steps, kc_model: str, chances: Floats) -> None:
    """The input with its predictions filled in. A plain log also gains DataShop's columns."""
    header, columns = steps.header, steps.header.kc_models[kc_model]
    added: dict[str, pd.Categorical | np.ndarray] = {}
    if header.find(names.STUDENT) is None:
        added[names.STUDENT] = steps.student
    if header.find(names.FIRST_ATTEMPT) is None:
        added[names.FIRST_ATTEMPT] = categorical(["", "incorrect", "correct"])[steps.correct + 1]
    kc, opportunity = qualified(names.KC, kc_model), qualified(names.OPPORTUNITY, kc_model)
    if not columns.opportunities and len(columns.kcs) == 1:
        wanted = (
            [kc, opportunity] if "kc" in header.mapped and kc not in header.names else [opportunity]
        )
        # Its opportunities are listed by step, so they would not match a row that has one KC.
        if steps.step_of_row is None or kc in wanted:
            listed = kc_columns(kc_model, steps.tags(kc_model))
            added |= {name: categorical(listed[name]) for name in wanted}
    predicted = [header.names[at] for at in columns.predictions]
    added |= dict.fromkeys(predicted or [qualified(names.PREDICTION, kc_model)], 1 - chances)
    if steps.step_of_row is not None:
        added = {name: column[steps.step_of_row] for name, column in added.items()}
    write_student_step(path, steps.table, added)
