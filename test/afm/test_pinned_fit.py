"""The shipped export's fits equal those of a dense fit that owes nothing to skillfit.

The numbers come from `DenseModel(read_text_table(SHIPPED), slips)`:

    AFM     scipy.optimize.minimize(dense.value, zeros, jac=dense.gradient,
                                    hess=dense.information, method="trust-exact")
    AFM+S   dense.best_of_random_starts(8)

As in DataShop, the log-likelihood includes the penalty, and the 40 students count as parameters.
"""

import numpy as np
import pytest
from dense_reference import DenseModel

import skillfit
from examples import SHIPPED, read_csv, read_text_table, run, simulated

AFM_STATS = {
    "log_likelihood": -1444.392247,
    "unpenalized_log_likelihood": -1436.728925,
    "aic": 2992.784493,
    "bic": 3293.512142,
    "parameters": 52,
    "observations": 2400,
}
STUDENTS = """
    -0.187572  0.302767  0.553654  0.550177 -0.321022  0.170888  0.388656  0.485217
    -0.226040 -0.499899 -0.649327  0.022915 -1.756760 -0.283797 -1.132119 -0.830613
     0.343133 -0.533517  0.282871  0.873288  0.107011  0.966116 -0.690650  0.527624
     0.612135  0.252120 -0.770252 -0.664044 -0.240963  0.092353 -0.906253 -0.013646
     0.430779  0.367144  0.702933  0.709874 -0.652582  0.261842  0.383767  0.971791
"""
INTERCEPTS = [-0.263564, -0.725197, -0.367306, -0.716852, -0.521250, 0.407810]
SLOPES = [0.096922, 0.179481, 0.085315, 0.221417, 0.213715, 0.077862]
WEIGHTS = np.r_[np.array(STUDENTS.split(), float), INTERCEPTS, SLOPES]
AFM_S_OBJECTIVE = 1442.673674


@pytest.fixture(scope="module")
def dense():
    return DenseModel(read_text_table(SHIPPED), slips=False)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    out = tmp_path_factory.mktemp("pinned")
    run("afm", SHIPPED, "--cv=none", "--no-plots", "--jobs=1", "--out", out)
    return lambda name: read_csv(out / f"{name}.csv")


def test_the_pinned_weights_are_the_dense_models_optimum(dense):
    newton_step = np.linalg.solve(dense.information(WEIGHTS), dense.gradient(WEIGHTS))
    assert np.abs(newton_step).max() < 1e-6
    assert -dense.value(WEIGHTS) == pytest.approx(AFM_STATS["log_likelihood"], abs=1e-6)


def test_the_fit_statistics(table):
    afm, afm_s = table("model_fit").to_dict("records")
    assert {name: afm[name] for name in AFM_STATS} == pytest.approx(AFM_STATS, abs=1e-5)
    assert -afm_s["log_likelihood"] == pytest.approx(AFM_S_OBJECTIVE, abs=1e-5)


def test_afms_parameters_and_predictions(table, dense):
    students, kcs = (table(f"{of}_parameters").query("model == 'AFM'") for of in ("student", "kc"))
    found = np.r_[students.intercept, kcs.intercept, kcs.slope]
    np.testing.assert_allclose(found, WEIGHTS, atol=1e-4)
    errors = table("predictions").afm_error_rate
    np.testing.assert_allclose(errors, 1 - dense.chances(WEIGHTS), atol=1e-4)


@pytest.mark.parametrize(("kcs_per_step", "seed"), [(1, 0), (2, 15)])
def test_afm_s_reaches_the_best_of_several_optima(kcs_per_step, seed):
    """A single search from AFM's solution with rare slips ends 1.1 and 2.6 higher."""
    design = {"kcs_per_step": kcs_per_step, "slip": 0.2, "item_sd": 1.0, "seed": seed}
    frame = simulated(300, 10, 4, **design)
    best = DenseModel(frame, slips=True).best_of_random_starts(20)
    assert -skillfit.fit(frame).stats["log_likelihood"] == pytest.approx(best, abs=1e-3)
