import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.sparse.csgraph import connected_components
from skill_examples import CLEAR, example
from statsmodels.multivariate.factor import Factor

from skillfit.errors import InputError
from skillfit.skills.factors.tetrachoric import count_pairs, tetrachorics
from skillfit.skills.learning.corpus import Stream
from skillfit.skills.simulation import simulate as simulator
from skillfit.skills.simulation.design import MECHANISMS, RESPONSE_MODELS, STRUCTURES, read_design
from skillfit.skills.simulation.missingness import observed_cells
from skillfit.skills.simulation.presets import SHORT


def test_a_logistic_regression_on_the_true_abilities_recovers_the_slopes(monkeypatch):
    drawn = []
    original = simulator._abilities
    monkeypatch.setattr(
        simulator, "_abilities", lambda *given: drawn.append(original(*given)) or drawn[0]
    )
    data = example(students=20_000, items=12, skills=4, structures="complex", correlation=0.4)
    abilities = drawn[0]
    np.testing.assert_allclose(np.cov(abilities.T), 0.6 * np.eye(4) + 0.4, atol=0.04)
    for item in range(3):
        fit = sm.Logit(data.values[:, item], sm.add_constant(abilities)).fit(disp=0)
        assert np.all(np.abs(fit.params[1:] - data.slopes[item]) < 4 * fit.bse[1:])


@pytest.mark.parametrize(("structure", "needed"), [("simple", {1}), ("complex", {2, 3})])
def test_skills_an_item(structure, needed):
    slopes = example(items=200, skills=5, structures=structure).slopes
    assert set((slopes > 0).sum(axis=1)) == needed


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("model", RESPONSE_MODELS)
def test_every_skill_is_in_the_data(structure, model):
    for seed in range(5):
        data = example(
            seed,
            skills=6,
            structures=structure,
            response_models=model,
            unevenness=2,
            irregularity=1,
        )
        assert set(np.unique(data.values)) == {0, 1}
        assert np.linalg.matrix_rank(data.slopes) == data.scenario.skills == 6
        assert (data.slopes > 0).sum(axis=0).min() >= 3


def test_guessing_lifts_impossible_items_to_its_floor():
    hard = {"intercept_mean": -3, "intercept_sd": 0, "slopes": 0.05, "items": 400}
    floor = 1 / (1 + np.exp(3))
    assert example(**hard).values.mean() == pytest.approx(floor, abs=0.005)
    lifted = example(**hard, guessing=0.25).values.mean()
    assert lifted == pytest.approx(0.25 + 0.75 * floor, abs=0.02)


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("missing", [0.25, 0.5, 0.9])
def test_the_share_missing_is_as_asked(mechanism, missing):
    for seed in range(4):
        values = example(seed, items=300, mechanisms=mechanism, missing=missing).values
        assert np.isnan(values).mean() == pytest.approx(missing, abs=0.04)


@pytest.mark.parametrize("missing", [0.25, 0.5, 0.75])
def test_booklets_are_few_and_linked(missing):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        seen = observed_cells(rng, "booklet", missing, np.zeros(200), np.zeros(60))
        assert len({row.tobytes() for row in seen}) <= 66
        assert connected_components(seen.T @ seen)[0] == 1


def test_missing_by_ability_matches_students_with_items():
    ability, easiness = np.linspace(-2, 2, 400), np.linspace(-2, 2, 100)
    for seed in range(4):
        seen = observed_cells(np.random.default_rng(seed), "ability", 0.6, ability, easiness)
        students, items = np.nonzero(seen)
        assert np.corrcoef(ability[students], easiness[items])[0, 1] < -0.05


def test_a_matched_set_has_the_given_gaps():
    observed = np.random.default_rng(0).random((80, 17)) < 0.6
    data = Stream(CLEAR, 0, "train", observed).draw(3)
    np.testing.assert_array_equal(~np.isnan(data.values), observed)


def test_series_repeat_and_test_sets_are_not_training_sets():
    def first(seed, purpose):
        return Stream(SHORT, seed, purpose).draw(0).values.tobytes()

    assert first(0, "train") == first(0, "train")
    assert len({first(0, "train"), first(0, "test"), first(1, "train")}) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"people": 5}, 'no "people"'),
        ({"items": [40, 20]}, r"\[low, high\]"),
        ({"items": 20.5}, "whole numbers"),
        ({"missing": 90}, "from 0 to 0.99"),
        ({"missing": []}, "from 0 to 0.99"),
        ({"skills": "many"}, "whole numbers"),
        ({"structures": "nested"}, "simple, complex"),
        ({"items": 10, "skills": [6, 8]}, "too few"),
        ([1, 2], "JSON object"),
    ],
)
def test_a_bad_design_is_named(tmp_path, settings, message):
    path = tmp_path / "design.json"
    path.write_text(json.dumps(settings))
    with pytest.raises(InputError, match=f"design.json.*{message}"):
        read_design(path, CLEAR)


def test_only_irregular_sets_have_more_than_their_skills():
    def misfit(seed, irregularity):
        data = example(seed, students=5000, skills=1, irregularity=irregularity)
        correlations = tetrachorics(count_pairs(data.values))
        loadings = Factor(corr=correlations, n_factor=1).fit().loadings
        return (correlations - loadings @ loadings.T)[np.triu_indices(30, 1)].std()

    assert max(misfit(seed, 0) for seed in range(5)) < 0.03
    assert 0.04 < np.median([misfit(seed, 1) for seed in range(11)]) < 0.12
