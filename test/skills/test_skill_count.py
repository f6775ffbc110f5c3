"""`count_skills` with the shipped model."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from skill_examples import example, plain_2pl
from skill_reference import reference_folder

from skillfit import count_skills
from skillfit.errors import InputError
from skillfit.skills.factors.logistic_fit import LogisticFit
from skillfit.skills.features.candidates import measure, share_correct
from skillfit.skills.features.cluster_fits import ClusterModel
from skillfit.skills.learning.corpus import Stream
from skillfit.skills.rules.criteria import RULES
from skillfit.skills.simulation.presets import SHORT


def quietly(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return count_skills(source, **options)


@pytest.mark.parametrize(
    ("students", "items", "skills", "missing"),
    [
        (1000, 6, 1, 0),
        (150, 30, 1, 0),
        (800, 20, 2, 0),
        (5000, 40, 5, 0.3),
        (500, 400, 5, 0.25),
        (700, 600, 3, 0.9),
        (1500, 150, 12, 0),
        (300, 2000, 4, 0.5),
    ],
)
def test_clear_data_get_the_right_count(students, items, skills, missing):
    result = count_skills(plain_2pl(students, items, skills, seed=0, missing=missing))
    assert result.skills == skills
    assert result.range[0] <= skills <= result.range[1]
    assert result.probabilities["probability"].sum() == pytest.approx(1)
    assert result.warnings == []


@pytest.mark.parametrize(
    "settings",
    [
        {"response_models": "dina", "structures": "mixed", "students": 2000},
        {"guessing": 0.25, "students": 3000, "items": 60},
        {"mechanisms": "booklet", "missing": 0.75, "students": 3000, "items": 160},
        {"mechanisms": "ability", "missing": 0.6, "students": 1500, "items": 100},
        {"correlation": 0.7, "students": 3000},
        {"unevenness": 0.7, "students": 1500, "items": 60},
    ],
)
def test_awkward_data_are_mostly_right(settings):
    answers = [count_skills(example(seed, **settings).values).skills for seed in range(10)]
    assert answers.count(3) >= 8


@pytest.mark.parametrize("skills", [2, 5])
def test_clusters_alone_count_the_skills_of_a_booklet_test(skills):
    data = example(students=700, items=400, skills=skills, mechanisms="booklet", missing=0.75)
    fit = LogisticFit(data.values)
    fit.add_general_skill()
    fit.refine(3)
    blurred = data.slopes + np.random.default_rng(0).normal(0, 0.6, data.slopes.shape)
    is_best = ClusterModel(fit).shrinking_fits(blurred)["is_best"]
    assert np.flatnonzero(is_best).tolist() == [skills - 1]


def test_probabilities_mean_what_they_say():
    series = Stream(SHORT, 7, "unit test")
    sets = [series.draw(number) for number in range(150)]
    results = [(quietly(data.values), data.scenario.skills) for data in sets]
    right = np.mean([result.skills == truth for result, truth in results])
    assert right > 0.75
    assert np.mean([result.posterior.max() for result, _ in results]) == pytest.approx(
        right, abs=0.08
    )
    assert np.mean([r.range[0] <= truth <= r.range[1] for r, truth in results]) >= 0.88


def test_thin_data_get_a_range_and_no_confident_guess():
    result = count_skills(example(students=110, items=40, skills=6, slopes=0.7, missing=0.5).values)
    low, high = result.range
    assert high - low >= 3
    assert result.posterior.max() < 0.5
    assert result.summary.startswith(f"{low} to {high}")


@pytest.mark.parametrize(("items", "missing"), [(24, 0.1), (200, 0.5)])
def test_the_order_of_students_and_items_changes_nothing(items, missing):
    values = example(students=200, items=items, skills=4, correlation=0.5, missing=missing).values
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(rng.permutation(values), axis=1)
    np.testing.assert_allclose(
        count_skills(shuffled).posterior, count_skills(values).posterior, atol=0.01
    )


def test_a_path_a_frame_and_an_array_agree(tmp_path):
    values = example(missing=0.2).values
    pd.DataFrame(values).add_prefix("q").to_csv(tmp_path / "m.csv", index=False, na_rep="9")
    expected = count_skills(values).posterior
    np.testing.assert_array_equal(count_skills(pd.DataFrame(values)).posterior, expected)
    coded = count_skills(tmp_path / "m.csv", codes={"missing": 9})
    np.testing.assert_array_equal(coded.posterior, expected)


@pytest.mark.parametrize(("items", "missing"), [(24, 0), (90, 0.5), (300, 0.5)])
def test_items_are_grouped_by_their_true_skill(items, missing):
    data = example(students=1200, items=items, missing=missing, mechanisms="booklet")
    result = count_skills(data.values)
    table, groups = result.item_skills, result.group_items()
    assert list(table) == ["item", "skill", "loading_1", "loading_2", "loading_3"]
    assert len(set(zip(table["skill"], data.slopes.argmax(axis=1), strict=True))) == 3
    slope = data.slopes.max(axis=1)
    error = table.filter(like="loading").max(axis=1) - slope / np.hypot(slope, 1.702)
    assert np.abs(error).mean() < 0.06
    np.testing.assert_allclose(groups.skill_correlations, 0.8 * np.eye(3) + 0.2, atol=0.12)


def test_items_can_be_grouped_into_another_number_of_skills():
    result = count_skills(example().values)
    assert set(result.group_items(2).items["skill"]) == {1, 2}
    with pytest.raises(InputError, match="1 to 15 skills, not 16"):
        result.group_items(16)


def test_methods_lead_with_the_recommended_answer():
    methods = count_skills(example().values).methods
    assert list(methods["method"]) == ["recommended", *RULES]
    assert methods.set_index("method")["skills"][["recommended", "MAP"]].tolist() == [3, 3]


@pytest.mark.parametrize(
    ("values", "phrase"),
    [
        (plain_2pl(12, 20, 1, seed=0), "12 students"),
        (plain_2pl(500, 4, 1, seed=0), "4 items"),
        (plain_2pl(1500, 600, 1, seed=0, missing=0.99), "99% of cells missing"),
        (plain_2pl(2000, 20, 1, seed=0, missing=0.9), "answers a student"),
    ],
    ids=["students", "items", "missing", "answers"],
)
def test_a_matrix_outside_the_training_is_said_to_be(values, phrase):
    with pytest.warns(UserWarning, match=f"outside what the model was trained on.*{phrase}"):
        result = count_skills(values)
    assert phrase in repr(result)


def test_the_share_correct_is_read_from_the_measures():
    values = example(intercept_mean=1.5).values
    measures = measure(values).table
    assert share_correct(measures) == pytest.approx(values.mean())


def test_noise_is_not_passed_off_as_a_skill():
    values = np.random.default_rng(0).integers(0, 2, (500, 30))
    assert "no common skill" in " ".join(count_skills(values).warnings)


def test_more_skills_than_the_model_offers():
    result = count_skills(plain_2pl(1500, 220, 22, seed=0))
    assert result.summary.startswith("16 or more skills")
    assert "there may be more skills" in result.warnings[0]


def test_tests_that_share_no_student_are_pointed_out():
    values = plain_2pl(600, 30, 1, seed=0)
    values[:300, :15] = values[300:, 15:] = np.nan
    assert "2 groups that share no student" in " ".join(count_skills(values).warnings)


def test_a_huge_matrix_is_sampled_and_says_so():
    result = count_skills(plain_2pl(30_000, 12, 2, seed=0))
    assert result.skills == 2
    assert ["sample of 20,000 of the 30,000" in caution for caution in result.warnings] == [True]


@pytest.mark.parametrize(
    "values",
    [
        np.eye(3),
        np.tile(np.arange(200)[:, None] % 2, 12),
        np.tile(np.arange(200)[:, None] % 2, 140),
        1.0 * (np.arange(200)[:, None] > np.arange(10, 190, 6)),
        plain_2pl(4, 140, 2, seed=0),
    ],
    ids=["tiny", "twelve copies", "many copies", "Guttman", "four students"],
)
def test_degenerate_matrices_give_finite_results(values):
    result = quietly(values)
    assert np.isfinite(result.posterior).all()
    assert np.isfinite(list(result.features.values())).all()
    assert np.isfinite(result.item_skills.iloc[:, 1:]).all(axis=None)
    assert result.methods["skills"].min() >= 0


def test_the_answer_alone_loads_no_heavy_library():
    script = (
        "import sys, numpy, skillfit\n"
        "skillfit.count_skills(numpy.random.default_rng(0).integers(0, 2, (200, 9))).skills\n"
        "print(*sorted({'xgboost', 'statsmodels', 'matplotlib', 'joblib'} & set(sys.modules)))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == ""


@pytest.mark.parametrize(
    ("name", "skills"),
    [
        ("sim_30DINA", 5),
        ("sim_dtmr", 4),
        ("sim_reckase61DAT1", 3),
        ("sim_reckase78ExA", 2),
        ("sim_reckase75C2", 1),
        ("lsat6", 1),
    ],
)
def test_published_data_with_a_known_count(name, skills):
    assert count_skills(reference_folder("matrices") / f"{name}.csv").skills == skills


def test_the_order_of_students_and_items_changes_no_probability():
    values = example(9, students=200, items=24, skills=4, correlation=0.6, missing=0.2).values
    random, expected = np.random.default_rng(0), count_skills(values).posterior
    for _ in range(3):
        shuffled = random.permutation(random.permutation(values), axis=1)
        np.testing.assert_allclose(count_skills(shuffled).posterior, expected, atol=0.005)
