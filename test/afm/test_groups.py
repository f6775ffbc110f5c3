"""Differences between groups of students."""

import numpy as np
import pytest
from mixed_examples import course

import skillfit
from examples import OUTCOME, STUDENT, read_csv, run, saved


def groups_of(frame, **options):
    return skillfit.fit(frame, group="condition", **options).tables["groups"].set_index("term")


def test_differences_are_lme4s_and_their_errors_no_smaller():
    """glmer(y ~ t * condition + (t | student) + (t | kc), data, binomial), in lme4 1.1-31."""
    found = groups_of(course(), model="afm")
    np.testing.assert_allclose(found.estimate, [0.0909, 0.1211], atol=0.003)
    assert (found.se / [0.2832, 0.055]).between(0.97, 1.25).all()
    assert found[["group", "versus", "students", "versus_students"]].iloc[0].tolist() == [
        "b",
        "a",
        14,
        26,
    ]


def test_students_and_not_steps_are_the_units():
    """The same students' steps, four times over, tell little more about their groups."""
    few, many = (groups_of(course(24, kcs), model="mixed").se["intercept"] for kcs in (10, 40))
    assert many > 0.7 * few


def test_a_real_difference_is_found_and_reported(tmp_path):
    file = saved(course(150, head_start=1.0), tmp_path / "x.txt")
    said = run(
        "afm",
        file,
        "--out",
        tmp_path / "o",
        "--model=iafm",
        "--group=Condition",
        "--cv=none",
        "--no-plots",
    )
    assert '"b" (50 students) and "a" (100) differ in starting point' in said
    assert "do not clearly differ in learning rate" in said
    fixed = read_csv(tmp_path / "o" / "fixed_effects.csv").set_index("term")
    assert fixed.low["intercept: b - a"] < 1 < fixed.high["intercept: b - a"]
    curves = read_csv(tmp_path / "o" / "group_curves.csv")
    first = curves[curves.kc.isna() & (curves.opportunity == 1)]
    assert first.students.tolist() == [100, 50]
    assert first.error_rate.is_monotonic_decreasing


def test_blank_cells_take_their_students_group():
    frame = course()
    sparse = frame.assign(Condition=frame.Condition.mask(frame[STUDENT].duplicated(), ""))
    assert groups_of(sparse, model="afm").equals(groups_of(frame, model="afm"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda frame: frame[OUTCOME], "several values"),
        (lambda frame: frame.Condition.mask(frame[STUDENT] == "s0001", ""), "no value for 1 of 40"),
        (lambda frame: "same", "makes 1,"),
        (lambda frame: frame[STUDENT], "makes 40,"),
    ],
)
def test_a_column_that_makes_no_groups_is_refused_without_showing_a_cell(values, message):
    with pytest.raises(skillfit.InputError, match=message) as refusal:
        groups_of(course().assign(Condition=values))
    assert "s00" not in str(refusal.value)
