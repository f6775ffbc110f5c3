"""What the components' jobs write, checked in this process."""

import re
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pytest
from component_examples import ODD_KCS, ODD_MODEL, QUICK, clean_like_the_server, odd_export, records
from lxml import html
from scipy.special import expit

from examples import (
    KC,
    OPPORTUNITY,
    ROOT,
    SHIPPED,
    STUDENT,
    read_csv,
    read_text_table,
    saved,
    simulated,
)
from skillfit.errors import InputError
from skillfit.read.advice import AmbiguityError
from skillfit.tigris.jobs import run_afm, run_count, run_search
from skillfit.tigris.wording import in_tigris_words, refusal_in_tigris_words


def archived(out):
    with ZipFile(out / "results.zip") as archive:
        return set(archive.namelist())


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


@pytest.mark.parametrize("model", ["mixed", "iAFM", "PFA"])
def test_a_mixed_models_parameters_reproduce_its_predictions(tmp_path, model):
    frame = simulated(1500, 20, 5, kcs_per_step=2)
    run_afm(saved(frame, tmp_path / "in.txt"), tmp_path / "out", QUICK | {"model": model})
    found = {(p["type"], p["name"]): p for p in records(tmp_path / "out/parameters.xml")}
    (values,) = records(tmp_path / "out/model_values.xml")
    assert (values["likelihood"], values["item_effects"]) == ("marginal", "false")
    assert float(values["sd_student_intercept"]) > 0
    steps, earlier, logits = read_text_table(tmp_path / "out/student_step.txt"), Counter(), []
    for student, kcs, outcome in steps[[STUDENT, KC, "First Attempt"]].to_numpy():
        own, fixed = found["Student", student], float(values["fixed_intercept"])
        logit = fixed + float(own["intercept"])
        for kc in kcs.split("~~"):
            skill = found["Skill", kc]
            right, wrong = earlier[student, kc, True], earlier[student, kc, False]
            logit += float(skill["intercept"]) - float(skill["fixed_intercept"])
            logit += right * float(skill.get("success_slope", skill["slope"]))
            logit += wrong * float(skill.get("failure_slope", skill["slope"]))
            logit += (right + wrong) * float(own["slope"] or 0)
            earlier[student, kc, outcome == "correct"] += 1
        logits.append(logit)
    written = steps["Predicted Error Rate (Default)"].astype(float)
    np.testing.assert_allclose(1 - expit(logits), written, atol=1e-6)


def test_pfas_one_slope_is_the_mean_gain_of_an_opportunity(tmp_path):
    run_afm(SHIPPED, tmp_path, QUICK | {"model": "PFA", "item_effects": "true"})
    steps = read_text_table(SHIPPED)
    for kc in (p for p in records(tmp_path / "parameters.xml") if p["type"] == "Skill"):
        right = steps["First Attempt"][steps[KC] == kc["name"]] == "correct"
        gains = np.where(right, float(kc["success_slope"]), float(kc["failure_slope"]))
        assert float(kc["slope"]) == pytest.approx(gains.mean())


def test_a_rerun_keeps_and_archives_only_its_own_files(tmp_path):
    export, out = saved(simulated(kcs=2, kc_models=2), tmp_path / "x.txt"), tmp_path / "out"
    given = {"cv": "item", "model": "AFM"}
    run_afm(export, out, given | {"compare_kc_models": "true", "cv_predictions": "true"})
    assert {"comparison/ranking.csv", "cv_predictions.csv", "cv_rmse.csv"} <= archived(out)
    clean_like_the_server(out)
    run_afm(export, out, given | {"curves": "kc2"})
    left = sorted(path.name for path in out.glob("*/**/*") if path.is_file())
    assert left == ["002_kc2.png", "all_kcs.png"]
    files = {path.relative_to(out).as_posix() for path in out.rglob("[!.]*") if path.is_file()}
    assert files - archived(out) == {"results.zip", "student_step.txt"}
    assert archived(out) <= files


def test_only_a_file_that_needed_mending_gives_remarks(tmp_path):
    frame = simulated()
    clean = saved(frame, tmp_path / "clean.txt")
    frame.loc[frame.index[-3:], "First Attempt"] = "unknown"
    untidy = saved(frame, tmp_path / "untidy.txt")
    for job in (run_afm, run_search):
        assert job(clean, tmp_path / job.__name__, QUICK) == []
        said = " ".join(job(untidy, tmp_path / job.__name__, QUICK))
        assert "3 with no outcome" in said
        assert not any(student in said for student in set(frame[STUDENT]))
    said = run_count(clean, tmp_path / "count", {"plots": "false", "where": "Row!=1"})
    assert any("1 of 600 rows were left out" in line for line in said)


def test_a_search_needs_no_step_ids_and_says_when_a_table_lacks_them(tmp_path):
    assert run_search(SHIPPED, tmp_path / "first", QUICK) == []
    table = {"kc_table": str(tmp_path / "first/kc_table.txt"), "kc_model": "KC (Search)"}
    assert "no Step ID" in run_search(SHIPPED, tmp_path / "second", QUICK | table)[0]
    assert not list(tmp_path.glob("*/datashop_import.txt"))
    page = html.parse(tmp_path / "first/report.html")
    assert not [code.text for code in page.iter("code") if code.text.startswith("--")]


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
        ("--group needs one value", 'The option "Group" needs one value'),
        ("or give one with --kc-table.", "or give one with the second input."),
        ("or use --model afm.", 'or use the option "Model" set to afm.'),
        (
            "Try `--model mixed --item-effects`.",
            'Try the option "Model" set to mixed with the option "Item effects".',
        ),
        ("folds must be a whole number", 'The option "Folds" must be a whole number'),
    ],
)
def test_messages_name_options_as_the_panel_does(said, reworded):
    assert in_tigris_words(said) == reworded


def test_advice_gives_each_option_once_with_all_its_values():
    advice = {"codes": {"correct": ("a", "b"), "missing": ("0,5",)}, "recount": True}
    assert refusal_in_tigris_words(AmbiguityError("Odd.", advice | {"drop_columns": "xy"})) == (
        'Odd. Set the option "Correct code" to "a, b"; the option "Missing code" to "0,5~~"; '
        'the option "Recount" to "true"; the option "Drop column" to "xy".'
    )


def test_every_flag_that_the_library_advises_has_a_name_in_tigris():
    flags = set()
    for file in (ROOT / "program" / "skillfit").rglob("*.py"):
        if file.parent.name not in ("cli", "tigris") and file.name != "train.py":
            without_docstrings = re.sub(r'(?s)""".*?"""', "", file.read_text(encoding="utf-8"))
            flags |= set(re.findall(r"--[a-z][a-z-]+", without_docstrings))
    unnamed = {flag for flag in flags if in_tigris_words(flag) == flag}
    assert "--where" in flags
    assert unnamed <= {"--out", "--force", "--match"}
