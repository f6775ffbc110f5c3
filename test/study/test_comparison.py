"""Comparing KC models on common steps and folds, and the paper's experiment."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import skillfit
from examples import KC, OPPORTUNITY, simulated


@pytest.fixture(scope="module")
def frame():
    return simulated(3000, 30, 6, kc_models=3)


def untag(frame, model, rows):
    frame = frame.copy()
    frame.loc[rows, [f"KC ({model})", f"Opportunity ({model})"]] = ""
    return frame


def test_the_true_kc_model_wins_and_the_baseline_loses(frame):
    tables = skillfit.compare(frame, model="afm").tables
    ranking = tables["ranking"]
    assert ranking.kc_model.iloc[[0, -1]].tolist() == ["Default", "(no KCs)"]
    assert ranking.item_rmse.is_monotonic_increasing
    gaps = tables["paired_differences"].query("cv_type == 'item'")
    np.testing.assert_allclose(gaps.rmse_difference, ranking.item_rmse[1:] - ranking.item_rmse[0])
    assert (gaps.low > 0).all()


def test_equal_kc_models_share_their_folds(frame):
    copy = frame.assign(**{"KC (Copy)": "x" + frame[KC], "Opportunity (Copy)": frame[OPPORTUNITY]})
    folds = skillfit.compare(copy, model="afm", kc_models=["Default", "Copy"]).tables["cv_folds"]
    one, other = (folds[folds.kc_model == name].rmse for name in ("Default", "Copy"))
    np.testing.assert_allclose(one, other)


def test_all_models_are_fitted_to_the_common_steps(frame):
    holed = untag(frame, "Merged 1", frame.index[:60])
    result = skillfit.compare(holed, model="afm", cv="none")
    fits = result.tables["model_fit"].set_index("kc_model")
    assert set(fits.observations) == {2940}
    alone = skillfit.fit(frame[60:], model="afm").stats["log_likelihood"]
    assert fits.log_likelihood["Default"] == pytest.approx(alone)
    assert "60 steps had to go" in repr(result)


def test_a_sparse_kc_model_is_set_aside_and_compared_on_its_own_steps(frame):
    sparse = untag(untag(frame, "Merged 1", frame.index[500:]), "Merged 2", frame.index)
    tables = skillfit.compare(sparse, model="afm").tables
    assert set(tables["model_fit"].observations) == {3000}
    assert [s.split(":")[0] for s in tables["coverage"].status] == [
        "compared",
        "set aside",
        "left out",
    ]
    assert set(tables["set_aside"].kc_model) == {"Merged 1", "Default", "(no KCs)"}
    assert set(tables["set_aside"].observations) == {500}
    forced = skillfit.compare(sparse, model="afm", min_coverage=0).tables
    assert set(forced["model_fit"].observations) == {500}


def test_the_papers_tests_equal_scipys_on_the_written_folds():
    exports = [simulated(900, 15, slip=0.2, seed=seed) for seed in (1, 2)]
    tables = skillfit.compare(*exports, paper=True).tables
    folds = tables["cv_folds"].query("kc_model == 'Default'")
    assert folds.query("model == 'AFM'").cv_type.value_counts().to_dict() == {
        "unstratified": 20,
        "stratified": 20,
        "student": 4,
        "item": 4,
    }
    rmse = folds.pivot(index=["file", "cv_type", "repeat", "fold"], columns="model", values="rmse")
    gaps = (rmse["AFM+S"] - rmse["AFM"]).round(8)
    tests = tables["paper_tests"]
    overall = tests.query("quantity == 'fold RMSE' and data_set == 'all' and cv_type == 'all'")
    assert overall.v.item() == stats.wilcoxon(gaps, alternative="greater").statistic
    expected = stats.wilcoxon(gaps[gaps != 0], correction=True).pvalue
    assert overall.p_value.item() == pytest.approx(expected)
    assert set(tests.quantity) == {"fold RMSE", "KC intercept", "KC slope", "student intercept"}
    ordered = tests.sort_values("p_value")
    holm = (ordered.p_value * np.arange(len(tests), 0, -1)).cummax().clip(upper=1)
    pd.testing.assert_series_equal(ordered.p_holm, holm, check_names=False)
