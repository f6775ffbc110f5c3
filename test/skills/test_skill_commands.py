"""skillfit count, train and evaluate, as a user runs them."""

import json

import numpy as np
import pandas as pd
import pytest
from lxml import html
from skill_examples import plain_2pl

import skillfit
from examples import run
from skillfit.skills.learning import paper_learners
from skillfit.skills.learning.model import load_model
from skillfit.skills.rules.criteria import RULES

ODD_NAMES = ["<script>alert(1)</script>", "=1+1", "$x^$", "größe"]


@pytest.fixture
def matrix(tmp_path):
    frame = pd.DataFrame(plain_2pl(400, 16, 2, seed=0, missing=0.1)).add_prefix("q")
    frame.to_csv(tmp_path / "matrix.csv", index=False)
    return tmp_path / "matrix.csv"


@pytest.fixture
def quick_learners(monkeypatch):
    forest = paper_learners._GRIDS["RF"][0] | {"num_parallel_tree": 5}
    monkeypatch.setattr(paper_learners, "_GRIDS", {"RF": [forest], "XGB": [{"eta": 0.5}]})


def test_count_writes_every_result_and_keeps_names_as_text(tmp_path):
    frame = pd.DataFrame(plain_2pl(500, 12, 2, seed=1), columns=[*ODD_NAMES, *"abcdefgh"])
    frame["<b>easy</b>"] = 1.0
    frame.loc[7] = np.nan
    frame.rename(index="=s{}".format).to_csv(tmp_path / "m.csv", index_label="student")
    out = tmp_path / "out"
    assert "Recommended: 2 skills" in run("count", tmp_path / "m.csv", "--out", out)

    counts = pd.read_csv(out / "skill_count.csv")
    assert list(counts) == ["method", "skills"]
    assert counts.iloc[0].tolist() == ["recommended", 2]
    assert list(counts["method"][1:]) == list(RULES)
    items = pd.read_csv(out / "item_skills.csv")
    assert list(items) == ["item", "skill", "loading_1", "loading_2"]
    assert list(items["item"][:4]) == [ODD_NAMES[0], "'=1+1", *ODD_NAMES[2:]]
    assert items["skill"][::2].nunique() == items["skill"][1::2].nunique() == 1
    assert list(pd.read_csv(out / "set_aside.csv")["name"]) == ["<b>easy</b>", "'=s7"]
    assert pd.read_csv(out / "skill_probabilities.csv")["probability"].sum() == pytest.approx(1)

    page = html.parse(out / "report.html")
    assert {*ODD_NAMES, "<b>easy</b>", "MAP"} <= {cell.text for cell in page.iter("td")}
    assert "=s7" not in page.getroot().text_content()
    cells = {cell.text for cell in page.iter("td")}
    assert {"Kaiser", "KC"} & cells == {"Kaiser"}
    assert [len(each) for each in page.getroot().find_class("names")] == [6, 6]
    assert not page.xpath("//script[.='alert(1)'] | //b")
    assert {source[:14] for source in page.xpath("//@src")} == {"data:image/png"}


def test_the_page_marks_weak_and_reversed_items(tmp_path):
    values = plain_2pl(800, 10, 1, seed=0)
    values[:, 0], values[:, 1] = 1 - values[:, 0], np.arange(800) % 2
    skillfit.count_skills(values).write(tmp_path, plot_formats=())
    (listed,) = html.parse(tmp_path / "report.html").getroot().find_class("names")
    marked = [each.text_content() for each in listed if len(each)]
    assert marked == ["item1 reversed", "item2 weak"]


def test_count_without_plots_into_a_chosen_number_of_skills(matrix, tmp_path):
    run("count", matrix, "--out", tmp_path / "out", "--no-plots", "--skills", 3)
    assert not list(tmp_path.rglob("*.png"))
    assert "loading_3" in pd.read_csv(tmp_path / "out" / "item_skills.csv")
    assert pd.read_csv(tmp_path / "out" / "skill_count.csv")["skills"][0] == 2
    assert "3 skills, as asked" in (tmp_path / "out" / "report.html").read_text()


def test_count_names_codes_that_it_will_not_guess(tmp_path):
    pd.DataFrame(plain_2pl(1000, 20, 1, seed=0) + 1).add_prefix("q").to_csv(
        tmp_path / "m.csv", index=False, float_format="%d"
    )
    command = ("count", tmp_path / "m.csv", "--out", tmp_path / "out", "--no-plots")
    assert "--incorrect-code" in run(*command, status=2)
    assert not (tmp_path / "out").exists()
    assert "Recommended: 1 skill " in run(*command, "--correct-code", 2, "--incorrect-code", 1)


def test_count_warns_of_a_matrix_outside_the_training(tmp_path):
    pd.DataFrame(plain_2pl(15, 12, 1, seed=0)).add_prefix("q").to_csv(
        tmp_path / "m.csv", index=False
    )
    output = run("count", tmp_path / "m.csv", "--out", tmp_path, "--no-plots")
    assert "Warning: This matrix lies outside" in output
    assert "lies outside" in (tmp_path / "report.html").read_text()


