"""What the components' jobs write, checked in this process."""

from pathlib import Path

import numpy as np
import pytest
from component_examples import AFM, ODD_KCS, ODD_MODEL, QUICK, header_of, odd_export, records
from lxml import html
from scipy.special import expit

from examples import KC, OPPORTUNITY, SHIPPED, STUDENT, read_csv, read_text_table, saved, simulated
from skillfit.errors import InputError
from skillfit.tigris.jobs import run_afm, run_count
from skillfit.tigris.options import in_tigris_words


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("afm")
    run_afm(SHIPPED, folder, {"plots": "false"})
    return folder


def test_model_values_hold_the_fits_and_the_cross_validation(out):
    fits, rmse = read_csv(out / "model_fit.csv"), read_csv(out / "cv_rmse.csv")
    models = records(out / "model_values.xml")
    assert [(m["name"], m["type"]) for m in models] == [("Default", "AFM"), ("Default", "AFM+S")]
    for field in ("log_likelihood", "AIC", "BIC"):
        assert [float(m[field]) for m in models] == pytest.approx(fits[field.lower()].tolist())
    for kind in ("unstratified", "stratified", "student_blocked", "item_blocked"):
        expected = rmse["rmse"][rmse["cv_type"] == kind.removesuffix("_blocked")]
        assert [float(m[f"{kind}_cv"]) for m in models] == pytest.approx(expected.tolist())


def test_the_parameters_reproduce_the_student_steps_predictions(out):
    parameters = {(p["type"], p["name"]): p for p in records(out / "parameters.xml")}
    steps = read_text_table(out / "student_step.txt")

    def field(name, kind="Skill", column=KC):
        return np.array([float(parameters[kind, key][name]) for key in steps[column]])

    logit = field("intercept", "Student", STUDENT) + field("intercept")
    logit += field("slope") * (steps[OPPORTUNITY].astype(int) - 1)
    correct = expit(logit) * expit(field("slip_intercept") + field("slip"))
    written = steps["Predicted Error Rate (Default)"].astype(float)
    np.testing.assert_allclose(1 - correct, written, atol=1e-6)


def test_transactions_give_the_results_of_their_rollup(tmp_path):
    for kind in ("steps", "transactions"):
        frame = simulated(2400, 40, transactions=kind == "transactions")
        export = saved(frame, tmp_path / f"{kind}.txt")
        run_afm(export, tmp_path / kind / "afm", QUICK | {"model": "AFM"})
        run_count(export, tmp_path / kind / "count", {"plots": "false"})
    for name in ("afm/model_values.xml", "afm/parameters.xml", "count/skill_count.csv"):
        from_transactions = (tmp_path / "transactions" / name).read_text()
        assert from_transactions == (tmp_path / "steps" / name).read_text()


def test_a_plain_log_becomes_a_student_step_file(tmp_path):
    log = simulated()[[STUDENT, KC, "First Attempt"]].set_axis(["who", "skill", "mark"], axis=1)
    log["mark"] = log["mark"].map({"correct": "pass"}).fillna("fail")
    given = {"student_column": "who", "kc_column": "skill", "outcome_column": "mark"}
    given |= {"correct_code": "pass", "incorrect_code": "fail", **QUICK}
    run_afm(saved(log, tmp_path / "log.txt"), tmp_path / "out", given)
    steps = read_text_table(tmp_path / "out" / "student_step.txt")
    assert (steps["First Attempt"] == "correct").tolist() == (log["mark"] == "pass").tolist()
    assert steps["Predicted Error Rate (skill)"].astype(float).between(0, 1).all()


def test_comparing_kc_models_fills_the_optional_outputs_for_that_run_only(tmp_path):
    ranking, page = (tmp_path / output.file for output in AFM.schema.outputs if output.optional)
    run_afm(SHIPPED, tmp_path, QUICK | {"compare_kc_models": "true", "model": "AFM"})
    assert {"Default", "Merged 1", "Merged 2"} <= set(read_csv(ranking)["kc_model"])
    declared = AFM.schema.outputs[9].columns
    assert tuple(header_of(ranking, ",")[: len(declared)]) == declared
    assert "Merged 2" in page.read_text(encoding="utf-8")
    run_afm(SHIPPED, tmp_path, QUICK | {"model": "AFM"})
    assert not ranking.exists()
    assert not page.exists()


def test_users_text_stays_text(tmp_path, out):
    given = QUICK | {"kc_model": f"KC ({ODD_MODEL})"}
    run_afm(odd_export(tmp_path / "odd.txt"), tmp_path / "out", given)
    kcs = [p["name"] for p in records(tmp_path / "out/parameters.xml") if p["type"] == "Skill"]
    assert sorted(kcs) == sorted(ODD_KCS)
    page, plain = (html.parse(folder / "report.html") for folder in (tmp_path / "out", out))
    assert set(ODD_KCS) <= {cell.text_content() for cell in page.iter("td")}
    assert [s.text for s in page.iter("script")] == [s.text for s in plain.iter("script")]


def test_characters_that_xml_cannot_hold_are_spelt_out(tmp_path):
    frame = simulated(kcs=2)
    frame[KC] = frame[KC].map(dict(zip(sorted(set(frame[KC])), ["a\x01b", "a\x02b"], strict=True)))
    run_afm(saved(frame, tmp_path / "in.txt"), tmp_path / "out", QUICK)
    kcs = [p["name"] for p in records(tmp_path / "out/parameters.xml") if p["type"] == "Skill"]
    assert sorted(kcs) == [r"a\u0001b", r"a\u0002b"]


def test_a_name_that_lost_its_accents_is_restored_only_if_one_model_fits(tmp_path):
    frame, given = simulated(), QUICK | {"kc_model": "KC (Mod\ufffd\ufffdle)"}
    frame["KC (Modle)"] = frame["KC (Modèle)"] = frame[KC]
    run_afm(saved(frame, tmp_path / "one.txt"), tmp_path / "out", given)
    assert records(tmp_path / "out/model_values.xml")[0]["name"] == "Modèle"
    frame["KC (Modéle)"] = frame[KC]
    with pytest.raises(InputError, match="fits 2 of the KC models"):
        run_afm(saved(frame, tmp_path / "two.txt"), tmp_path / "out", given)


@pytest.mark.parametrize(
    ("said", "reworded"),
    [
        ("name it with --item-column.", 'name it with the option "Item column".'),
        ("give --date-order mdy or dmy.", 'give the option "Date order" set to mdy or dmy.'),
        ('no KC "--seed" here', 'no KC "--seed" here'),
        ("`skillfit train --match`", "`skillfit train --match`"),
        ("folds must be a whole number", 'The option "Folds" must be a whole number'),
    ],
)
def test_messages_name_options_as_the_panel_does(said, reworded):
    assert in_tigris_words(said) == reworded


def test_a_rerun_clears_what_the_server_left_in_subfolders(tmp_path):
    export, out = saved(simulated(kcs=2, kc_models=2), tmp_path / "x.txt"), tmp_path / "out"
    given = {"cv": "item", "model": "AFM"}
    for options in ({"compare_kc_models": "true"}, {"curves": "kc2"}):
        for path in filter(Path.is_file, out.glob("*")):
            path.unlink()
        run_afm(export, out, given | options)
    left = sorted(path.name for path in out.glob("*/**/*") if path.is_file())
    assert left == ["002_kc2.png", "all_kcs.png"]
