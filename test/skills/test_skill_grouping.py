"""What is said of each skill, of dependent items, and of sparse logs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from skill_examples import plain_2pl, with_passages

from examples import run
from skillfit import count_skills, fit
from skillfit.data import sparse_logs
from skillfit.data.responses import read_responses
from skillfit.skills.grouping.groups import ItemGroups


def grouped(values, skills):
    return ItemGroups.of(read_responses(values), skills)


def clusters_of(groups):
    return sorted(groups.dependent_items.groupby("cluster")["item"].agg(sorted))


@pytest.mark.parametrize(("items", "missing"), [(30, 0), (140, 0.5)])
def test_passages_are_named_and_nothing_else_is(items, missing):
    passages = [[0, 2, 4], [1, 3, 5, 7]]
    values = with_passages(2500, items, 2, passages, spread=1.7, missing=missing)
    expected = [[f"item{item + 1}" for item in passage] for passage in passages]
    assert clusters_of(grouped(values, 2)) == expected
    assert clusters_of(grouped(plain_2pl(2500, items, 2, seed=0, missing=missing), 2)) == []


def test_twins_that_outweigh_a_skill_do_not_take_its_place():
    rng = np.random.default_rng(0)
    ability = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 4000)
    values = 1.0 * (rng.logistic(size=(4000, 14)) < ability[:, np.arange(14) % 2])
    values[:, 2] = values[:, 0]
    skill = grouped(values, 2).items["skill"]
    assert skill[::2].nunique() == skill[1::2].nunique() == 1
    assert skill[0] != skill[1]


def test_reliability_is_the_squared_correlation_of_scores_with_the_truth():
    rng = np.random.default_rng(0)
    ability, skill = rng.normal(size=(3000, 2)), np.repeat([0, 1], [24, 8])
    values = 1.0 * (rng.logistic(size=(3000, 32)) < 1.2 * ability[:, skill])
    truth = [np.corrcoef(values[:, skill == k].sum(1), ability[:, k])[0, 1] ** 2 for k in (0, 1)]
    values[:, :12] = 1 - values[:, :12]
    table = grouped(values, 2).skills
    np.testing.assert_allclose(table["reliability"], truth, atol=0.04)
    assert table[["items", "reversed_items"]].to_numpy().tolist() == [[24, 12], [8, 0]]


def test_real_skills_are_stable_and_made_up_ones_are_flagged():
    real = grouped(plain_2pl(800, 30, 3, seed=0), 3)
    assert real.skills["stability"].min() > 0.95
    assert real.warnings == []
    made_up = grouped(plain_2pl(800, 30, 1, seed=0), 3)
    assert made_up.skills["stability"].mean() < 0.6
    assert "other students would give other items" in " ".join(made_up.warnings)


def test_a_group_of_two_items_is_said_to_be_no_skill():
    values = np.hstack([plain_2pl(800, 12, 1, seed=0), plain_2pl(800, 1, 1, seed=1).repeat(2, 1)])
    assert grouped(values, 2).warnings == [
        "Skill 2: fewer than 3 items load clearly, which is too few for a skill."
    ]


def test_a_log_past_the_limit_is_counted_from_its_busiest_part(tmp_path):
    rng = np.random.default_rng(0)
    core = pd.DataFrame(plain_2pl(500, 150, 3, seed=0, missing=0.4)).add_prefix("core")
    log = core.stack().dropna().rename_axis(["student", "item"]).reset_index(name="correct")
    rare = {"student": rng.integers(3000, size=18_000), "item": np.arange(18_000) // 3}
    log = pd.concat([log, pd.DataFrame(rare | {"correct": rng.integers(2, size=18_000)})])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse_logs, "MOST_ITEMS", 200)
        result = count_skills(log.astype({"item": str, "correct": int}))
        result.write(tmp_path, plot_formats=())
    assert result.skills == 3
    used, aside = result.responses, pd.read_csv(tmp_path / "set_aside.csv", dtype=str)
    assert set(core) <= set(used.items)
    for kind, kept in (("item", used.items), ("student", used.students)):
        names = [*kept, *aside.loc[aside["kind"] == kind, "name"]]
        assert sorted(names) == sorted(log[kind].astype(str).unique())
    steps = pd.read_csv(tmp_path / "student_step.txt", sep="\t", dtype=str)
    assert ((steps["KC (Skillfit)"] == "ungrouped") == ~steps["item"].isin(used.items)).all()


def test_idle_students_are_dropped_only_where_that_keeps_most_answers():
    rng = np.random.default_rng(0)
    uneven = rng.random((1000, 400)) < np.where(np.arange(1000) < 100, 0.1, 0.003)[:, None]
    students, items = sparse_logs.well_answered(sparse.csr_array(uneven.astype(int)))
    assert students[:100].all()
    assert uneven[students][:, items].mean() == pytest.approx(0.03, abs=0.001)
    even = rng.random((1000, 400)) < 0.01
    assert sparse_logs.well_answered(sparse.csr_array(even.astype(int)))[0].all()


def test_the_rules_read_only_the_best_answered_items(monkeypatch):
    monkeypatch.setattr(sparse_logs, "MOST_ITEMS", 20)
    values = plain_2pl(300, 30, 2, seed=0)
    values[:100, :10] = np.nan
    result, best = count_skills(values), count_skills(values[:, 10:])
    np.testing.assert_allclose(result.correlations.matrix, best.correlations.matrix)
    assert len(result.item_skills) == 30


@pytest.mark.parametrize("skills_differ", [True, False])
def test_a_grouping_beats_shuffled_labels_only_if_it_tells_of_new_students(skills_differ, tmp_path):
    rng = np.random.default_rng(0)
    skill = np.arange(40) % 2
    logit = 1.5 * rng.normal(size=(300, 2))[:, skill] + skills_differ * 2 * (skill - 0.5)
    answers = pd.DataFrame(1 * (rng.logistic(size=logit.shape) < logit)).add_prefix("q").stack()
    log = answers.rename_axis(["student", "item"]).reset_index(name="correct")
    log.sample(frac=1, random_state=0).to_csv(tmp_path / "log.csv", index=False)
    output = run("count", tmp_path / "log.csv", "--out", tmp_path / "out", "--no-plots")
    assert ("grouping beats shuffled labels" in output) == skills_differ
    assert ("skillfit search" in output) != skills_differ
    check = pd.read_csv(tmp_path / "out" / "kc_model_check.csv").iloc[0]
    # A new student is predicted by the KCs' shares correct, and shuffled KCs have equal ones.
    share = log.groupby(log["item"].str[1:].astype(int) % 2)["correct"].mean()
    assert check["rmse"] == pytest.approx(np.sqrt(np.mean(share * (1 - share))), abs=0.01)
    assert check["shuffled_rmse"] == pytest.approx(0.5, abs=0.015)
    fitted = fit(tmp_path / "out" / "student_step.txt", kc_model="Skillfit", model="afm")
    assert sorted(fitted.kcs["kc"]) == ["skill 1", "skill 2"]
