"""Real exports give the right steps, and real transactions DataShop's own rollup."""

import pandas as pd
import pytest

import skillfit
from examples import OUTCOME, STUDENT, contents, read_text_table, run

STEP = [STUDENT, "Problem Hierarchy", "Problem Name", "Problem View", "Step Name"]
STEPS = {
    "ds76_tx_full.xlsx": 5104,
    "ds76_tx_summerschool.txt": 5104,
    "ds76_step_first230.txt": 230,
    "ds96_step.txt": 951,
    "ds96_step_bareCR.txt": 951,
    "ds96_tx.txt": 951,
    "ds96_tx_bom.csv": 951,
    "ds1_step_9999.txt": 9999,
    "ds1_tx_9999.txt": 8160,
    "ds1_tx_Rdots.txt": 4608,
    "ds1_step_18rows.zip": 18,
    "oli_a_step.txt": 229,
    "oli_a_tx_blankrows.txt": 229,
    "ds2846_tx_notutf8.txt": 1865,
    "ds1465_tx_study.txt": 2074,
    "mathia_step_multikc.txt": 1999,
    "memtest_step.txt": 2043,
    "kdd_ct_truncated.csv": 18220,
}
LOGS = {
    "assistments09_sample.csv": (10791, "user_id", "skill_name", "correct"),
    "statics.tsv": (189297, "user_id", "skill_id", "correct"),
    "ds293_bkt.tdt": (10052, "anon_student_id", "KC", "success"),
}


@pytest.mark.parametrize("file", STEPS)
def test_exports_run_through_the_main_job(real_data, file, tmp_path):
    run("afm", real_data / file, "--out", tmp_path, "--no-plots")
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == STEPS[file]
    assert pd.read_csv(tmp_path / "model_fit.csv").converged.all()


@pytest.mark.parametrize("file", LOGS)
def test_plain_logs(real_data, file):
    rows, *names = LOGS[file]
    columns = dict(zip(("student", "kc", "outcome"), names, strict=True))
    steps = skillfit.read_steps(real_data / file, columns=columns, codes={"incorrect": 2})
    assert len(steps) == rows


def test_lost_line_breaks_are_named(real_data):
    with pytest.raises(skillfit.InputError, match="line breaks"):
        skillfit.read_steps(real_data / "ds96_step_no_newlines.txt")


@pytest.fixture
def pair(real_data, tmp_path):
    """Our rollup and DataShop's, on the steps that both have."""

    def pair(transactions, steps):
        run("rollup", real_data / transactions, "--out", tmp_path / "steps.txt")
        ours = read_text_table(tmp_path / "steps.txt").set_index(STEP)
        theirs = pd.read_csv(real_data / steps, sep="\t", dtype=str, keep_default_na=False)
        return ours.align(theirs.set_index(STEP), "inner")

    return pair


def tags_of(steps, model):
    cells = zip(steps[f"KC ({model})"], steps[f"Opportunity ({model})"], strict=True)
    return [sorted(zip(k.split("~~"), o.split("~~"), strict=True)) for k, o in cells]


def assert_same_attempts(ours, theirs):
    columns = [OUTCOME, "Incorrects", "Hints", "Corrects", *ours.filter(like="Duration")]
    assert ours[columns].equals(theirs[columns])


def test_geometry(pair, tmp_path):
    ours, theirs = pair("ds76_tx_full.xlsx", "ds76_step_first230.txt")
    models = [name[4:-1] for name in ours if name.startswith("KC (")]
    assert len(ours) == 230
    assert "Original" in models
    assert ours[OUTCOME].equals(theirs[OUTCOME])
    for model in models:
        assert tags_of(ours, model) == tags_of(theirs, model), model
    stats = skillfit.fit(tmp_path / "steps.txt", kc_model="Original", model="afm").stats
    assert (stats["observations"], round(stats["log_likelihood"], 4)) == (5104, -2501.0114)


def test_ds1(pair):
    ours, theirs = pair("ds1_tx_9999.txt", "ds1_step_9999.txt")
    assert len(ours) == 8160
    assert_same_attempts(ours, theirs)
    for model in ("Default", "Single-KC", "Unique-step"):
        assert tags_of(ours, model) == tags_of(theirs, model)


def test_ds96_whose_views_are_often_blank(real_data):
    """The two exports have other student ids, so students are named by their first time."""
    theirs = pd.read_csv(real_data / "ds96_step.txt", sep="\t", quoting=3, na_values=".")
    ours, theirs = (
        steps.assign(**{STUDENT: steps.groupby(STUDENT)["First Transaction Time"].transform("min")})
        .set_index(STEP)
        .sort_index()
        for steps in (skillfit.rollup(real_data / "ds96_tx.txt"), theirs)
    )
    assert_same_attempts(ours, theirs)
    assert tags_of(ours, "Default") == tags_of(theirs, "Default")
    times = [steps.filter(like="Time").fillna("").to_numpy().tolist() for steps in (ours, theirs)]
    assert times[0] == times[1]


def test_problem_start_times_stand_in_for_views(real_data):
    path = real_data / "ds2846_tx_notutf8.txt"
    transactions = pd.read_csv(path, sep="\t", quoting=3, dtype=str, encoding="cp1252")
    assert len(skillfit.rollup(transactions.drop(columns="Problem View"))) == 1865


def test_kc_model_exports_join_to_every_step(real_data):
    path, table = real_data / "ds76_step.txt", "ds76_kc_model_export{}.txt"
    single = skillfit.read_steps(path, kc_table=real_data / table.format(""))
    multi = skillfit.read_steps(path, kc_table=real_data / table.format("_multi"))
    assert single.usable("My New KCM").sum() == 5104
    assert len(single.step_ids) == len(multi.step_ids) == 139
    for model in ("DecompArithDiam", "Lasso Model"):
        assert multi.counts_opportunities(model)
        assert contents(multi, model) == contents(single, model)


def test_assistments_needs_no_options(real_data):
    steps = skillfit.read_steps(real_data / "assistments09_sample.csv")
    assert steps.describe_columns(steps.choose_kc_model(None)) == (
        'Columns: student "user_id", KC "skill_name", outcome "correct", item "problem_id".'
    )


def test_oli_differs_only_in_the_order_of_steps_within_one_second(pair):
    ours, theirs = pair("oli_a_tx_blankrows.txt", "oli_a_step.txt")
    assert len(ours) == 229
    assert_same_attempts(ours, theirs)
    started = [pd.to_datetime(s["Step Start Time"]).dt.floor("min") for s in (ours, theirs)]
    assert started[0].tolist() == started[1].tolist()
    second = ours["Correct Transaction Time"].replace("", None).fillna(ours["Step End Time"])
    for model in ("Modules", "MyKCModel", "Item Model", "Single-KC"):
        assert ours[f"KC ({model})"].equals(theirs[f"KC ({model})"])
        one, other = (
            steps.groupby([STUDENT, second])[f"Opportunity ({model})"].agg(sorted)
            for steps in (ours, theirs)
        )
        assert one.equals(other)
