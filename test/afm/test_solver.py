"""The solver reaches the optimum that other solvers find, also on awkward data."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dense_reference import DenseModel
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, dense_design, log_of, simulated
from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solver import minimise
from skillfit.afm.terms import AFM_TERMS
from skillfit.data.simulate import SimulatedExport
from skillfit.settings import SimulationOptions
from skillfit.study.sample import select_sample

both_models = pytest.mark.parametrize("model", ["afm", "afm+s"])


def flags_of(fit):
    return dict(zip(fit.kcs.kc, fit.kcs.flag, strict=True))


@pytest.mark.parametrize("kcs_per_step", [1, 2])
def test_afm_agrees_with_statsmodels_glm(kcs_per_step):
    """With the students as an offset and no limit reached, the KC weights are a plain GLM's."""
    frame = simulated(6000, 200, 5, kcs_per_step=kcs_per_step, slip=0)
    fit = skillfit.fit(frame, model="afm")
    assert set(fit.kcs.flag) == {""}
    students, kcs, practice, correct = dense_design(frame)
    theta = fit.students.intercept.to_numpy()
    glm = sm.GLM(
        correct, np.hstack([kcs, practice]), sm.families.Binomial(), students.to_numpy() @ theta
    ).fit(tol=1e-12)
    np.testing.assert_allclose(np.r_[fit.kcs.intercept, fit.kcs.slope], glm.params, atol=1e-5)
    np.testing.assert_allclose(fit.predict(frame), glm.fittedvalues, atol=1e-5)
    assert fit.stats["unpenalized_log_likelihood"] == pytest.approx(glm.llf)
    # The ridge penalty's own condition: theta is the sum of the student's residuals.
    np.testing.assert_allclose(students.T @ (correct - glm.fittedvalues), theta, atol=1e-4)


def assert_at_scipys_minimum(frame, model):
    fit = skillfit.fit(frame, model=model)
    assert fit.stats["converged"]
    minimum = DenseModel(frame, model != "afm").minimum(fit)
    assert -fit.stats["log_likelihood"] == pytest.approx(minimum, abs=1e-4)


