"""The objective and its sparse derivatives, against dense formulas and finite differences."""

import numpy as np
import pytest
from dense_reference import DenseModel

import skillfit
from examples import simulated
from skillfit.afm import blocks
from skillfit.afm.likelihood import expand, objective
from skillfit.afm.parameters import Parameters
from skillfit.afm.uncertainty import estimate_uncertainty
from skillfit.study.sample import select_sample

pytestmark = [
    pytest.mark.parametrize("slips", [False, True]),
    pytest.mark.parametrize("kcs_per_step", [1, 3]),
]


class Case:
    def __init__(self, slips, kcs_per_step, students):
        frame = simulated(40 * students, students, 5, kcs_per_step=kcs_per_step)
        frame = frame.sample(frac=1, random_state=0)
        sample = select_sample(skillfit.read_steps(frame), "Default")
        self.data = blocks.cut_blocks(sample.design, sample.correct)
        self.dense = DenseModel(frame, slips)
        self.x = np.random.default_rng(0).normal(0, 0.15, len(self.dense.ridge))
        self.x[-1] += 2 * slips

    def parameters(self, x):
        theta, weights = np.split(x, [self.dense.students])
        if not self.dense.slips:
            return Parameters(theta, weights.reshape(2, -1))
        return Parameters(theta, np.column_stack([weights[:-1].reshape(3, -1), [0, 0, x[-1]]]))

    def gradient(self, x):
        return self.dense.vector(expand(self.data, self.parameters(x)).gradient)

    def assemble(self, hessian):
        students, kcs, m = self.dense.students, self.dense.kcs, len(hessian.own)
        place = students + np.arange(m * kcs).reshape(m, kcs)
        first, second = self.data.couples
        half = np.zeros((len(self.x), len(self.x)))
        half[range(students), range(students)] = hessian.students / 2
        half[place[:, None], place[None]] = hessian.own[:, :, :kcs] / 2
        half[place[:, None, first], place[None, :, second]] = hessian.couples
        for pairs in self.data.pairs:
            rows = place[:, pairs.run_kc.repeat(pairs.run_lengths)]
            half[rows, pairs.students.start + pairs.student] = hessian.pairs[:, pairs.cells]
        if self.dense.slips:
            half[-1, :students], half[-1, place] = hessian.shared, hessian.shared_with_kcs()[:, :-1]
            half[-1, -1] = hessian.own[2, 2, -1] / 2
        return half + half.T


@pytest.fixture(params=[6, 25], ids=["few students", "many students"])
def case(request, slips, kcs_per_step, monkeypatch):
    monkeypatch.setattr(blocks, "CACHED_STEPS", 100)
    return Case(slips, kcs_per_step, request.param)


def differences(function, x, h=1e-5):
    return np.array([(function(x + d) - function(x - d)) / (2 * h) for d in h * np.eye(len(x))])


def test_objective_equals_the_dense_formula(case):
    assert len(case.data.blocks) > 1
    assert objective(case.data, case.parameters(case.x)) == pytest.approx(case.dense.value(case.x))


def test_gradient_equals_finite_differences(case):
    expected = differences(case.dense.value, case.x)
    np.testing.assert_allclose(case.gradient(case.x), expected, rtol=1e-5, atol=1e-5)


def test_hessian_equals_finite_differences(case):
    found = case.assemble(expand(case.data, case.parameters(case.x)).hessian)
    np.testing.assert_allclose(found, differences(case.gradient, case.x), rtol=1e-5, atol=1e-5)


def test_standard_errors_equal_those_of_the_dense_inverse(case):
    covariance = np.linalg.inv(case.dense.information(case.x))
    students, kcs = case.dense.students, case.dense.kcs
    # The rows are theta, beta and gamma, and then tau_k + tau_0.
    reported = np.eye(len(case.x))[: len(case.x) - case.dense.slips]
    reported[students + 2 * kcs :, -1] = 1
    expected = np.sqrt(np.diag(reported @ covariance @ reported.T))
    found = estimate_uncertainty(case.data, case.parameters(case.x))
    np.testing.assert_allclose(found.students, expected[:students], rtol=1e-6)
    np.testing.assert_allclose(
        found.kcs[: 2 + case.dense.slips].ravel(), expected[students:], rtol=1e-6
    )
