"""The numbers behind a count's answer, its cautions and its check of the KC model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from skill_examples import plain_2pl

from examples import ROOT
from skillfit import count_skills
from skillfit.jobs import count_held_out
from skillfit.skills.cautions import other_cautions
from skillfit.skills.features.candidates import measure
from skillfit.skills.features.names import NAMES

MATRICES = {"short": (400, 24, 3), "long": (400, 150, 3)}


@pytest.mark.parametrize("kind", MATRICES)
def test_no_feature_is_redefined(kind):
    """Saved models rest on these values, which are those for the true count of three skills."""
    pinned = pd.read_csv(ROOT / "test" / "test_data" / "skill_features.csv", index_col="feature")
    table = measure(plain_2pl(*MATRICES[kind], seed=0, missing=0.2)).table
    found = pd.Series(table[2], NAMES)[pinned.index].to_dict()
    assert found == pytest.approx(pinned[kind].to_dict(), abs=0.005)


def test_a_models_fewest_skills_are_doubted_only_where_they_are_probable():
    result = count_skills(plain_2pl(400, 24, 3, seed=0))
    model = replace(result.model, recommender=replace(result.model.recommender, offered=(2, 8)))
    known = result.responses.values, result.measured, model
    assert other_cautions(*known, np.eye(16)[2]) == []
    assert other_cautions(*known, np.eye(16)[1]) == [
        "2 is the fewest that this model offers; there may be fewer skills."
    ]


def test_the_interval_against_shuffled_labels_allows_for_students_and_shuffles(monkeypatch):
    answers = pd.DataFrame(plain_2pl(60, 12, 2, seed=0)).add_prefix("q").stack()
    log = answers.rename_axis(["student", "item"]).reset_index(name="correct")
    # By fold, labelling and student. The grouping comes before its six shuffles.
    errors = np.random.default_rng(0).uniform(0.5, 1.5, (3, 7, 60))
    in_turn = iter(errors.reshape(-1, 60))
    monkeypatch.setattr(count_held_out, "_squared_errors", lambda *_: next(in_turn))
    check = count_held_out.against_shuffled_labels(count_skills(log).group_items(2)).iloc[0]
    by_student = errors.sum(axis=0) / 12
    own, *shuffled = rmse = np.sqrt(by_student.mean(axis=1))
    of_students = stats.sem(by_student[0] - by_student[1:].mean(axis=0)) / (2 * rmse.mean())
    of_shuffles = np.hypot(np.std(shuffled, ddof=1), stats.sem(shuffled))
    interval = stats.t.interval(
        0.95, 5, own - np.mean(shuffled), np.hypot(of_students, of_shuffles)
    )
    assert (check.low, check.high) == pytest.approx(interval)