@both_models
@pytest.mark.parametrize("kcs_per_step", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_scipy_finds_the_same_minimum(model, kcs_per_step, seed):
    frame = simulated(400, 8, 4, kcs_per_step=kcs_per_step, slip=0.15, seed=seed)
    assert_at_scipys_minimum(frame, model)


@pytest.mark.parametrize(("model", "slip"), [("afm", 0), ("afm+s", 0.1)])
@pytest.mark.parametrize("kcs_per_step", [1, 2])
def test_simulated_parameters_are_recovered(model, slip, kcs_per_step):
    export = SimulatedExport(
        SimulationOptions(200_000, 400, 8, kcs_per_step=kcs_per_step, slip=slip)
    )
    fit = skillfit.fit(export, model=model)
    np.testing.assert_allclose(fit.kcs.intercept, export.intercept, atol=0.25)
    np.testing.assert_allclose(fit.kcs.slope, export.slope, rtol=0.1, atol=0.02)
    assert np.corrcoef(fit.students.intercept, export.theta)[0, 1] > 0.9
    if slip:
        # Slips show only where students come to know the KC, here within some 60 opportunities.
        learnt = export.intercept + 60 * export.slope > 5
        assert learnt.sum() >= 4
        np.testing.assert_allclose(fit.kcs.slip_probability[learnt], slip, atol=0.02)


@both_models
def test_kcs_with_one_outcome_stop_at_their_limits_and_are_flagged(model):
    frame = simulated()
    frame.loc[frame[KC] == "kc1", OUTCOME] = "correct"
    frame.loc[frame[KC] == "kc2", OUTCOME] = "hint"
    fit = skillfit.fit(frame, model=model)
    assert fit.stats["converged"]
    assert fit.kcs.intercept[:2].tolist() == [10, -10]
    assert fit.kcs.intercept_low[0] > 1
    assert fit.kcs.intercept_high[1] < -1
    assert fit.kcs.intercept_adjusted.between(-9, 9).all()
    assert "always_correct" in flags_of(fit)["kc1"]
    assert "never_correct" in flags_of(fit)["kc2"]


@both_models
def test_kcs_that_only_occur_together_are_named(model):
    frame = simulated(2000, 40, slip=0)
    alone = skillfit.fit(frame, model=model)
    twins = frame[KC] == "kc1"
    frame.loc[twins, KC] = "kc1~~twin"
    frame.loc[twins, OPPORTUNITY] += "~~" + frame[OPPORTUNITY]
    fit = skillfit.fit(frame, model=model)
    assert fit.stats["converged"]
    assert fit.stats["log_likelihood"] >= alone.stats["log_likelihood"] - 1e-4
    assert fit.inseparable_kcs == [["kc1", "twin"]]
    kcs = fit.kcs.set_index("kc")
    assert kcs.flag.str.contains("not_identified").tolist() == [True, False, False, False, True]
    assert kcs.loc[["kc1", "twin"], ["intercept_low", "slope_low"]].isna().all(axis=None)
    assert kcs.intercept_low["kc2"] < kcs.intercept["kc2"]


@both_models
def test_one_student(model):
    assert_at_scipys_minimum(simulated(200, 1), model)


@both_models
def test_thousands_of_kcs_that_each_student_meets_once(model):
    frame = simulated(9000, 10, 30, items_per_kc=100).drop_duplicates([STUDENT, "Problem Name"])
    fit = skillfit.fit(frame.assign(**{KC: frame["Problem Name"], OPPORTUNITY: "1"}), model=model)
    assert fit.stats["converged"]
    assert len(fit.kcs) > 2000
    assert fit.kcs.flag.str.contains("slope_not_identified").all()
    assert (fit.kcs.slope == 0).all()


@pytest.mark.parametrize("kcs_per_step", [1, 3])
def test_the_size_of_the_blocks_changes_nothing(kcs_per_step, monkeypatch):
    frame = simulated(3000, 60, 8, kcs_per_step=kcs_per_step)
    frame.loc[frame[STUDENT].isin(["student07", "student30"]), OUTCOME] = ""
    known = skillfit.fit(frame[frame[STUDENT] < "student20"])
    whole = skillfit.fit(frame).predict(frame), known.new_students(frame).intercept
    for module in ("design", "blocks"):
        monkeypatch.setattr(f"skillfit.afm.{module}.CACHED_STEPS", 70)
    np.testing.assert_allclose(skillfit.fit(frame).predict(frame), whole[0], atol=1e-6)
    np.testing.assert_allclose(known.new_students(frame).intercept, whole[1], atol=1e-6)


def test_forgetting_holds_the_slope_at_zero():
    rows = [(f"s{s}", "a", "correct" if t < s else "incorrect") for s in range(8) for t in range(8)]
    fit = skillfit.fit(log_of(*rows), model="afm")
    assert (fit.kcs.slope[0], fit.kcs.flag[0]) == (0, "slope_at_zero")


def test_large_opportunities_do_not_overflow():
    frame = simulated()
    frame[OPPORTUNITY] = (frame[OPPORTUNITY].astype(int) * 100_000).astype(str)
    fit = skillfit.fit(frame)
    assert fit.stats["converged"]
    assert np.isfinite(fit.predict(frame)).all()


any_step = st.tuples(
    st.sampled_from("stu"),
    st.sampled_from(["a", "b", "c", "a~~b", "b~~c~~a"]),
    st.sampled_from(["correct", "incorrect"]),
)


@settings(max_examples=60)
@given(st.lists(any_step, min_size=1, max_size=40))
def test_any_small_log_converges_and_slips_never_hurt(rows):
    afm, afm_s = (skillfit.fit(log_of(*rows), model=model) for model in ("afm", "afm+s"))
    assert afm.stats["converged"]
    assert afm_s.stats["converged"]
    assert afm_s.stats["log_likelihood"] >= afm.stats["log_likelihood"]
    for kcs in (afm.kcs, afm_s.kcs):
        assert kcs.slope.between(0, 5).all()
        assert kcs.intercept.between(-10, 10).all()
        assert ((kcs.flag != "") | kcs.intercept_se.notna()).all()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 3), st.permutations(["a b", "Z", "é", "007"]))
def test_row_order_and_kc_names_change_nothing(seed, kcs_per_step, names):
    frame = simulated(500, 10, kcs_per_step=kcs_per_step, seed=seed)
    renamed = dict(zip(["kc1", "kc2", "kc3", "kc4"], names, strict=True))
    changed = frame.sample(frac=1, random_state=seed)
    changed[KC] = changed[KC].replace(renamed, regex=True)
    one, other = skillfit.fit(frame), skillfit.fit(changed)
    assert other.stats["log_likelihood"] == pytest.approx(one.stats["log_likelihood"], abs=1e-4)
    chances = pd.Series(other.predict(changed), changed.index).sort_index()
    np.testing.assert_allclose(chances, one.predict(frame), atol=1e-3)


@pytest.mark.parametrize("held", ["student", "kc"])
def test_held_weights_stay_and_the_others_reach_their_best(held):
    sample = select_sample(skillfit.read_steps(simulated(600, 15, 4)), "Default")
    objective = Objective(Layout(Blocks(sample.design, sample.correct), AFM_TERMS))
    start = np.random.default_rng(0).uniform(0, 0.3, objective.layout.size)
    objective.hold(start, held)
    found, at = minimise(objective, start), objective.layout.slices[held]
    bounds = list(zip(objective.lower, objective.upper, strict=True))
    best = optimize.minimize(objective.value, start, bounds=bounds, tol=1e-12)
    assert found.converged and (found.weights[at] == start[at]).all()
    assert found.value == pytest.approx(best.fun, abs=1e-5)
