"""`skillfit predict` keeps what has seen a student's outcomes apart from what has not."""

import pandas as pd
import pytest

import skillfit
from examples import KC, OUTCOME, STUDENT, read_csv, run, saved, simulated

OWN = "afm_s_error_rate_using_own_outcomes"


@pytest.fixture
def predict(tmp_path):
    frame = simulated()
    known = frame[(frame[STUDENT] < "student11") & (frame[KC] != "kc4")]
    skillfit.fit(known).save(tmp_path / "model.json")

    def predict(steps):
        export = saved(steps, tmp_path / "new.txt")
        printed = run("predict", tmp_path / "model.json", export, "--out", tmp_path / "out")
        return printed, read_csv(tmp_path / "out" / "predictions.csv")

    return predict


def test_unseen_students_and_kcs_are_counted_and_marked(predict, tmp_path):
    frame = simulated()
    printed, table = predict(frame)
    assert "predicted as average: 2." in printed
    assert 'typical values: 1 ("kc4")' in printed
    assert table.student_seen.tolist() == (frame[STUDENT] < "student11").tolist()
    assert table.unseen_kc.tolist() == (frame[KC] == "kc4").tolist()
    assert table[OWN].isna().tolist() == table.student_seen.tolist()
    students = read_csv(tmp_path / "out" / "new_students.csv")
    assert students.student.tolist() == ["student11", "student12"]


def test_outcomes_reach_only_their_own_column(predict):
    _, with_outcomes = predict(simulated())
    _, without = predict(simulated().drop(columns=OUTCOME))
    pd.testing.assert_series_equal(without.afm_s_error_rate, with_outcomes.afm_s_error_rate)
    assert without[OWN].isna().all()


def test_a_file_that_is_no_model_exits_with_2(tmp_path):
    export = saved(simulated(), tmp_path / "x.txt")
    assert "no saved model" in run("predict", export, export, "--out", tmp_path / "o", status=2)
