"""What Steps offers to the jobs: columns, items, added KC models and continued counts."""

import numpy as np
import pytest

import skillfit
from examples import KC, OPPORTUNITY, STUDENT, contents, log_of, simulated
from skillfit.study.history import history_of

FRAME = simulated(300, 6, kcs_per_step=2)


def test_any_column_comes_with_a_value_a_step():
    split = FRAME.assign(**{name: FRAME[name].str.split("~~") for name in (KC, OPPORTUNITY)})
    steps = skillfit.read_steps(split.explode([KC, OPPORTUNITY]))
    assert steps.column("step duration sec").tolist() == FRAME["Step Duration (sec)"].tolist()
    assert steps.has_column("HINTS")
    assert not steps.has_column("School")
    assert list(steps.columns(["hints", "School", "Corrects"])) == ["hints", "Corrects"]
    with pytest.raises(skillfit.InputError, match=r'no columns named "School".*"Hints"'):
        steps.column("School")


def test_items_name_each_item_number():
    steps = skillfit.read_steps(FRAME.drop(columns="Problem Hierarchy"))
    expected = [["", problem, "answer"] for problem in FRAME["Problem Name"]]
    assert steps.items.to_numpy()[steps.item].tolist() == expected
    assert list(steps.items) == ["problem_hierarchy", "problem", "step"]


def test_an_added_kc_model_has_its_opportunities_counted():
    steps = skillfit.read_steps(FRAME.sample(frac=1, random_state=0))
    kcs = dict(zip(FRAME["Problem Name"], FRAME[KC].str.split("~~"), strict=True))
    added = steps.with_kc_model("Again", steps.items.problem.map(kcs))
    assert contents(added, "Again") == contents(steps)
    assert (steps.kc_models, added.kc_models) == (["Default"], ["Default", "Again"])
    assert [added.counts_opportunities(model) for model in added.kc_models] == [False, True]


def test_counts_continue_from_earlier_steps():
    early = (FRAME.groupby(STUDENT).cumcount() < 20) & (FRAME[STUDENT] != "student2")
    earlier = history_of(skillfit.read_steps(FRAME[early]), "Default")
    later = skillfit.read_steps(FRAME[~early].drop(columns=OPPORTUNITY))
    read = skillfit.read_steps(FRAME[~early])
    assert contents(later.continuing("Default", earlier)) == contents(read) != contents(later)
    assert read.continuing("Default", earlier) is read
    assert np.array_equal(later.continuing("Default", earlier[:0]).rank, later.rank)


@pytest.mark.parametrize("other", ["AREA", "Area.", "\uff21rea"])
def test_names_that_may_be_one_stay_apart_and_are_pointed_out(other):
    rows = [("ann", "Area", "correct"), ("Ann", other, "hint"), ("bo", "Area-", "correct")]
    lines = skillfit.read_steps(log_of(*rows)).describe_reading("Default")
    students, kcs = (line for line in lines if "kept apart" in line)
    assert students.startswith("2 students")
    assert set(kcs.split('"')[1::2]) == {"Area", other}
    clean = skillfit.read_steps(log_of(rows[0], ("bo", "Area-", "hint")))
    assert not any("kept apart" in line for line in clean.describe_reading("Default"))
