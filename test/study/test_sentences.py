"""The sentences of summaries and pages say what the tables and the input do."""

import pandas as pd

import skillfit
from examples import KC, STUDENT, simulated
from skillfit.report.afm.findings import warnings_of
from skillfit.report.page_data import lay_out
from skillfit.report.search.findings import describe_data, explain_move


def test_a_comparison_counts_the_students_whom_the_best_predicts_better():
    frame = simulated(1500, 30, 4)
    comparison = skillfit.compare(frame, model="afm", cv="student", repeats=1)
    gap = comparison.tables["paired_differences"].iloc[0]
    best, baseline = comparison.ranking.student_rmse
    assert 0 < gap.students_better < 15
    assert (
        f"It clearly beats the baseline, which has students but no KCs: its RMSE is {best:.4f} "
        f"against {baseline:.4f}, and it is the lower for {30 - gap.students_better} of 30 students"
    ) in repr(comparison)


def test_a_search_names_its_start_and_explains_each_kind_of_move():
    frame = simulated(4000, 100, 2, hidden_splits=1, slip=0)
    options = {"factors": "Default", "split_by": "factors", "cv": "none"}
    found = skillfit.search(frame, **options)
    size = "100 students, 1 KC, 4,000 of 4,000 steps in the fit."
    assert describe_data(found)[0].endswith(f'"Textbook" (the file\'s first with values): {size}')
    named = skillfit.search(frame, kc_model="Textbook", **options)
    assert describe_data(named)[0].endswith(f'"Textbook": {size}')
    (move,) = found.moves.itertuples()
    what, how_much = explain_move(move)
    assert what.startswith("One side is harder")
    assert what.endswith('On the first side, "Default" is kc1.')
    assert how_much.startswith(f"It gains {move.gain:.1f} in log-likelihood, where")
    assert "does not carry over" in explain_move(move._replace(evidence="transfer"))[0]
    assert "either KC helps the other" in explain_move(move._replace(move="merge"))[0]


def test_a_page_shows_a_p_value_as_a_bound_only_where_it_rounds_to_zero():
    table = pd.DataFrame({"p_value": [0.5, 0.0123, 1e-9], "gain": [0, 1.5, 2.25]})
    rows = pd.DataFrame(lay_out(table, 3, {}).rows)
    assert rows.p_value.tolist() == ["0.5000", "0.0123", "< 0.0001"]
    assert rows.gain.tolist() == ["0.00", "1.50", "2.25"]


def test_a_comparison_of_groups_that_did_not_converge_is_warned_of(monkeypatch):
    frame = simulated()
    frame["Condition"] = (frame[STUDENT] <= "student06").astype(str)
    assert warnings_of(skillfit.fit(frame, model="afm", group="Condition")) == []
    monkeypatch.setattr("skillfit.afm.laplace._MAX_STEPS", 1)
    (warning,) = warnings_of(skillfit.fit(frame, model="afm", group="Condition"))
    assert "groups did not converge" in warning


def test_a_factor_called_data_is_not_taken_for_the_data_alone():
    frame = simulated(4000, 100, 2, hidden_splits=1, slip=0)
    found = skillfit.search(frame.assign(data=frame[KC]), factors="data", cv="none")
    assert found.moves[["by", "one_kc"]].to_numpy().tolist() == [["column data", "pair1 / kc1"]]
