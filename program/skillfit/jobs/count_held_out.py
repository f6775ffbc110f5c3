"""Whether a grouping of items, used as a KC model, predicts new students better than chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from skillfit.arrays import Floats, Mask, sum_by
from skillfit.data.responses import LEAST_STUDENTS
from skillfit.data.steps import Steps
from skillfit.progress import tracked
from skillfit.settings import AFM
from skillfit.skills.grouping.groups import KC_MODEL, UNGROUPED, ItemGroups
from skillfit.study.fit_task import predict_held_out
from skillfit.study.folds import make_splits
from skillfit.study.sample import select_sample

_FOLDS, _SHUFFLES = 3, 6


def against_shuffled_labels(groups: ItemGroups) -> pd.DataFrame | None:
    """One row: AFM's `rmse` with the grouping, `shuffled_rmse`, and their difference's interval.

    Each fold groups the items anew without its own students. The 95% interval allows for the
    choice of students and of shuffles. None without a log, two skills and enough students.
    """
    steps, responses = groups.steps, groups.responses
    if steps is None or groups.count == 1 or len(responses.students) < _FOLDS * LEAST_STUDENTS:
        return None
    sample = select_sample(steps, KC_MODEL)
    (split,), _ = make_splits(steps, [sample], {"student": 1}, _FOLDS, 0)
    rng, errors = np.random.default_rng(0), np.zeros((1 + _SHUFFLES, len(sample.students)))
    for fold in tracked(range(_FOLDS), "Testing the KC model", _FOLDS):
        held_out = split.fold == fold
        unseen = np.take(sample.students, np.unique(sample.design.student[held_out]))
        others = responses.values[~pd.Index(responses.students).isin(unseen)]
        kcs = ItemGroups.of(replace(responses, values=others), groups.count).kcs()
        grouped = kcs != UNGROUPED
        for row in errors:
            row += _squared_errors(steps.with_kc_model(KC_MODEL, list(kcs)), held_out)
            kcs[grouped] = rng.permutation(kcs[grouped])
    rmse = np.sqrt(errors.sum(axis=1) / len(sample.correct))
    # By the delta method, a student's part in the difference is their squared errors over 2 RMSE.
    parts = (errors[0] - errors[1:].mean(axis=0)) / (2 * rmse.mean() * len(sample.correct) + 1e-12)
    variance = len(parts) * parts.var(ddof=1) + rmse[1:].var(ddof=1) * (1 + 1 / _SHUFFLES)
    margin = stdtrit(_SHUFFLES - 1, 0.975) * np.sqrt(variance)
    difference = rmse[0] - rmse[1:].mean()
    return pd.DataFrame(
        {
            "rmse": [rmse[0]],
            "shuffled_rmse": rmse[1:].mean(),
            "difference": difference,
            "low": difference - margin,
            "high": difference + margin,
        }
    )


def _squared_errors(steps: Steps, held_out: Mask) -> Floats:
    """For each student, the sum over their held-out steps."""
    sample = select_sample(steps, KC_MODEL)
    probability, _ = predict_held_out(sample.design, sample.correct, held_out, [AFM])[AFM]
    errors = (probability - sample.correct[held_out]) ** 2
    return sum_by(sample.design.student[held_out], errors, len(sample.students))
