"""Comparing KC models on common steps and folds, and the paper's experiment."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, simulated
from skillfit.study.scores import paired_difference
from skillfit.study.tally import RepeatScore, Score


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


def test_identical_kc_models_share_a_rank_and_are_no_rivals(frame):
    renamed = frame[KC].map(lambda kc: f"x{9 - int(kc[2:])}")
    copy = frame.assign(**{"KC (Copy)": renamed, "Opportunity (Copy)": frame[OPPORTUNITY]})
    for cv in ("item", "none"):
        result = skillfit.compare(copy, model="afm", cv=cv)
        ranking = result.ranking[:3]
        assert ranking["rank"].tolist() == [1, 1, 3]
        assert ranking.same_as.tolist() == ["", "Default", ""]
        assert 'the same KCs and opportunities as "Copy"' in repr(result)
        assert "tied" not in repr(result)
    later = copy.assign(**{"Opportunity (Copy)": frame[OPPORTUNITY].astype(int) ** 2})
    assert skillfit.compare(later, model="afm", cv="none").ranking["rank"].is_unique


def test_a_kc_models_scores_do_not_change_with_the_others_in_the_run(frame):
    runs = [
        skillfit.compare(frame, model="afm", kc_models=names, repeats=2).tables["cv_rmse"]
        for names in (["Merged 2"], ["Default", "Merged 2"], ["Merged 2", "Merged 1"])
    ]
    first, *others = (run.query("kc_model == 'Merged 2'").rmse.tolist() for run in runs)
    assert others == [first, first]
    assert set(runs[0].repeats) == {2}


def test_close_contenders_are_repeated_until_the_seed_no_longer_picks_the_best():
    frame = simulated(1200, 20, 6, item_sd=1.0, kc_models=3, seed=1)
    steps = skillfit.read_steps(frame)

    def rankings(**options):
        options |= {"model": "afm", "cv": "item", "jobs": 1}
        return [skillfit.compare(steps, seed=seed, **options).ranking for seed in range(6)]

    once, settled = rankings(repeats=1), rankings()
    assert {repeats for ranking in once for repeats in ranking.repeats} == {1}
    assert len({ranking.kc_model[0] for ranking in once}) > 1
    assert len({ranking.kc_model[0] for ranking in settled}) == 1
    assert all(ranking.item_rmse.is_monotonic_increasing for ranking in settled)
    assert any(ranking.repeats.iloc[-1] < ranking.repeats[0] for ranking in settled)


def test_intervals_are_the_jackknife_over_students(frame):
    found = skillfit.compare(frame, model="afm", cv="student", repeats=1).tables
    gap = found["paired_differences"].query("kc_model == 'Merged 1'").iloc[0]
    errors = {}
    for name in ("Merged 1", "Default"):
        options = {"kc_model": name, "model": "afm", "cv": "student", "cv_predictions": True}
        predicted = skillfit.cross_validate(frame, **options).predictions.error_rate
        errors[name] = (predicted - (frame[OUTCOME] != "correct")) ** 2
    errors = pd.DataFrame(errors)
    rmse = [errors[frame[STUDENT] != student].mean() ** 0.5 for student in set(frame[STUDENT])]
    without = [each["Merged 1"] - each["Default"] for each in rmse]
    margin = stats.t.ppf(0.975, 29) * np.sqrt(29 * np.var(without))
    assert margin > 1e-4
    assert (gap.low, gap.high) == pytest.approx(gap.rmse_difference + np.array([-margin, margin]))


def test_one_very_active_student_neither_hides_nor_makes_a_difference():
    steps = np.array([6000, *[200] * 10])
    usual = 0.11 + np.random.default_rng(0).normal(0, 0.002, (2, len(steps)))

    def scores(mean_squares):
        errors = mean_squares * steps
        score = Score(np.sqrt(errors.sum() / steps.sum()), np.nan, np.nan, steps.sum())
        return [RepeatScore("AFM", "item", 1, score, [score], [True], errors, None)]

    for_all = paired_difference(scores(usual[0] - 0.015), scores(usual[1]), steps)
    assert (for_all.high < 0, for_all.students_better) == (True, 11)
    for_one = paired_difference(scores(usual[0] - 0.015 * (steps > 200)), scores(usual[1]), steps)
    assert for_one.rmse_difference < -0.01 < 0 < for_one.high


def test_what_could_not_be_tested_is_not_called_tied(frame):
    alone = skillfit.compare(simulated(300, 1, kc_models=2), model="afm", cv="item")
    unfolded = skillfit.compare(frame, model="afm", cv="none")
    for result, reason in ((alone, "there is only one student"), (unfolded, "no folds were run")):
        assert set(result.ranking.versus_best[1:]) == {"not tested"}
        assert f"not tested, because {reason}" in repr(result)
        assert "tied" not in repr(result)
        assert "flattered by every kind of fold" in repr(result)


def test_mixed_models_stand_beside_afm_but_their_bic_is_not_ranked_against_its(tmp_path):
    frame = simulated(800, 16, 4, kc_models=2)
    result = skillfit.compare(frame, model=["pfa", "afm"], cv="item", repeats=1)
    ranks = result.ranking.groupby("model").rank_in_model.agg(list).to_dict()
    assert ranks == {"AFM": [1, 2, 3], "PFA": [1, 2]}
    assert "PFA predicts from a student's earlier outcomes" in repr(result)
    alone = skillfit.compare(frame, model="mixed", cv="item", repeats=1)
    assert alone.ranking.set_index("kc_model").bic.isna().to_dict() == {
        "Default": False,
        "Merged 1": False,
        "(no KCs)": True,
    }
    alone.write(tmp_path)
    assert set(skillfit.compare(frame, model="mixed", cv="none").ranking.model) == {"Mixed AFM"}
    with pytest.raises(skillfit.InputError, match="cannot be set against"):
        skillfit.compare(frame, model=["mixed", "afm"], cv="none")
