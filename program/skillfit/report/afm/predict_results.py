"""The files and the terminal summary of `skillfit predict`."""

from pathlib import Path

import numpy as np

from skillfit.afm.terms import ITEM, STUDENT
from skillfit.read.header import listing
from skillfit.report.afm.predictions import prediction_table, write_predicted_steps
from skillfit.report.tables import write_csv
from skillfit.settings import PFA
from skillfit.study.curves import rate_column
from skillfit.study.prediction import AppliedModel
from skillfit.study.tables import stack
from skillfit.text import counted


def write_predictions(folder: Path, model: str, applied: AppliedModel) -> list[str]:
    """Write the files, and return sentences that sum them up."""
    steps, probabilities = applied.steps, applied.probabilities()
    students, adapted = applied.new_students()
    seen = applied.seen[STUDENT][steps.student.codes]
    table = prediction_table(steps, {model: probabilities})
    table = table.assign(student_seen=seen, unseen_kc=applied.has_unseen_kc())
    table[f"{rate_column(model)}_using_own_outcomes"] = 1 - adapted
    write_csv(folder / "predictions.csv", table)
    write_csv(folder / "new_students.csv", stack({model: students}, "model"))
    write_predicted_steps(folder / "student_step.txt", steps, applied.kc_model, probabilities)
    unseen = applied.unseen_kcs
    lines = [
        f'{model} of "{applied.kc_model}" predicts {applied.tagged.sum():,} of '
        f"{counted(len(steps), 'step')}.",
        *steps.describe_reading(applied.kc_model),
        *_counting(model, applied),
        f"Unseen students, who are predicted as average: {applied.unseen_students:,}.",
        f"Unseen KCs, which take typical values: {len(unseen):,}"
        + (f" ({listing(unseen, 6)})." if unseen else "."),
    ]
    if ITEM in applied.seen:
        lines.append(
            f"Unseen items, which are predicted as average: {(~applied.seen[ITEM]).sum():,}."
        )
    usable = steps.usable(applied.kc_model)
    for who, rows in (("seen students", usable & seen), ("unseen students", usable & ~seen)):
        if rows.any():
            rmse = np.sqrt(np.mean((probabilities[rows] - steps.correct[rows]) ** 2))
            lines.append(f"RMSE on the {counted(int(rows.sum()), 'step')} of {who}: {rmse:.4f}.")
    if estimated := len(students):
        lines.append(
            f"new_students.csv has intercepts for {counted(estimated, 'new student')}. Predictions "
            "that use them have seen those outcomes, and stand in a column of their own."
        )
    return lines


def _counting(model: str, applied: AppliedModel) -> list[str]:
    lines = ["PFA predicts a step from the student's earlier outcomes."] * (model == PFA)
    counted_here = applied.steps.starts_counts(applied.kc_model)
    if applied.continued:
        students = counted(applied.continued, "known student")
        lines.append(f"The counts of {students} go on from those in the model.")
    elif counted_here and applied.continued == 0 and applied.seen[STUDENT].any():
        lines.append("No count goes on from the model's: the steps are its own, or of other KCs.")
    return lines
