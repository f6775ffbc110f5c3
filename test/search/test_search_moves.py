"""The search finds what is there, for the right reason, and leaves the rest alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from search_examples import DECOYS, Course, recovery

import skillfit


def search(steps, kc_model, factors=(), **options):
    return skillfit.search(steps, kc_model=kc_model, factors=factors, cv="none", jobs=1, **options)


def reasons(found):
    return found.moves[["move", "by", "evidence"]].to_numpy().tolist()


def answered(steps, logit, seed=0):
    """`steps` with new outcomes, from this logit and an ability for each student."""
    random, student = np.random.default_rng(seed), steps["Anon Student Id"].factorize()[0]
    logit = logit + random.normal(size=student.max() + 1)[student]
    correct = random.random(len(steps)) < expit(logit)
    return steps.assign(**{"First Attempt": np.where(correct, "correct", "incorrect")})


def practice_of(steps, kc):
    return steps.groupby([steps["Anon Student Id"], kc]).cumcount()


@pytest.mark.parametrize("seed", range(4))
def test_a_hidden_split_is_named_after_its_factor_among_decoys(seed):
    found = search(Course().steps(seed), "Lumped", [*DECOYS, "hidden"])
    assert reasons(found)[0] == ["split", "hidden", "transfer"]
    assert found.moves.kc[0] == "k1"


@pytest.mark.parametrize("seed", range(3))
def test_the_data_alone_recover_a_hidden_split(seed):
    steps = Course(students=1000).steps(seed)
    found = search(steps, "Lumped")
    assert reasons(found)[0] == ["split", "data", "transfer"]
    assert recovery(steps, found) == 1
    assert found.moves.one_kc[0].startswith("k1 / like p0")


def test_the_data_alone_recover_all_kcs_from_one():
    steps = Course(students=1000, kcs=3, items=8).steps(1).assign(**{"KC (One)": "all"})
    assert recovery(steps, search(steps, "One"), ["k0", "k1", "k2"]) == 1


def test_a_word_in_the_step_names_is_a_factor():
    steps = Course().steps(0)
    steps["Step Name"] = steps.hidden.map({0: "find the area", 1: "find the side"})
    found = search(steps, "Lumped")
    assert reasons(found)[0] == ["split", "step name", "transfer"]
    assert recovery(steps, found) == 1
    assert "step name" not in search(steps, "Lumped", split_by="data").moves.by.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_halves_of_one_skill_are_merged(seed):
    found = search(Course().steps(seed), "Halved")
    assert reasons(found)[0] == ["merge", "data", "transfer"]
    assert found.moves.kc[0] == "k0a + k0b"


def test_kcs_that_share_a_step_are_not_merged():
    steps = Course().steps(0)
    shared = steps["Problem Name"][steps["KC (Halved)"] == "k0a"].iloc[0]
    steps.loc[steps["Problem Name"] == shared, "KC (Halved)"] = "k0a~~k0b"
    assert "merge" not in search(steps, "Halved").moves.move.tolist()


@pytest.mark.parametrize(
    "course",
    [
        Course(),
        Course(slip=0.15, pace_sd=0.5, shuffle=4, done=0.7),
        Course(passes=2, done=0.6, memory=1, talent_sd=0.7, mastery=4),
    ],
)
def test_transfer_is_rarely_claimed_from_the_true_model(course):
    runs = [search(course.steps(seed), "True", DECOYS).moves for seed in range(10)]
    assert sum((moves.evidence == "transfer").any() for moves in runs) <= 1


def test_items_that_are_all_alike_give_no_move_however_many_factors_are_tried():
    steps = Course(students=100, items=40, item_sd=0, slopes=(0.02, 0.05)).steps(0)
    item, random = steps["Problem Name"].factorize()[0], np.random.default_rng(0)
    noise = {f"noise {at}": random.integers(4, size=item.max() + 1)[item] for at in range(60)}
    assert search(pd.concat([steps, pd.DataFrame(noise)], axis=1), "True", [*noise]).moves.empty


@pytest.mark.parametrize(("gap", "steeper"), [(1.5, 0), (0, 0.25)])
def test_harder_or_slower_items_of_one_skill_are_difficulty(gap, steeper):
    steps = Course().steps(0)
    side = steps.hidden * (steps["KC (Lumped)"] == "k1")
    slope = 0.1 + steeper * side
    steps = answered(steps, slope * practice_of(steps, "KC (Lumped)") - 1 - gap * side)
    assert reasons(search(steps, "Lumped", [*DECOYS, "hidden"])) == [
        ["split", "hidden", "difficulty"]
    ]


def test_several_values_of_a_factor_leave_together():
    steps = Course(shuffle=0.01).steps(0)
    steps["topic"] = "topic " + (steps["Problem Name"].str[1:].astype(int) % 6).astype(str)
    steps = answered(steps, 1.0 * steps.topic.isin(["topic 1", "topic 4"]))
    found = search(steps.assign(**{"KC (One)": "all"}), "One", "topic", split_by="factors")
    assert found.moves[["one_kc", "other_kc"]].to_numpy().tolist() == [
        ["all / topic 1, topic 4", "all / other"]
    ]


def test_items_in_a_fixed_order_split_by_difficulty_alone():
    found = search(Course(shuffle=0.01).steps(0), "True")
    assert set(found.moves.evidence) == {"difficulty"}
    assert (found.moves.gain_needed >= np.log(found.stats["observations"])).all()
    assert (found.moves.bic_change < 0).all()
    rates = found.tables["move_items"].query("number == 1").groupby("kc").error_rate.mean()
    assert rates.idxmax().endswith("harder")
    assert rates.idxmin().endswith("easier")
    assert found.kc_table["KC (Search transfer)"].nunique() == 4


def test_items_seen_once_are_not_sorted_by_their_outcomes():
    steps = Course(students=100).steps(0)
    assert search(steps.assign(**{"Problem Name": steps.index}), "True").moves.empty


@pytest.mark.parametrize(("students", "moves"), [(4, 0), (5, 1)])
def test_a_few_students_bad_day_is_no_split(students, moves):
    steps = Course(students=100, item_sd=0).steps(0)
    stuck = (steps["Anon Student Id"] < f"learner{students:04}") & (steps["KC (True)"] == "k0")
    steps.loc[stuck, ["Step Name", "First Attempt"]] = "review", "incorrect"
    assert len(search(steps, "True").moves) == moves


def test_one_of_a_steps_kcs_is_split_and_the_others_stay():
    steps = Course(students=500).steps(0)
    shared = steps["decoy 1"] == 1
    logit = 0.25 * practice_of(steps, "KC (True)") + 0.05 * practice_of(steps, shared) * shared
    steps = answered(steps, logit - 1.5)
    steps["KC (Lumped)"] += np.where(shared, "~~reading", "")
    found = search(steps, "Lumped", "hidden")
    assert reasons(found) == [["split", "hidden", "transfer"]]
    cells = found.kc_table["KC (Search)"]
    assert cells.str.endswith("~~reading").sum() == steps["Problem Name"][shared].nunique()
    assert found.moves.bic_change[0] == pytest.approx(bic_change(found), rel=0.1)


def bic_change(found):
    return found.stats["bic"] - found.start.stats["bic"]


@pytest.mark.parametrize("kc_model", ["Lumped", "Halved"])
def test_the_moves_changes_in_bic_add_up_to_the_whole_fits(kc_model):
    found = search(Course(shuffle=4).steps(1), kc_model, "hidden")
    assert len(found.moves) > 1
    assert found.moves.bic_change.sum() == pytest.approx(bic_change(found), rel=0.05)
    assert found.moves.bic_change.sum() >= bic_change(found)


def test_steps_without_an_outcome_still_count_as_practice():
    steps = Course(students=500).steps(0)
    steps.loc[::3, "First Attempt"] = "study"
    found = search(steps, "Lumped", "hidden")
    curve = found.tables["move_curves"].query("number == 1 and when == 'after'")
    assert curve.opportunity.max() == 12
    assert (
        curve.students.sum()
        == ((steps["KC (Lumped)"] == "k1") & (steps["First Attempt"] != "study")).sum()
    )


def test_the_order_of_the_rows_changes_nothing():
    steps = Course(students=100, shuffle=4).steps(2)
    steps["Step Start Time"] = pd.date_range("2024-01-01", periods=len(steps), freq="min")
    one, other = (
        search(s, "Lumped", "hidden") for s in (steps, steps.sample(frac=1, random_state=0))
    )
    assert len(one.moves) > 1
    pd.testing.assert_frame_equal(one.moves, other.moves)
    pd.testing.assert_frame_equal(one.kc_table, other.kc_table)
