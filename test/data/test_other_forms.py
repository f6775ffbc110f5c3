"""Rarer forms of the faults of plain logs and gradebooks, and sound files that resemble them."""

import numpy as np
import pandas as pd
import pytest
from course import advice, course, joined, read_log, read_matrix, truth

import skillfit

COURSE = course(30)
SINGLE = COURSE.assign(skill=COURSE.skill.str[:1])
CLEAN, LOG = truth(COURSE), joined(COURSE)
TURN = LOG.groupby("user").cumcount()
SHUFFLED = LOG.sample(frac=1, random_state=0)
ANSWERS = np.random.default_rng(0).integers(2, size=(40, 6))
WIDE = pd.DataFrame(ANSWERS).add_prefix("Q").rename("u{:02}".format).reset_index(names="id")


def advised(source, read=read_log):
    return read(source, advice(read, source))


@pytest.mark.parametrize(
    "words",
    ["unsolved,solved", "IsNotCorrect,IsCorrect", "bad,good", "-,+", ",1", "0,-1", "1/2,2/2"],
)
def test_guessed_meanings_of_outcomes(words):
    assert advised(LOG.assign(correct=np.array(words.split(","))[LOG.correct])) == CLEAN


def test_a_column_of_errors_is_advised_with_its_codes():
    assert advised(LOG.drop(columns="correct").assign(is_error=1 - LOG.correct)) == CLEAN


def test_items_worth_different_points_get_the_least_as_their_threshold():
    assert advised(LOG.assign(correct=LOG.correct * np.where(LOG.item < "q2", 3, 5))) == CLEAN
    assert np.array_equal(advised(WIDE.assign(Q1=5 * WIDE.Q1), read_matrix), ANSWERS)


def test_a_choice_or_a_flag_is_not_the_outcome():
    assert read_log(LOG.rename(columns={"correct": "accuracy"}).assign(response=TURN % 2)) == CLEAN
    assert read_log(LOG.assign(first_attempt=1)) == CLEAN


@pytest.mark.parametrize(
    "form",
    [
        "%y-%m-%d %H:%M:%S",
        "%Y:%m:%d %H:%M:%S",
        "%d-%b-%y %I.%M.%S.%f %p",
        "%d%b%y:%H:%M:%S",
        "%Y%m%d_%H%M%S",
        "[%Y-%m-%d %H:%M:%S +0000 UTC]",
    ],
)
def test_spellings_of_times(form):
    later = SHUFFLED.time + pd.Timedelta("25D")
    assert read_log(SHUFFLED.assign(time=later.dt.strftime(form))) == CLEAN


def test_unix_times_in_two_units():
    seconds = LOG.time.map(pd.Timestamp.timestamp).astype(int)
    assert read_log(LOG.assign(time=seconds * np.where(TURN < 9, 1000, 1))) == CLEAN


@pytest.mark.parametrize("unset", ["1970-01-01 00:00:00", "1900-01-01 00:00:00"])
def test_a_time_that_was_never_set_is_blank(unset):
    log = LOG.assign(time=LOG.time.dt.strftime("%Y-%m-%d %H:%M:%S").mask(TURN == 7, unset))
    assert read_log(log) == CLEAN
    assert advised(log[::-1]) == truth(COURSE[TURN != 7])


def test_tied_transactions_with_the_newest_first_go_backwards():
    names = {"user": "Anon Student Id", "item": "Problem Name", "correct": "Outcome"}
    days = LOG.assign(time=LOG.time.dt.date, **{"Step Name": "x", "Problem View": TURN})
    assert advised(days.rename(columns=names)[::-1]) == CLEAN


def test_errors_that_agree_by_chance_show_no_duplicates():
    hard = SINGLE.assign(correct=(SINGLE.index % 41 == 0).astype(int))
    assert read_log(
        joined(hard).drop(columns="time").assign(seconds=hard.index * 0.37 % 50)
    ) == truth(hard)


def test_a_clock_without_am_and_pm_does_not_reorder_the_file():
    noon = LOG.time + pd.Timedelta("7h")
    assert advised(LOG.assign(time=noon.dt.strftime("%Y-%m-%d %I:%M:%S"))) == CLEAN


def test_durations_and_dates_of_upkeep_stay_out_of_the_time():
    day, clock = SHUFFLED.time.dt.strftime("%Y%m%d"), SHUFFLED.time.dt.strftime("%H:%M:%S")
    assert (
        read_log(
            SHUFFLED.assign(duration=clock[::-1].to_numpy(), date=day)
            .drop(columns="time")
            .assign(start=clock)
        )
        == CLEAN
    )
    assert read_log(SHUFFLED.assign(updated_at=LOG.time.sort_values().to_numpy())) == CLEAN


