"""The adjusted estimates, items' difficulties and advice, where items differ and KCs are thin."""

import numpy as np
import pandas as pd
import pytest
from mixed_examples import course
from scipy.special import expit

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT


def fit_simulated(model, **design):
    export, truth, _ = skillfit.simulate(**design)
    fit = skillfit.fit(export, model=model)
    return fit, truth.set_index("kc").loc[fit.kcs.kc].reset_index()


def test_intervals_cover_the_truth_although_items_differ():
    """Intervals that took the items as alike would cover about 60% of these intercepts."""
    fit, truth = fit_simulated(
        "afm",
        steps=40_000,
        students=200,
        kcs=150,
        kcs_per_student=20,
        items_per_kc=4,
        item_sd=1,
        slip=0,
    )
    for name in ("intercept", "slope"):
        low, centre, high = (fit.kcs[f"{name}_{part}"] for part in ("low", "adjusted", "high"))
        assert 0.9 < truth[name].between(low, high).mean() < 0.99
        np.testing.assert_allclose(centre, (low + high) / 2)
    assert fit.kcs.slope_adjusted.mean() == pytest.approx(truth.slope.mean(), rel=0.05)
    assert fit.kcs.slope.mean() < 0.95 * truth.slope.mean()


def test_averaging_over_students_removes_the_bias_of_short_records():
    """With four steps a student, best values of the students would flatten every slope."""
    fit, truth = fit_simulated("afm", steps=40_000, students=10_000, kcs=1, slip=0)
    assert fit.kcs.slope_adjusted[0] == pytest.approx(truth.slope[0], abs=0.02)
    assert fit.kcs.intercept_adjusted[0] == pytest.approx(truth.intercept[0], abs=0.06)
    assert np.std(fit.students.intercept_adjusted) ** 2 + np.mean(
        fit.students.intercept_se**2
    ) == pytest.approx(1, abs=0.12)


def test_the_adjusted_slip_is_the_true_one():
    fit, truth = fit_simulated("afm+s", steps=30_000, students=150, kcs=10, item_sd=0.8, slip=0.1)
    kcs = fit.kcs
    assert fit.slip_p_value < 1e-6
    assert kcs.slip_probability_adjusted.median() == pytest.approx(0.1, abs=0.015)
    assert ((kcs.slip_low < 0.1) & (kcs.slip_high > 0.1)).mean() >= 0.8
    # Slips show where students come to know the KC, and there the interval is the KC's own.
    widths, known = kcs.slip_high - kcs.slip_low, truth.intercept + 15 * truth.slope > 3
    assert widths[known].between(0.01, 0.06).all()
    assert widths[~known].max() > 0.1


@pytest.mark.parametrize("seed", [0, 1])
def test_thin_kcs_that_look_like_slipping_are_not_called_so(seed):
    design = {"steps": 5000, "students": 15, "kcs": 500, "items_per_kc": 2, "slip": 0}
    fit, _ = fit_simulated("both", **design, seed=seed)
    plain, slipping = (model.stats["log_likelihood"] for model in fit.models.values())
    assert slipping > plain + 10
    assert fit.slip_p_value > 0.01


def test_items_table_equals_grouped_means_and_ranks_items_as_a_mixed_model_does():
    frame = course()
    fit = skillfit.fit(frame, model="afm")
    by_item = frame.assign(wrong=frame[OUTCOME] != "correct", rate=1 - fit.predict(frame)).groupby(
        "Problem Name"
    )
    items = fit.items.set_index("problem")
    assert items.kc.tolist() == by_item[KC].first().tolist()
    assert items.students.tolist() == by_item[STUDENT].nunique().tolist()
    assert items.observations.tolist() == by_item.size().tolist()
    np.testing.assert_allclose(items.error_rate, by_item.wrong.mean())
    np.testing.assert_allclose(items.predicted_error_rate, by_item.rate.mean())
    assert np.corrcoef(items.difficulty, items.error_rate - items.predicted_error_rate)[0, 1] > 0.9
    mixed = skillfit.fit(frame, model="mixed", item_effects=True).items
    for name in ("difficulty", "difficulty_low", "difficulty_high"):
        np.testing.assert_allclose(items[name], mixed[name], atol=0.12)


def curves(shapes, students, first=1):
    """`shapes` has each KC's intercept, slope and opportunities."""
    random = np.random.default_rng(0)
    rows = [
        (f"s{s}", kc, str(first + t), "correct" if random.random() < expit(a + b * t) else "hint")
        for kc, (a, b, practice) in shapes.items()
        for s in range(students)
        for t in range(practice)
    ]
    return pd.DataFrame(rows, columns=[STUDENT, KC, OPPORTUNITY, OUTCOME])


SHAPES = {
    "flat": (0.5, 0, 12),
    "flat and costly": (0, 0, 14),
    "hard": (-2, 0.2, 6),
    "easy": (3, 0.1, 8),
    "fine": (-0.5, 0.3, 10),
}


def test_advice_names_each_trouble_and_its_cost():
    frame = curves(SHAPES, 300)
    table = skillfit.fit(frame, model="afm").categories().set_index("kc").loc[list(SHAPES)]
    assert table.advice.tolist() == [
        "no learning",
        "no learning",
        "more practice",
        "less practice",
        "",
    ]
    errors = frame[frame[OUTCOME] == "hint"][KC].value_counts()
    assert table.cost.tolist() == [*errors[list(SHAPES)[:3]], 2400, 0]
    assert "at opportunity 6 is 7" in table.advice_reason["hard"]


def test_a_few_students_are_no_ground_for_advice():
    table = skillfit.fit(curves(SHAPES, 9), model="afm").categories()
    assert set(table.advice) == {""}


def test_advice_reads_the_observed_opportunities_only():
    table = skillfit.fit(curves({"late": (3, -0.04, 50)}, 60, first=900), model="afm").categories()
    assert table.advice[0] != "less practice"
    table = skillfit.fit(curves({"late": (3, 0.02, 50)}, 60, first=900), model="afm").categories()
    assert "at opportunity 900" in table.advice_reason[0]


def test_mastery_is_not_extrapolated_far():
    fit = skillfit.fit(curves({"near": (0, 0.4, 4), "far": (-2, 0.15, 4)}, 1500), model="afm")
    found = fit.mastery().set_index("kc")
    assert found.mastery["far"] == "unknown: far beyond the observed practice"
    assert (found.mastery["near"], found.opportunities_to_mastery["near"]) == (
        "extrapolated",
        pytest.approx(8, abs=1),
    )
