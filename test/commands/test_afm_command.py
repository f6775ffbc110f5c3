"""The files of `skillfit afm`, read as a researcher's next tool would."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from lxml import html
from PIL import Image
from scipy.special import expit

import skillfit
from examples import (
    KC,
    OPPORTUNITY,
    OUTCOME,
    STUDENT,
    dense_design,
    log_of,
    read_csv,
    read_text_table,
    run,
    saved,
    simulated,
)

COLUMNS = {
    "model_fit": "kc_model model log_likelihood unpenalized_log_likelihood aic bic parameters "
    "observations rmse converged",
    "cv_rmse": "kc_model model cv_type rmse",
    "cv_folds": "kc_model model cv_type rmse repeat fold",
    "kc_parameters": "model kc intercept intercept_probability slope slip_probability "
    "observations flag",
    "student_parameters": "model student intercept",
    "predictions": "row student correct afm_error_rate afm_s_error_rate",
}
PREDICTED = "Predicted Error Rate (Default)"


@pytest.fixture(scope="module")
def frame():
    frame = simulated(2000, 20, kcs_per_step=2, kc_models=2).sample(frac=1, random_state=0)
    frame = frame.reset_index(drop=True)
    frame.loc[3, [KC, OPPORTUNITY]] = ""
    frame.loc[4, OUTCOME] = "unknown"
    return frame


@pytest.fixture(scope="module")
def out(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("afm")
    formats = [f"--plot-format={kind}" for kind in ("png", "svg", "pdf")]
    printed = run("afm", saved(frame, folder / "x.txt"), "--out", folder / "out", *formats)
    assert 'KC model "Default"' in printed
    assert "Left out of the fit: 1 with no KC; 1 with no outcome" in printed
    return folder / "out"


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_start_with_their_documented_columns(out, name):
    expected = COLUMNS[name].split()
    assert list(read_csv(out / f"{name}.csv"))[: len(expected)] == expected


def test_the_parameter_files_reproduce_the_predictions(frame, out):
    tagged = frame[frame[KC] != ""]
    students, kcs, practice, _ = dense_design(tagged)
    predictions = read_csv(out / "predictions.csv").loc[tagged.index]
    for model, column in (("AFM", "afm_error_rate"), ("AFM+S", "afm_s_error_rate")):
        kc = read_csv(out / "kc_parameters.csv").query("model == @model").set_index("kc")
        student = read_csv(out / "student_parameters.csv").query("model == @model")
        theta = students.to_numpy() @ student.intercept
        chance = expit(theta + kcs @ kc.intercept + practice @ kc.slope)
        if model == "AFM+S":
            chance *= expit(kc.tau_0.iloc[0] + kcs @ kc.tau)
            np.testing.assert_allclose(kc.slip_probability, 1 - expit(kc.tau_0 + kc.tau))
        np.testing.assert_allclose(predictions[column], 1 - chance, atol=1e-12)


def test_the_fit_table_follows_from_the_predictions(out):
    steps = read_csv(out / "predictions.csv").dropna()
    fit = read_csv(out / "model_fit.csv").iloc[0]
    theta = read_csv(out / "student_parameters.csv").query("model == 'AFM'").intercept
    likelihood = np.log(np.abs(steps.correct - steps.afm_error_rate)).sum()
    assert (fit.observations, fit.parameters) == (1998, 20 + 2 * 4)
    assert fit.unpenalized_log_likelihood == pytest.approx(likelihood)
    assert fit.log_likelihood == pytest.approx(likelihood - (theta**2).sum() / 2)
    assert fit.aic == pytest.approx(2 * 28 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(28 * np.log(1998) - 2 * fit.log_likelihood)


def test_every_row_comes_back_in_order(frame, out):
    predictions, steps = (
        read_csv(out / "predictions.csv"),
        read_text_table(out / "student_step.txt"),
    )
    assert predictions.row.tolist() == list(range(1, 2001))
    assert predictions.student.tolist() == frame[STUDENT].tolist()
    assert np.flatnonzero(predictions.afm_error_rate.isna()).tolist() == [3]
    assert np.flatnonzero(predictions.correct.isna()).tolist() == [4]
    assert steps.drop(columns=PREDICTED).to_dict() == frame.drop(columns=PREDICTED).to_dict()
    np.testing.assert_allclose(pd.to_numeric(steps[PREDICTED]), predictions.afm_s_error_rate)


def test_the_library_gives_the_same_numbers(frame, out):
    written = pd.read_csv(out / "cv_rmse.csv", float_precision="round_trip")
    np.testing.assert_array_equal(skillfit.cross_validate(frame).rmse.rmse, written.rmse)
    assert skillfit.load(out / "afm_s.json").stats == skillfit.fit(frame).stats


def test_figures_and_a_self_contained_page(out):
    stems = ["001_kc1", "002_kc2", "003_kc3", "004_kc4", "all_kcs"]
    for kind in ("png", "svg", "pdf"):
        assert sorted(path.stem for path in out.glob(f"learning_curves/*.{kind}")) == stems
    with Image.open(out / "learning_curves" / "all_kcs.png") as image:
        assert image.size == (900, 600)
    page = html.parse(out / "report.html")
    assert page.xpath("//h2")[0].text == "Findings"
    assert {link[0] for link in page.xpath("//@src | //@href")} == {"#"}


def test_the_run_is_recorded(out):
    record = json.loads((out / "run.json").read_text())
    checksum = hashlib.sha256((out.parent / "x.txt").read_bytes()).hexdigest()
    assert record["inputs"] == [{"file": "x.txt", "sha256": checksum}]
    assert {"seed": 0, "folds": 3, "kc_model": "Default"}.items() <= record["options"].items()
    assert record["versions"]["numpy"] == np.__version__


def test_many_kcs_draw_few_curves_but_any_on_request(tmp_path):
    export = saved(simulated(900, 5, 30), tmp_path / "x.txt")
    quick = ("afm", export, "--out", tmp_path / "out", "--model", "afm", "--cv", "none")
    for options, drawn in (([], 25), (["--curves", "kc30"], 2), (["--curves", "all"], 31)):
        run(*quick, *options)
        assert len(list((tmp_path / "out" / "learning_curves").iterdir())) == drawn


def test_long_work_shows_progress_on_a_terminal_only(tmp_path, monkeypatch):
    arguments = ("afm", saved(simulated(), tmp_path / "x"), "--out", tmp_path, "--no-plots")
    monkeypatch.setattr("skillfit.cli.progress_bar._QUIET_SECONDS", 0)
    assert "%|" not in run(*arguments)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    assert "Fitting:   0%|" in run(*arguments)


def test_a_skipped_kind_of_cross_validation_is_explained(tmp_path):
    printed = run("afm", saved(simulated(99, 2), tmp_path / "x"), "--out", tmp_path, "--no-plots")
    assert "No student cross-validation: 3 folds need 3 students" in printed
    assert read_csv(tmp_path / "cv_rmse.csv").cv_type.nunique() == 3


@pytest.mark.parametrize("outcome", ["correct", "hint"])
def test_a_single_step(outcome, tmp_path):
    run("afm", saved(log_of(("s", "a", outcome)), tmp_path / "x"), "--out", tmp_path)
    assert read_csv(tmp_path / "model_fit.csv").observations.tolist() == [1, 1]


def test_transactions_and_plain_logs_give_the_rollups_fit(tmp_path):
    steps = simulated()
    log = steps[[STUDENT, KC, OUTCOME]].set_axis(["who", "skill", "ok"], axis=1)
    mapping = ["--student-column=who", "--kc-column=skill", "--outcome-column=ok"]
    expected = skillfit.fit(steps).stats["log_likelihood"]
    for frame, options in ((simulated(transactions=True), []), (log, mapping)):
        run("afm", saved(frame, tmp_path / "x"), "--out", tmp_path, "--no-plots", *options)
        assert read_csv(tmp_path / "model_fit.csv").log_likelihood[1] == expected
        assert skillfit.fit(tmp_path / "student_step.txt").stats["log_likelihood"] == expected


def test_folds_and_writers_beside_the_other_work_change_no_byte(frame, tmp_path, monkeypatch):
    file = saved(frame, tmp_path / "x.txt")
    monkeypatch.setattr("skillfit.read.text_source._PIECE", 20_000)

    def written(jobs):
        out = tmp_path / str(jobs)
        run("afm", file, "--out", out, "--jobs", jobs, "--no-plots", "--cv-predictions")
        results = [*out.glob("*.csv"), *out.glob("*.txt"), *out.glob("afm*.json")]
        return {path.name: path.read_bytes() for path in results}

    alone = written(1)
    monkeypatch.setattr("skillfit.study.fitting._THREADS_FROM_TAGS", 1)
    assert written(3) == alone and alone["cv_folds.csv"].count(b"\n") == 25
