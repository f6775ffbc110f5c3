"""Rolling transactions up by DataShop's definitions."""

import pandas as pd
import pytest

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, read_text_table, run, saved, simulated

COLUMNS = ["Time", "Problem Name", "Step Name", "Outcome", KC]


@pytest.fixture
def roll(tmp_path):
    def roll(frame, *options):
        run("rollup", saved(frame, tmp_path / "tx.txt"), "--out", tmp_path / "steps.txt", *options)
        return read_text_table(tmp_path / "steps.txt")

    return roll


def one_student(*rows, **more):
    frame = pd.DataFrame(rows, columns=COLUMNS).assign(**{STUDENT: "s"}, **more)
    return frame.assign(Time=frame.Time.map(lambda t: f"2024-03-05 10:{t}" if len(t) == 5 else t))


@pytest.mark.parametrize("shuffled", [False, True])
def test_simulated_transactions_roll_up_to_the_simulated_steps(roll, shuffled):
    design = {"kcs_per_step": 3, "kc_models": 2}
    transactions = simulated(transactions=True, **design)
    found = roll(transactions.sample(frac=1, random_state=0) if shuffled else transactions)
    pd.testing.assert_frame_equal(found, simulated(**design), check_dtype=False)


def test_attempts_counts_times_and_durations(roll):
    transactions = one_student(
        ("00:10", "p", "x", "HINT", "a"),
        ("00:20", "p", "y", "CORRECT", "a"),
        ("00:25", "p", "", "", ""),
        ("00:30", "p", "x", "INCORRECT", "a"),
        ("00:45", "p", "x", "CORRECT", "a"),
        ("00:50", "p", "z", "INCORRECT", "b"),
        **{"Duration (sec)": ["10", "10", "5", "5", "15", "5"]},
    )
    steps = roll(transactions)
    shown = ["Step Name", OUTCOME, "Incorrects", "Hints", "Corrects", KC, OPPORTUNITY]
    assert steps[shown].to_numpy().tolist() == [
        ["y", "correct", "0", "0", "1", "a", "1"],
        ["x", "hint", "1", "1", "1", "a", "2"],
        ["z", "incorrect", "1", "0", "0", "b", "1"],
    ]
    times = steps.filter(like="Time").map(lambda time: time[-5:])
    assert times.to_numpy().tolist() == [
        ["00:10", "00:20", "00:20", "00:20"],
        ["00:00", "00:10", "00:45", "00:45"],
        ["00:45", "00:50", "", "00:50"],
    ]
    assert steps.filter(like="Duration").to_numpy().tolist() == [
        ["10", "10", "."],
        ["30", ".", "30"],
        ["5", ".", "5"],
    ]


def test_steps_of_the_same_second_start_together(roll):
    times = ["00:01", "00:09", "00:09"]
    steps = roll(one_student(*[(t, "p", str(n), "CORRECT", "a") for n, t in enumerate(times)]))
    assert steps["Step Start Time"].str[-5:].tolist() == ["", "00:01", "00:01"]


def test_returning_to_a_problem_is_a_new_view(roll):
    steps = roll(
        one_student(*[(f"00:0{at}", p, "x", "CORRECT", "a") for at, p in enumerate("ppqp")])
    )
    assert steps["Problem View"].tolist() == ["1", "1", "2"]
    assert steps["Corrects"].tolist() == ["2", "1", "1"]


START = "Problem Start Time"


def starting(*clocks):
    return {START: [clock and f"2024-03-05 10:{clock}" for clock in clocks]}


def test_resubmissions_join_the_view_that_started_with_them(roll):
    rows = [(time, "p", "x", "INCORRECT", "a") for time in ("00:10", "00:20", "05:10")]
    views = {"Problem View": ["1", "2", "3"]}
    steps = roll(one_student(*rows, **views, **starting("00:05", "00:05", "05:00")))
    assert steps[["Problem View", "Incorrects"]].to_numpy().tolist() == [["1", "2"], ["3", "1"]]


def test_a_blank_view_is_the_first_and_hides_a_later_first_view(roll):
    rows = [(f"0{at}:00", p, "x", "INCORRECT", "a") for at, p in enumerate("pqpp")]
    views = {"Problem View": ["", "", "", "1"]}
    steps = roll(one_student(*rows, **views, **starting("", "", "", "02:50")))
    assert steps[["Problem Name", "Problem View", "Incorrects"]].to_numpy().tolist() == [
        ["q", "1", "1"],
        ["p", "1", "2"],
    ]


