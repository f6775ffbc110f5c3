"""Models that earlier versions saved open whole, and predict as they did. Never save them anew."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import skillfit
from examples import KC, ROOT, SHIPPED, STUDENT, dense_design, read_text_table

# Both models of format 2 were fitted to simulate(steps=240, students=6, kcs=3, kcs_per_step=2,
# items_per_kc=3, item_sd=1, slip=0.15, seed=3). There, student1 ends kc1 at opportunity FITTED.
FITTED = 19
LATER_STEPS = pd.DataFrame(
    [("student1", "problem2", "kc1"), ("new", "problem1", "kc1~~kc2"), ("new", "other", "kc2")],
    columns=[STUDENT, "Problem Name", KC],
).assign(**{"Problem Hierarchy": "Unit 1", "Step Name": "answer"})


def stored(name):
    path = ROOT / "test" / "test_data" / f"model_format_{name}.json"
    return skillfit.load(path), json.loads(path.read_bytes())


def test_format_1_predicts_as_version_0_1_0_did():
    model, saved = stored("1")
    predicted = model.predict(SHIPPED)
    released = [0.26564984835588, 0.30203124636698, 0.86131000023999, 0.80382776338791]
    np.testing.assert_allclose(predicted[[0, 1, 1199, 2399]], released, atol=1e-12)
    students, kcs, practice, _ = dense_design(read_text_table(SHIPPED))
    own = pd.DataFrame(saved["kcs"]).set_index("kc")
    logit = students @ saved["students"]["intercept"] + kcs @ own.intercept + practice @ own.slope
    np.testing.assert_allclose(predicted, expit(logit) * (1 - kcs @ own.slip_probability))


def test_format_2_of_afm_s_goes_on_counting():
    model, saved = stored("2_afm_s")
    theta, beta, gamma, tau, (tau_0,) = (
        saved["weights"][name] for name in ("student", "intercept", "slope", "tau", "tau_0")
    )
    knowing = [
        theta[0] + beta[0] + gamma[0] * FITTED,
        np.mean(theta) + beta[0] + beta[1],
        np.mean(theta) + beta[1] + gamma[1],
    ]
    steady = [tau_0 + tau[0], tau_0 + tau[0] + tau[1], tau_0 + tau[1]]
    np.testing.assert_allclose(model.predict(LATER_STEPS), expit(knowing) * expit(steady))


def test_format_2_of_iafm_knows_its_students_slopes_and_its_items():
    model, saved = stored("2_iafm")
    weights = {name: np.array(values) for name, values in saved["weights"].items()}
    beta, gamma, item = weights["intercept"], weights["slope"], weights["item"]
    pace = weights["fixed_slope"][0] + gamma
    logits = weights["fixed_intercept"] + [
        weights["student"][0]
        + beta[0]
        + item[1]
        + (pace[0] + weights["student_slope"][0]) * FITTED,
        beta[0] + beta[1] + item[0],
        beta[1] + pace[1],
    ]
    np.testing.assert_allclose(model.predict(LATER_STEPS), expit(logits))


@pytest.mark.parametrize("name", ["1", "2_afm_s", "2_iafm"])
def test_nothing_that_was_saved_is_lost(name):
    model, saved = stored(name)
    assert model.stats == saved["stats"]
    for table, columns in ((model.kcs, saved["kcs"]), (model.students, saved["students"])):
        found = table[list(columns)].astype(object).replace({np.nan: None})
        assert found.to_dict("list") == columns