def test_trials_that_start_again_in_each_session():
    log = SHUFFLED.drop(columns="time").assign(session=TURN // 10, trial=TURN % 10)
    assert advised(log) == read_log(log.sort_index()) == CLEAN


def test_a_number_that_falls_from_row_to_row_is_asked_about():
    assert advised(LOG.drop(columns="time").assign(event_id=7 * LOG.index + 100)[::-1]) == CLEAN


def test_copies_may_differ_in_their_source():
    assert (
        read_log(pd.concat([LOG[TURN < 20].assign(file=1), LOG[TURN > 9].assign(file=2)])) == CLEAN
    )


def test_stretches_that_recur_without_times_are_duplicates():
    log = LOG.drop(columns="time")
    assert advised(pd.concat([log[TURN < 20], log[TURN > 9]])) == CLEAN
    assert advised(pd.concat([log, log]).drop(columns="item")) == CLEAN


@pytest.mark.parametrize("without", [[], ["item"]])
def test_a_drill_that_repeats_its_items_in_order_is_practice(without):
    drill = pd.concat([SINGLE, SINGLE.assign(time=SINGLE.time + pd.Timedelta("30D"))])
    drill["correct"] = np.random.default_rng(0).integers(2, size=len(drill))
    assert read_log(joined(drill).drop(columns=["time", *without])) == truth(drill)


def test_a_row_for_each_skill_with_nothing_to_join_it_by_is_refused():
    bare = course(60).explode("skill")[["user", "skill", "correct"]]
    with pytest.raises(skillfit.InputError, match="a row for each KC"):
        read_log(bare)
    assert len(read_log(bare, "--duplicates keep")) == len(bare)


def test_rows_of_one_item_are_one_step_to_predict():
    rows = COURSE.explode("skill")[["user", "item", "skill"]]
    steps = skillfit.read_steps(rows)
    assert len(steps) == len(COURSE)
    assert steps.describe_reading("skill")[-1].endswith("rows and no outcomes to score.")


@pytest.mark.parametrize(
    "names", [("skill", "skill2"), ("KC_1", "KC_2"), ("main_tag", "second_tag")]
)
def test_kcs_in_several_columns(names):
    columns = {name: COURSE.skill.str[at] for at, name in enumerate(names)}
    assert advised(COURSE.drop(columns="skill").assign(**columns)) == CLEAN


def test_another_kc_model_is_no_further_column():
    split = LOG.skill.mask(LOG.item == "q1", "new")
    assert read_log(LOG.assign(skill2=split, skill3=LOG.item)) == CLEAN


@pytest.mark.parametrize("separator", ["#", "\t", "\u3001", "<br>", "$$", '","'])
def test_any_mark_between_kcs_is_asked_about(separator):
    quote = '"' * ('"' in separator)
    assert advised(LOG.assign(skill=quote + joined(COURSE, separator).skill + quote)) == CLEAN


@pytest.mark.parametrize(
    "names", ["1_1 1_2 2_1 2_2", "1/2 2/3 1/3 3/4", "add frac add_frac sub_frac"]
)
def test_marks_within_names_are_no_separators(names):
    named = SINGLE.assign(skill=[[names.split()[int(item[1:]) % 4]] for item in SINGLE.item])
    assert read_log(joined(named)) == truth(named)


def test_where_takes_the_spellings_of_r_and_refuses_what_it_cannot_do():
    for condition in ("user == 's01'", 'user="s01"'):
        assert len(skillfit.read_steps(LOG, where=condition)) == 30
    assert len(skillfit.read_steps(LOG, where="user!=nobody")) == len(LOG)
    for condition in ("correct>=1", "user!=s0*", "user!=s01,s02", "user!=s 01"):
        with pytest.raises(skillfit.InputError, match="--where"):
            skillfit.read_steps(LOG, where=condition)


def test_a_gradebooks_other_rows_are_no_students():
    points, means = (WIDE[:1].assign(id=label) for label in ("Points Possible", "Class average"))
    assert np.array_equal(read_matrix(pd.concat([points, means.assign(Q1=0.4), WIDE])), ANSWERS)


def test_a_melted_matrix_is_a_long_table():
    assert np.array_equal(read_matrix(WIDE.melt("id")), ANSWERS)


def test_occasions_go_by_their_numbers_or_are_asked_about():
    first = WIDE.melt("id")
    second = first.assign(value=1 - first.value)
    weeks = pd.concat([second.assign(test="Week 10"), first.assign(test="Week 9")])
    assert np.array_equal(advised(weeks, read_matrix), ANSWERS)
    unordered = pd.concat([first.assign(test="midterm"), second.assign(test="final")])
    assert advice(read_matrix, unordered) == "--where test=midterm"
