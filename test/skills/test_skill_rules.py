"""The rules against their definitions written out plainly, on data that every checkout has."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from skill_examples import example, plain_2pl
from statsmodels.multivariate.factor import Factor
from statsmodels.multivariate.factor_rotation import rotate_factors

from skillfit.skills.factors.rotation import promax, varimax
from skillfit.skills.factors.tetrachoric import count_pairs, tetrachorics
from skillfit.skills.rules import criteria as rules
from skillfit.skills.rules import minres
from skillfit.skills.rules.correlations import correlate
from skillfit.skills.rules.paper_features import paper_features
from skillfit.skills.rules.parallel_analysis import parallel_thresholds


def test_tetrachorics_follow_bonetts_formula_pair_by_pair():
    values = example(items=8, missing=0.3).values
    result = tetrachorics(count_pairs(values))
    for i, j in zip(*np.triu_indices(8, 1), strict=True):
        a, b, c, d = (
            np.sum((values[:, i] == x) & (values[:, j] == y)) for x in (1, 0) for y in (1, 0)
        )
        u, v = (a + b) / (a + b + c + d + 2), (a + c) / (a + b + c + d + 2)
        power = (1 - abs(u - v) / 5 - (0.5 - min(u, v)) ** 2) / 2
        odds = (a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5))
        assert result[i, j] == result[j, i] == pytest.approx(np.cos(np.pi / (1 + odds**power)))


def test_tetrachorics_recover_the_latent_correlation():
    latent = multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], seed=0).rvs(50_000)
    values = (latent > [0.3, -0.5]).astype(float)
    assert tetrachorics(count_pairs(values))[0, 1] == pytest.approx(0.6, abs=0.02)


def test_smoothing_gives_a_correlation_matrix():
    values = example(students=100, items=60, missing=0.5).values
    assert np.linalg.eigvalsh(tetrachorics(count_pairs(values)))[0] < -0.1
    matrix = correlate(values).matrix
    assert np.linalg.eigvalsh(matrix)[0] > 0
    np.testing.assert_allclose(np.diag(matrix), 1)


@pytest.mark.parametrize(("students", "items"), [(200, 15), (30, 50), (400, 120), (90, 130)])
def test_thresholds_match_parallel_analysis_done_the_long_way(students, items):
    rng = np.random.default_rng(1)
    samples = (np.corrcoef(rng.normal(size=(items, students))) for _ in range(150))
    spectra = np.array([np.linalg.eigvalsh(sample)[::-1] for sample in samples])
    top = min(students, items) // 2
    gap = parallel_thresholds(students, items) - np.quantile(spectra, 0.95, axis=0)
    in_sd = gap[:top] / spectra.std(axis=0)[:top]
    assert np.abs(in_sd).max() < 1.5
    assert abs(in_sd.mean()) < 0.5


@pytest.mark.parametrize("items", [30, 150])
def test_minres_agrees_with_iterated_principal_axes(items):
    correlations = correlate(plain_2pl(1500, items, 3, seed=0))
    ours = minres.minres(correlations.matrix, 3, correlations.components(16))
    theirs = Factor(corr=correlations.matrix, n_factor=3, smc=False).fit(maxiter=200).loadings
    np.testing.assert_allclose(ours @ ours.T, np.real(theirs @ theirs.T), atol=1e-3)


def test_rotations():
    loadings = correlate(plain_2pl(800, 24, 3, seed=1)).components(3)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    theirs = rotate_factors(loadings / lengths, "varimax")[0] * lengths
    ours = varimax(loadings, tolerance=1e-12)
    np.testing.assert_allclose(np.sort(np.abs(ours)), np.sort(np.abs(theirs)), atol=1e-3)
    pattern, between = promax(loadings)
    np.testing.assert_allclose(pattern @ between @ pattern.T, loadings @ loadings.T, atol=1e-10)
    np.testing.assert_allclose(np.diag(between), 1)


def test_every_rule_on_three_clear_skills():
    answers = rules.apply_rules(correlate(plain_2pl(3000, 24, 3, seed=2)))
    assert list(answers) == list(rules.RULES)
    assert {answers[name] for name in ("KC", "EKC", "EKC_AM", "PA", "OC", "MAP")} == {3}
    assert answers["AF"] == 1


def test_map_goes_past_rs_ceiling_of_eight():
    assert rules.apply_rules(correlate(plain_2pl(2000, 110, 11, seed=3)))["MAP"] == 11


def test_features_match_their_plain_definitions():
    correlations = correlate(plain_2pl(2000, 12, 2, seed=4))
    matrix, features = correlations.matrix, paper_features(correlations)
    inverse, pairs = np.linalg.inv(matrix), matrix[np.triu_indices(12, 1)]
    partial = (inverse / np.sqrt(np.outer(np.diag(inverse), np.diag(inverse))))[
        np.triu_indices(12, 1)
    ]
    expected = {
        "log_determinant": np.linalg.slogdet(matrix)[1],
        "small_entries": np.sum(matrix <= 0.1),
        "norm_l1": np.linalg.norm(matrix, 1),
        "norm_spectral": np.linalg.norm(matrix, 2),
        "mean_communality": np.mean(1 - 1 / np.diag(inverse)),
        "kmo": np.sum(pairs**2) / (np.sum(pairs**2) + np.sum(partial**2)),
        "gini": np.abs(pairs[:, None] - pairs).mean() / (2 * pairs.mean()),
        "eigenvalue_13": 0,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected)
