"""The objective and its sparse derivatives, against dense formulas and finite differences."""

import numpy as np
import pytest
from dense_reference import DenseModel, dense, differences

import skillfit
from examples import simulated
from skillfit.afm import blocks, links
from skillfit.afm.covariance import level_covariances
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.posterior import Posterior, overall_loadings
from skillfit.afm.solution import Solution
from skillfit.afm.terms import AFM_S_TERMS, AFM_TERMS
from skillfit.study.sample import select_sample

pytestmark = pytest.mark.parametrize("kcs_per_step", [1, 3])
both_models = pytest.mark.parametrize("slips", [False, True])


class Case:
    def __init__(self, slips, kcs_per_step, students):
        frame = simulated(40 * students, students, 5, kcs_per_step=kcs_per_step)
        frame = frame.sample(frac=1, random_state=0)
        sample = select_sample(skillfit.read_steps(frame), "Default")
        self.data = blocks.Blocks(sample.design, sample.correct)
        self.layout = Layout(self.data, AFM_S_TERMS if slips else AFM_TERMS)
        self.objective = Objective(self.layout)
        self.dense = DenseModel(frame, slips)
        self.x = np.random.default_rng(0).normal(0, 0.15, len(self.dense.ridge))
        self.x[-1] += 2 * slips

    def gradient(self, x):
        return self.objective.expand(x).gradient


@pytest.fixture(params=[6, 25], ids=["few students, dense links", "many students, listed links"])
def case(request, slips, kcs_per_step, monkeypatch):
    monkeypatch.setattr(blocks, "CACHED_STEPS", 100)
    monkeypatch.setattr(links, "_DENSE_SPEED", np.inf if request.param == 6 else 0)
    return Case(slips, kcs_per_step, request.param)


@both_models
def test_objective_equals_the_dense_formula(case):
    assert len(case.data.blocks) > 1
    assert case.objective.value(case.x) == pytest.approx(case.dense.value(case.x))


@both_models
def test_gradient_equals_finite_differences(case):
    expected = differences(case.dense.value, case.x)
    np.testing.assert_allclose(case.gradient(case.x), expected, rtol=1e-5, atol=1e-5)


@both_models
def test_hessian_equals_finite_differences(case):
    found = dense(case.layout, case.objective.expand(case.x).hessian)
    np.testing.assert_allclose(found, differences(case.gradient, case.x), rtol=1e-5, atol=1e-5)


@both_models
def test_fishers_information_equals_the_dense_formula(case):
    found = dense(case.layout, case.objective.expand(case.x, expected=True).hessian)
    np.testing.assert_allclose(found, case.dense.information(case.x), atol=1e-9)


@pytest.mark.parametrize("slips", [True])
def test_standard_errors_equal_those_of_the_dense_inverse(case):
    covariance = np.linalg.inv(case.dense.information(case.x))
    # The rows are theta, beta and gamma, then tau_k + tau_0, and tau_0.
    reported = np.eye(len(case.x))
    reported[case.dense.students + 2 * case.dense.kcs :, -1] = 1
    solution = Solution(case.layout.terms, case.layout.named(case.x), 0, True)
    information = case.objective.expand(case.x, expected=True).hessian
    parts = (find(case.layout, information) for find in (level_covariances, overall_loadings))
    found = case.layout.vector(Posterior.of(solution, case.layout, *parts).errors)
    np.testing.assert_allclose(found, np.diag(reported @ covariance @ reported.T) ** 0.5, rtol=1e-4)
