"""What the rows of each layout mean."""

import numpy as np
import pandas as pd
import pytest

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, contents, log_of, saved, simulated
from skillfit.data.responses import read_responses
from skillfit.read.options import ReadOptions


@pytest.fixture
def frame():
    return simulated(300, 6, kcs_per_step=3)


def read(source, **options):
    return contents(skillfit.read_steps(source, **options))


def test_rows_that_stay_out_of_the_fit_are_counted_and_predicted_where_possible():
    frame = log_of(
        ("s", "a", "Correct"),
        ("s", "a~~b", "HINT"),
        ("s", "", "correct"),
        ("s", "b", "unknown"),
        ("s", "b", ""),
        ("", "a", "incorrect"),
    )
    steps = skillfit.read_steps(frame)
    assert steps.left_out("Default") == {
        "no KC": 1,
        "no outcome of correct, incorrect or hint": 2,
        "no student": 1,
    }
    fit = skillfit.fit(steps)
    assert fit.stats["observations"] == 2
    assert np.isnan(fit.predict(steps)).tolist() == [False, False, True, False, False, False]


def test_the_default_kc_model_is_the_first_with_values():
    frame = simulated(kc_models=3).assign(**{KC: "", OPPORTUNITY: ""})
    assert skillfit.fit(frame).kc_model == "Merged 1"
    assert skillfit.fit(frame, kc_model="KC (merged 2)").kc_model == "Merged 2"


def test_opportunities_come_from_the_file(frame):
    late = log_of(("s", "a", "correct"), ("s", "a", "hint")).assign(**{OPPORTUNITY: ["6679", "7"]})
    assert read(late)["entries"] == [(0, "a", 6679), (1, "a", 7)]


@pytest.mark.parametrize("without", [[OPPORTUNITY], [OPPORTUNITY, "Row"]])
def test_absent_opportunities_are_counted_in_the_order_of_work(frame, without):
    shuffled = frame.sample(frac=1, random_state=0)
    assert read(shuffled.drop(columns=without)) == read(shuffled)


def test_a_kc_may_be_called_na():
    frame = log_of(("s", "NA", "correct"), ("s", "NA", "hint")).assign(**{OPPORTUNITY: ["1", "NA"]})
    assert read(frame)["entries"] == [(0, "NA", 1)]


def test_a_kc_listed_twice_counts_once():
    assert read(log_of(("s", "a~~a~~b", "correct")))["entries"] == [(0, "a", 1), (0, "b", 1)]


def test_kdd_cup_layout(frame, tmp_path):
    kdd = frame.rename(columns={KC: "KC(Default)", OPPORTUNITY: "Opportunity(Default)"})
    kdd["Correct First Attempt"] = kdd.pop(OUTCOME).eq("correct").astype(int).astype(str)
    assert read(saved(kdd, tmp_path / "kdd.csv")) == read(frame)


@pytest.mark.parametrize("without", [[], [OPPORTUNITY], ["Row"]])
def test_a_row_for_each_kc_is_still_one_observation(frame, without):
    split = frame.assign(**{name: frame[name].str.split("~~") for name in (KC, OPPORTUNITY)})
    split = split.explode([KC, OPPORTUNITY]).drop(columns=without)
    assert len(split) > len(frame)
    assert read(split) == read(frame)


def test_a_plain_log_through_a_column_mapping(frame):
    log = pd.DataFrame(
        {
            "user": frame[STUDENT],
            "skill": frame[KC],
            "result": frame[OUTCOME].eq("correct").map({True: "right", False: "wrong"}),
            "when": frame["Step End Time"],
        }
    )[::-1]
    columns = {"student": "User", "kc": "skill", "outcome": "result", "order": "when"}
    codes = {"correct": "right", "incorrect": "wrong"}
    assert read(log, columns=columns, codes=codes) == read(frame[::-1])


def test_lines_may_lack_their_last_blank_cells(frame, tmp_path):
    frame.loc[5, [KC, OPPORTUNITY]] = ""
    path = saved(frame, tmp_path / "x.txt")
    path.write_text("".join(line.rstrip("\t") + "\n" for line in path.read_text().splitlines()))
    assert read(path) == read(frame)


def test_a_last_cell_that_may_be_cut_off_is_pointed_out(frame, tmp_path):
    path = saved(frame.iloc[:, :-1], tmp_path / "x.txt")
    assert skillfit.read_steps(path).notes == ()
    path.write_bytes(path.read_bytes()[:-1])
    assert "Row 300, the last" in skillfit.read_steps(path).notes[0]


def test_a_matrix_from_an_export_holds_first_attempts(frame):
    first = frame.drop_duplicates([STUDENT, "Problem Name"])
    expected = first.assign(y=first[OUTCOME].eq("correct").astype(float)).pivot(
        index=STUDENT, columns="Problem Name", values="y"
    )
    expected = expected.loc[:, expected.nunique() == 2]
    responses = read_responses(frame.sample(frac=1, random_state=0))
    assert responses.items == [f"{problem} / answer" for problem in expected]
    np.testing.assert_array_equal(responses.values, expected)


def test_wide_long_and_headless_matrices_agree(tmp_path):
    values = np.random.default_rng(1).integers(0, 2, (12, 4))
    wide = pd.DataFrame(values, [f"s{n:02}" for n in range(12)], list("abcd"))
    long = wide.rename_axis(index="student", columns="item").stack().rename("correct").reset_index()
    np.savetxt(tmp_path / "bare.csv", values, "%d", ",")
    for source in (wide, wide.astype(bool), wide.map("{:.0E}".format), long, tmp_path / "bare.csv"):
        np.testing.assert_array_equal(read_responses(source).values, values)


def test_other_codes_are_named_and_never_guessed():
    values = np.random.default_rng(1).choice([1, 2, 9], (20, 4))
    with pytest.raises(skillfit.InputError, match=r'"2", "9".*--correct-code'):
        read_responses(pd.DataFrame(values))
    options = ReadOptions(codes={"correct": 2, "incorrect": 1, "missing": 9})
    found = read_responses(pd.DataFrame(values), options).values
    np.testing.assert_array_equal(found, np.where(values == 9, np.nan, values - 1))
