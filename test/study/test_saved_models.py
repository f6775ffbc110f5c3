"""Saving, loading and applying a model."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import expit, logit

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, simulated


@pytest.fixture(scope="module")
def frame():
    return simulated(1500, 20, kcs_per_step=2)


@pytest.fixture(scope="module")
def model_file(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "afm_s.json"
    skillfit.fit(frame).save(path)
    return path


@pytest.mark.parametrize("model", ["afm", "afm+s"])
def test_a_saved_model_is_the_fitted_one_exactly(frame, model, tmp_path):
    fit = skillfit.fit(frame, model=model)
    fit.save(tmp_path / "model.json")
    loaded = skillfit.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(frame), fit.predict(frame))
    pd.testing.assert_frame_equal(loaded.kcs, fit.kcs, check_exact=True)
    pd.testing.assert_frame_equal(loaded.students, fit.students, check_exact=True)
    assert loaded.stats == fit.stats


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1, 2]", "no saved model"),
        (lambda text: text.replace('"slope": [0', '"slope": [1'), "checksum"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "upgrade"),
    ],
)
def test_damaged_and_newer_files_get_a_clear_error(model_file, tmp_path, damage, message):
    (tmp_path / "m.json").write_text(damage(model_file.read_text()))
    with pytest.raises(skillfit.InputError, match=message):
        skillfit.load(tmp_path / "m.json")


@given(st.floats(0, 0.999), st.binary(min_size=1, max_size=1))
def test_a_changed_byte_is_refused_or_changes_nothing(model_file, place, byte):
    data, path = model_file.read_bytes(), model_file.with_name("changed.json")
    at = int(place * len(data))
    path.write_bytes(data[:at] + byte + data[at + 1 :])
    try:
        loaded = skillfit.load(path)
    except skillfit.InputError:
        return
    pd.testing.assert_frame_equal(loaded.kcs, skillfit.load(model_file).kcs, check_exact=True)


def test_laying_the_file_out_anew_does_no_harm(model_file, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(model_file.read_text()), indent=4))
    assert skillfit.load(tmp_path / "m.json").stats == skillfit.load(model_file).stats


def test_unseen_students_are_average_and_unseen_kcs_typical(frame):
    fit = skillfit.fit(frame, model="afm")
    new = pd.DataFrame({STUDENT: "new", KC: ["kc2", "other", ""], OPPORTUNITY: ["3", "1", ""]})
    kcs = fit.kcs.set_index("kc")
    average, typical = fit.students.intercept.mean(), logit(expit(kcs.intercept).mean())
    assert abs(average) > 0.02
    expected = expit(
        average + np.array([kcs.intercept["kc2"] + 2 * kcs.slope["kc2"], typical, np.nan])
    )
    np.testing.assert_allclose(kcs.intercept_probability, expit(average + kcs.intercept))
    np.testing.assert_allclose(fit.predict(new), expected)


def test_new_students_maximise_their_own_penalised_likelihood(frame):
    is_new = frame[STUDENT] == "student20"
    fit = skillfit.fit(frame[~is_new], model="afm")
    chance, correct = fit.predict(frame[is_new]), frame[OUTCOME][is_new] == "correct"
    theta = optimize.brentq(lambda t: (correct - expit(logit(chance) + t)).sum() - t, -10, 10)
    theta += fit.students.intercept.mean()
    found = fit.new_students(frame)
    assert found.student.tolist() == ["student20"]
    assert found.intercept.item() == pytest.approx(theta, abs=1e-4)


def test_a_model_of_other_kcs_is_refused(frame, model_file):
    with pytest.raises(skillfit.InputError, match="None of the KCs"):
        skillfit.load(model_file).predict(frame.replace({KC: {"kc": "other"}}, regex=True))


def test_kcs_named_with_separate_accents_are_not_taken_for_unseen_ones(frame):
    items = frame[["Problem Name"]].drop_duplicates()
    odd = items["Problem Name"].str[-1].astype(int) % 2
    q_matrix = items.assign(**{"pe\u0301rime\u0300tre": odd, "aire": 1 - odd})
    steps = skillfit.read_steps(frame, kc_table=q_matrix)
    fit = skillfit.fit(steps, model="afm")
    rmse = np.sqrt(np.mean((fit.predict(steps) - steps.correct) ** 2))
    assert rmse == pytest.approx(fit.stats["rmse"])
