"""Against sirt 4.1-15, psych 2.4.3, nFactors 2.4.1.1, EFAtools 0.6.0 and ineq 0.2-13."""

import json

import numpy as np
import pandas as pd
import pytest
from skill_reference import reference_folder

from skillfit.skills.factors.tetrachoric import count_pairs, tetrachorics
from skillfit.skills.rules import criteria as rules
from skillfit.skills.rules.correlations import correlate
from skillfit.skills.rules.paper_features import paper_features
from skillfit.skills.rules.parallel_analysis import parallel_thresholds

CASES = [
    "k1_simple_m00",
    "k2_edge_m10",
    "k3_simple_m00",
    "k4_complex_m25",
    "k5_complex_m50",
    "k6_simple_m50",
]
R_FEATURE_NAMES = {
    "small_entries": "entries_le_0.1",
    "eigenvalues_over_0.7": "eigenvalues_gt_0.7",
    "eigenvalue_sd": "eigenvalue_sd",
    "eigenvalues_for_50_percent": "var50",
    "eigenvalues_for_75_percent": "var75",
    "norm_l1": "norm_l1",
    "norm_frobenius": "norm_frobenius",
    "norm_max": "norm_max",
    "norm_spectral": "norm_spectral",
    "mean_correlation": "mean_abs_offdiagonal",
    "mean_communality": "mean_smc",
    "kmo": "KMO",
    "gini": "gini_of_correlations",
    "kolm": "kolm_of_correlations",
}


def matrix(case, kind):
    return pd.read_csv(reference_folder("skill-count-reference") / f"{case}.{kind}.csv").to_numpy()


def expected(case):
    path = reference_folder("skill-count-reference") / f"{case}.expected.json"
    return json.loads(path.read_text())


@pytest.mark.parametrize("case", CASES)
def test_tetrachorics(case):
    values = matrix(case, "responses")
    raw = tetrachorics(count_pairs(values))
    np.testing.assert_allclose(raw, matrix(case, "tetrachoric_raw"), atol=1e-12, rtol=0)
    smooth = correlate(values)
    np.testing.assert_allclose(
        smooth.matrix, matrix(case, "tetrachoric_smoothed"), atol=1e-12, rtol=0
    )
    np.testing.assert_allclose(smooth.eigenvalues, expected(case)["eigenvalues"], atol=1e-11)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("setting", ["q95", "mean", "q05_package_default", "no_parallel"])
def test_rules_given_rs_thresholds(case, setting):
    r = expected(case)
    scree = r["scree"][setting]
    answers = rules.apply_rules(correlate(matrix(case, "responses")), np.array(scree["thresholds"]))
    assert answers == {
        "EKC": r["EKC"]["original_first_failure"],
        "EKC_AM": r["EKC"]["AM2019"],
        **{name: r[name] for name in ("KC", "VSS1", "VSS2", "MAP")},
        **{name: scree[name] for name in ("PA", "OC", "AF")},
    }


@pytest.mark.parametrize("case", CASES)
def test_curves_and_references(case):
    r, correlations = expected(case), correlate(matrix(case, "responses"))
    eigenvalues, students = correlations.eigenvalues, correlations.students
    np.testing.assert_allclose(rules.map_curve(correlations)[:8], r["map_curve"], atol=1e-12)
    # Past the true count minres has local optima, and R does not always find the best.
    skills = r["design"]["skills"]
    np.testing.assert_allclose(
        rules.vss_curves(correlations)[:, :skills],
        [r["vss1_curve"][:skills], r["vss2_curve"][:skills]],
        atol=2e-4,
    )
    np.testing.assert_allclose(
        rules.ekc_references(eigenvalues, students), r["EKC"]["references_original"]
    )
    np.testing.assert_allclose(
        rules.ekc_am_references(len(eigenvalues), students), r["EKC"]["references_AM2019"]
    )


@pytest.mark.parametrize("case", CASES)
def test_own_thresholds_are_within_sampling_error_of_rs(case):
    r, values = expected(case), matrix(case, "responses")
    gap = parallel_thresholds(*values.shape) - r["scree"]["q95"]["thresholds"]
    half = values.shape[1] // 2
    # A 95th percentile of 100 draws has a standard error of 0.21 sd; a difference, 0.3 sd.
    assert np.all(np.abs(gap[:half]) < 1.2 * np.array(r["parallel_sd"][:half]))
    answers = rules.apply_rules(correlate(values))
    assert [answers[name] for name in ("OC", "AF")] == [r["scree"]["q95"][n] for n in ("OC", "AF")]
    assert abs(answers["PA"] - r["scree"]["q95"]["PA"]) <= 1


@pytest.mark.parametrize("case", CASES)
def test_features(case):
    r = expected(case)["features"]
    features = paper_features(correlate(matrix(case, "responses")))
    for ours, theirs in R_FEATURE_NAMES.items():
        assert features[ours] == pytest.approx(r[theirs], rel=1e-5), ours
    shares = [features[f"share_of_first_{count}"] for count in (1, 2, 3)]
    assert shares == pytest.approx(r["relative_eigenvalues"])
    assert features["log_determinant"] == pytest.approx(np.log(r["determinant"]), abs=1e-3)


def test_rules_on_the_benchmark():
    answers = rules.apply_rules(correlate(matrix("benchmark_500x400", "responses")))
    assert abs(answers.pop("PA") - 34) <= 1
    assert answers == dict(KC=117, EKC=117, EKC_AM=14, OC=18, AF=1, VSS1=1, VSS2=5, MAP=5)  # noqa: C408
