"""Learning curves, their categories, mastery, intervals and the test for slipping."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, log_of, simulated
from skillfit.data.simulate import SimulatedExport
from skillfit.settings import SimulationOptions


def test_curves_equal_grouped_means_with_wilson_intervals():
    frame = simulated(kcs_per_step=2)
    fit = skillfit.fit(frame)
    entries = frame.assign(
        kc=frame[KC].str.split("~~"),
        opportunity=frame[OPPORTUNITY].str.split("~~"),
        error=frame[OUTCOME] != "correct",
        predicted=1 - fit.predict(frame),
    ).explode(["kc", "opportunity"])
    entries = pd.concat([entries.assign(kc=""), entries]).astype({"opportunity": int})
    points = entries.groupby(["kc", "opportunity"])
    curves = fit.curves.set_index(["kc", "opportunity"])
    assert list(curves.index) == list(points.groups)
    np.testing.assert_array_equal(curves.students, points[STUDENT].nunique())
    np.testing.assert_allclose(curves.error_rate, points.error.mean())
    np.testing.assert_allclose(curves.afm_s_error_rate, points.predicted.mean())
    wilson = proportion_confint(points.error.sum(), points.size(), method="wilson")
    np.testing.assert_allclose([curves.error_low, curves.error_high], wilson, atol=1e-12)


ERRORS_OF_20_STUDENTS = {
    "good": [14, 9, 5, 2],
    "low and flat": [3, 2, 3, 1],
    "no learning": [6, 7, 7, 7],
    "still high": [18, 15, 12, 9],
    "too little data": [14, 2],
}


@pytest.fixture(scope="module")
def shaped():
    rows = [
        (f"s{student}", kc, "incorrect" if (student + 7 * at) % 20 < wrong else "correct")
        for kc, curve in ERRORS_OF_20_STUDENTS.items()
        for at, wrong in enumerate(curve)
        for student in range(20)
    ]
    return skillfit.fit(log_of(*rows))


def test_each_shape_of_curve_gets_its_category_and_a_reason(shaped):
    found = shaped.categories().set_index("kc")
    assert found.category.tolist() == found.index.tolist()
    assert found.reason["still high"] == "the error rate ends at 45.0%, not under 40%"


@pytest.mark.parametrize(
    ("threshold", "kc", "category"),
    [
        ({"high_error": 0.5}, "still high", "good"),
        ({"low_error": 0.4}, "no learning", "low and flat"),
        ({"min_points": 2}, "too little data", "good"),
        ({"min_students": 21}, "good", "too little data"),
        ({"min_slope": 3}, "good", "no learning"),
    ],
)
def test_thresholds_move_the_categories(shaped, threshold, kc, category):
    found = shaped.categories(skillfit.Thresholds(**threshold)).set_index("kc")
    assert found.category[kc] == category


def test_mastery_is_the_least_practice_that_reaches_the_level():
    fit = skillfit.fit(simulated(6000, 60, slip=0.1))
    kcs, needed = fit.kcs, fit.mastery(0.8).opportunities_to_mastery

    def chance(practice):
        start = fit.students.intercept_adjusted.mean() + kcs.intercept_adjusted
        return (1 - kcs.slip_probability_adjusted) * expit(start + kcs.slope_adjusted * practice)

    assert (chance(needed) >= 0.8).all()
    assert (chance(needed - 1) < 0.8).all()
    assert set(fit.mastery(0.99).mastery) == {"out of reach: slips too often"}


@pytest.mark.parametrize(
    ("errors", "state"),
    [
        ([18, 12, 6, 2, 0, 0, 0], "reached"),
        ([18, 15, 12, 9], "extrapolated"),
        ([10, 10, 10, 9], "unknown: no clear learning"),
        ([2, 6, 12, 16], "out of reach: no learning"),
    ],
)
def test_mastery_beyond_the_observed_practice_is_marked_or_withheld(errors, state):
    rows = [
        (f"s{student}", "a", "incorrect" if (student + 7 * at) % 20 < wrong else "correct")
        for at, wrong in enumerate(errors)
        for student in range(60)
    ]
    found = skillfit.fit(log_of(*rows), model="afm").mastery().iloc[0]
    assert found.mastery == state
    assert (found.opportunities_to_mastery < len(errors)) == (state == "reached")
    assert np.isnan(found.opportunities_to_mastery) == (":" in state)


@pytest.mark.parametrize(("model", "slip"), [("afm", 0), ("afm+s", 0.1)])
def test_intervals_cover_the_truth(model, slip):
    """A coarse guard. test/benchmarks/calibration.py measures the coverage closely."""
    covered = []
    for seed in range(25):
        export = SimulatedExport(
            SimulationOptions(5310, 59, 15, kcs_per_student=3, slip=slip, seed=seed)
        )
        kcs = skillfit.fit(export, model=model).kcs
        truth = pd.DataFrame(export.true_kcs).set_index("kc").loc[kcs.kc].reset_index()
        for name in ("intercept", "slope"):
            inside = truth[name].between(kcs[f"{name}_low"], kcs[f"{name}_high"])
            covered += inside[kcs[f"{name}_low"].notna() & (kcs.observations >= 200)].tolist()
    assert len(covered) > 500
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize(("slip", "least", "most"), [(0, 0, 2), (0.1, 17, 20)])
def test_slipping_is_claimed_only_where_students_slip(slip, least, most):
    designs = [
        SimulationOptions(5310, 59, 15, kcs_per_student=3, slip=slip, seed=s) for s in range(20)
    ]
    claims = sum(skillfit.fit(SimulatedExport(d)).slip_p_value < 0.01 for d in designs)
    assert least <= claims <= most
