"""Predictions, as a table of their own and inside the student-step file."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from skillfit.arrays import Floats
from skillfit.data.outcomes import UNSCORED
from skillfit.data.steps import Steps
from skillfit.data.student_step import added_columns
from skillfit.report.student_step import write_student_step
from skillfit.study.curves import rate_column


def prediction_table(steps: Steps, probabilities: Mapping[str, Floats]) -> pd.DataFrame:
    """`row` is the step's place among the input's data rows, from 1."""
    columns = {
        "row": steps.first_row + 1,
        "student": steps.student,
        "correct": pd.arrays.IntegerArray(steps.correct, steps.correct == UNSCORED),
        **{rate_column(model): 1 - probability for model, probability in probabilities.items()},
    }
    return pd.DataFrame(columns, copy=False)


def write_predicted_steps(path: Path, steps: Steps, kc_model: str, probabilities: Floats) -> None:
    """The input with its predictions filled in. A plain log also gains DataShop's columns."""
    write_student_step(path, steps.table, added_columns(steps, kc_model, 1 - probabilities))
