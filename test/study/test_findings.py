"""The findings of `skillfit afm` point the way that its tables do."""

import re

import pytest

import skillfit
from examples import STUDENT, simulated
from skillfit.report.afm.findings import findings_of


def finding(fit, words):
    (line,) = (line for line in findings_of(fit) if words in line)
    return line


@pytest.fixture(scope="module")
def slipping():
    return skillfit.fit(simulated(8000, 60, 3, slip=0.2), model="both", cv="student", jobs=1)


def test_slips_are_told_with_their_size_and_the_criteria_that_agree(slipping):
    slip = slipping.kcs.slip_probability_adjusted.median()
    assert slip == pytest.approx(0.2, abs=0.03)
    assert finding(slipping, "evidence of slipping") == (
        "There is evidence of slipping, allowing for students and items that differ (p < 0.001). "
        f"The median KC's adjusted slip is {slip:.1%}."
    )
    assert finding(slipping, "better by") == "AFM+S is better by AIC, BIC and student folds."
    assert "(95% correct) out of reach for 3 KCs" in finding(slipping, "Slips put")


def test_the_slope_is_that_of_the_model_that_the_evidence_favours(slipping):
    slope = slipping.kcs.slope_adjusted.median()
    assert f"is {slope:.3f} logits an opportunity (AFM+S)." in finding(slipping, "adjusted slope")
    steady = skillfit.fit(simulated(3000, 60, 3, slip=0), model="both")
    assert finding(steady, "of slipping").startswith("There is no clear evidence")
    assert finding(steady, "better by") == "AFM is better by AIC and BIC."
    slope = steady.tables["kc_parameters"].query("model == 'AFM'").slope_adjusted.median()
    assert f"is {slope:.3f} logits an opportunity (AFM)." in finding(steady, "adjusted slope")


def test_the_categories_are_counted(slipping):
    said = re.findall(r"(\d+) ([a-z ]+?)(?:,| and \b(?=\d)|\.)", finding(slipping, "categories"))
    counts = slipping.categories().category.value_counts()
    assert {category: int(count) for count, category in said} == counts.to_dict()


def test_a_mixed_models_effects_spreads_and_groups():
    frame = simulated(2000, 40, 5)
    frame["Class"] = (frame[STUDENT] <= "student15").map({True: "b", False: "a"})
    fit = skillfit.fit(frame, model="iafm", group="Class")

    def interval(row):
        return f"{row.estimate:.3f} logits (95% interval {row.low:.3f} to {row.high:.3f})"

    slope = fit.tables["fixed_effects"].set_index("term").loc["slope"]
    assert f"each opportunity adds {interval(slope)}" in finding(fit, "average KC")
    sd = fit.tables["variance_components"].query("other_term == ''").set_index(["group", "term"])
    students, pace, kcs = sd.value[
        [("student", "intercept"), ("student", "slope"), ("kc", "intercept")]
    ]
    assert f"{students:.2f} among students, {kcs:.2f} among KCs" in finding(fit, "Starting points")
    assert f"an SD of {pace:.4f} logits" in finding(fit, "learning rates have")
    assert finding(fit, "in starting point").startswith(
        'The groups "b" (15 students) and "a" (25) do not clearly differ in starting point: the '
        f"first minus the second is {interval(fit.tables['groups'].iloc[0])}"
    )