def test_the_grouping_comes_back_as_a_kc_model(tmp_path):
    values = np.column_stack([plain_2pl(300, 12, 2, seed=0), np.ones(300)])
    student, item = np.indices(values.shape).reshape(2, -1)
    first = pd.DataFrame(
        {
            "Anon Student Id": [f"s{number}" for number in student],
            "Problem Name": [f"p{number:02d}" for number in item],
            "Problem View": 1,
            "Step Name": "answer",
            "First Attempt": np.where(values.ravel() == 1, "correct", "incorrect"),
        }
    )
    again = first.assign(**{"Problem View": 2, "First Attempt": "correct"})
    export = pd.concat([first, again], ignore_index=True)
    export.to_csv(tmp_path / "export.txt", sep="\t", index=False)
    out = tmp_path / "out"
    assert "flatter" in run("count", tmp_path / "export.txt", "--out", out, "--no-plots")
    assert "flatter" in (out / "report.html").read_text()

    steps = pd.read_csv(out / "student_step.txt", sep="\t")
    pd.testing.assert_frame_equal(steps[list(export)], export)
    kcs = steps.groupby("Problem Name")["KC (Skillfit)"].unique().map("".join).tolist()
    skills = pd.read_csv(out / "item_skills.csv")["skill"]
    assert kcs == [*(f"skill {skill}" for skill in skills), "ungrouped"]
    assert kcs[:12] == kcs[:2] * 6
    earlier = steps.groupby(["Anon Student Id", "KC (Skillfit)"]).cumcount()
    assert (steps["Opportunity (Skillfit)"] == earlier + 1).all()
    fit = skillfit.fit(skillfit.read_steps(out / "student_step.txt"), kc_model="Skillfit")
    assert set(fit.kcs["kc"]) == {"skill 1", "skill 2", "ungrouped"}


def test_a_real_export_gives_a_kc_model_for_every_step(tmp_path, real_data):
    run("count", real_data / "ds76_step.txt", "--out", tmp_path, "--no-plots")
    assert skillfit.read_steps(tmp_path / "student_step.txt").usable("Skillfit").all()


def test_train_for_a_matrix_then_count_with_the_result(matrix, tmp_path, quick_learners):
    (tmp_path / "design.json").write_text(json.dumps({"skills": [1, 3], "structures": "simple"}))
    out = tmp_path / "model"
    command = ["train", "--out", out, "--match", matrix, "--design", tmp_path / "design.json"]
    command += ["--sets", 60, "--test-sets", 20, "--jobs", 1, "--paper-learners", "--no-plots"]
    assert "of 20 unseen sets" in run(*command)
    answers = pd.read_csv(out / "answers.csv")
    assert set(answers["method"]) == {"trained", "shipped", *paper_learners.LEARNERS, *RULES}
    assert answers[["students", "items", "mechanism"]].drop_duplicates().to_numpy().tolist() == [
        [400, 16, "matched"]
    ]
    assert load_model(out).training["sets"] == 60

    def saved():
        return {path: path.stat().st_mtime_ns for path in (out / "simulations").iterdir()}

    before, model = saved(), (out / "skill_model.json").read_text()
    run(*command)
    assert (saved(), (out / "skill_model.json").read_text()) == (before, model)

    run("count", matrix, "--out", tmp_path / "out", "--model", out, "--no-plots")
    counts = pd.read_csv(tmp_path / "out" / "skill_count.csv").set_index("method")["skills"]
    assert counts["recommended"] == 2
    assert counts[list(paper_learners.LEARNERS)].between(1, 3).all()


def test_evaluate_scores_every_method(tmp_path, quick_learners):
    output = run(
        *("evaluate", "--out", tmp_path, "--test", "short", "--jobs", 1),
        *("--sets", 30, "--training-sets", 50),
    )
    assert "times the best paper learner's errors" in output
    accuracy = pd.read_csv(tmp_path / "accuracy.csv").set_index("method")
    answers = pd.read_csv(tmp_path / "answers.csv")
    assert len(accuracy) == 2 + len(paper_learners.LEARNERS) + len(RULES)
    exact = (answers["answer"] == answers["skills"]).groupby(answers["method"]).mean()
    np.testing.assert_allclose(accuracy["correct"], exact[accuracy.index])
    np.testing.assert_allclose(accuracy[["correct", "under", "over"]].sum(axis=1), 1)
    factors = pd.read_csv(tmp_path / "accuracy_by_factor.csv")
    assert set(factors["factor"]) == {"missing", "students", "items", "skills"}
    assert (factors.groupby(["factor", "method"])["sets"].sum() == 30).all()
    assert (tmp_path / "figures" / "accuracy_short.png").stat().st_size > 10_000


def test_evaluate_can_leave_the_rules_out(tmp_path):
    run("evaluate", "--out", tmp_path, "--test", "short", "--sets", 5, "--no-rules", "--no-plots")
    assert list(pd.read_csv(tmp_path / "accuracy.csv")["method"]) == ["recommended"]


def test_training_on_a_cluster_gives_the_local_model(matrix, tmp_path):
    distributed = pytest.importorskip("distributed")
    command = ["train", "--match", matrix, "--sets", 50, "--test-sets", 5, "--no-plots"]
    run(*command, "--out", tmp_path / "here", "--jobs", 1)
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run(*command, "--out", tmp_path / "there", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.transition_counter > 0
    for name in ("skill_model.json", "answers.csv"):
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()


def test_bad_options_are_refused_before_any_work(matrix, tmp_path):
    out = ("--out", tmp_path / "out")
    assert "at least 50 sets" in run("train", *out, "--sets", 10, status=2)
    assert "cannot be used as a design" in run("train", *out, "--design", matrix, status=2)
    assert "is damaged" in run("count", matrix, *out, "--model", matrix, status=2)
    assert "1 to 8 skills" in run("count", matrix, *out, "--skills", 9, status=2)
    assert not (tmp_path / "out").exists()


def test_the_library_writes_the_commands_files(matrix, tmp_path):
    run("count", matrix, "--out", tmp_path / "a", "--no-plots", "--skills", 3)
    skillfit.count_skills(matrix).write(tmp_path / "b", skills=3, plot_formats=())
    first, second = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).glob("*.csv")}
        for folder in "ab"
    )
    assert first == second
    assert "item_skills.csv" in first
    assert (tmp_path / "b" / "report.html").exists()