def test_without_views_each_start_of_a_problem_is_one(roll):
    rows = [(f"0{at}:30", "p", "x", "CORRECT", "a") for at in range(3)]
    steps = roll(one_student(*rows, **starting("00:00", "00:00", "02:00")))
    assert steps[["Problem View", "Corrects"]].to_numpy().tolist() == [["1", "2"], ["2", "1"]]


def test_a_step_with_no_start_has_no_duration_and_an_unknown_attempt_is_an_error(roll):
    rows = [("00:10", "p", "x", "STUDY", "a"), ("20:00", "p", "y", "CORRECT", "a")]
    steps = roll(one_student(*rows, **starting("00:00", "00:00"), **{"Duration (sec)": "10"}))
    assert steps.filter(like="Duration").to_numpy().tolist() == [["10", ".", "10"], [".", ".", "."]]


def test_conditions_have_their_types_and_belong_to_all_of_a_step(roll):
    rows = [("00:10", "p", "x", "HINT", "a"), ("00:20", "p", "x", "CORRECT", "a")]
    conditions = {"Condition Name": ["slow", "fast"], "Condition Type": "pace"}
    conditions |= {"Condition Name.1": "z", "Condition Type.1": ["", ""]}
    assert roll(one_student(*rows, **conditions)).Condition.tolist() == [
        "z, fast (pace), slow (pace)"
    ]


def test_time_zones_decide_the_order(roll):
    for early, late in (("12:00:00+02:00", "11:00:00Z"), ("01:50:00 EDT", "01:10:00 EST")):
        rows = [(f"2024-11-03 {t}", "p", t, "CORRECT", "a") for t in (late, early)]
        assert roll(one_student(*rows))["Step Name"].tolist() == [early, late]


def test_tutor_performed_transactions_are_counted_and_can_be_left_out():
    rows = [("00:10", "p", "x", "CORRECT", "a"), ("00:20", "p", "x", "INCORRECT", "a")]
    transactions = one_student(*rows, **{"Student Response Subtype": ["tutor-performed", ""]})
    steps = skillfit.read_steps(transactions)
    assert steps.correct.tolist() == [1]
    assert steps.notes[-1].startswith("1 transactions are tutor-performed")
    where = steps.notes[-1].split('"')[1]
    assert skillfit.read_steps(transactions, where=where).correct.tolist() == [0]


def test_overlapping_exports_roll_up_once(roll):
    transactions = simulated(transactions=True)
    assert roll(pd.concat([transactions, transactions[100:300]])).equals(roll(transactions))


def test_a_column_of_the_transactions_comes_with_their_steps():
    transactions = simulated(transactions=True).assign(School=lambda f: f[STUDENT].str[-1])
    steps = skillfit.read_steps(transactions)
    assert steps.column("school").tolist() == [name[-1] for name in steps.student]


def test_equal_step_names_in_two_units_are_two_steps(roll):
    rows = [("00:01", "p", "x", "CORRECT", "a"), ("00:02", "p", "x", "HINT", "a")]
    steps = roll(one_student(*rows, **{"Level (Unit)": ["one", "two"]}))
    assert steps["Problem Hierarchy"].tolist() == ["Unit one", "Unit two"]


def test_study_and_blank_outcomes_are_unknown_but_count_as_opportunities(roll):
    words = ["STUDY", "", "CORRECT", "INCORRECT"]
    steps = roll(
        one_student(*[(f"00:0{n}", "p", str(n), word, "a") for n, word in enumerate(words)])
    )
    assert steps[OUTCOME].tolist() == ["unknown", "unknown", "correct", "incorrect"]
    assert steps[OPPORTUNITY].tolist() == ["1", "2", "3", "4"]


def test_dates_that_read_both_ways_need_their_order(roll):
    transactions = one_student(
        ("01/02/2024 10:00", "p", "x", "CORRECT", "a"), ("02/01/2024 10:00", "p", "y", "HINT", "a")
    )
    with pytest.raises(skillfit.InputError, match=r"row 1: .*day first.*--date-order mdy"):
        skillfit.read_steps(transactions)
    assert roll(transactions, "--date-order", "mdy")["Step Name"].tolist() == ["x", "y"]
    assert roll(transactions, "--date-order", "dmy")["Step Name"].tolist() == ["y", "x"]
