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
