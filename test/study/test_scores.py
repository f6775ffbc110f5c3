"""AUC, log loss, baselines and held-out predictions, against their definitions in SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import skillfit
from examples import KC, OUTCOME, simulated
from skillfit.errors import InputError
from skillfit.study.tally import pool, tally_steps

MEASURES = ["rmse", "auc", "log_loss"]


def reference(chance, correct):
    chance, correct = np.asarray(chance), np.asarray(correct)
    pairs = stats.mannwhitneyu(chance[correct], chance[~correct], method="asymptotic").statistic
    within = chance.clip(np.finfo(float).eps, 1 - np.finfo(float).eps)
    return [
        np.mean((chance - correct) ** 2) ** 0.5,
        pairs / correct.sum() / (~correct).sum(),
        -stats.bernoulli.logpmf(correct, within).mean(),
    ]


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("digits", [0, 12])
def test_pooled_tallies_meet_the_definitions_with_ties_and_near_certainty(exact, digits):
    random = np.random.default_rng(digits)
    logits = np.append(random.normal(1, 1.5, 100_000), random.normal(18, 8, 20_000)).round(digits)
    correct = random.random(len(logits)) < special.expit(logits / 3)
    chance = special.expit(logits)
    score = pool([tally_steps(chance[at::3], correct[at::3], exact) for at in range(3)]).score
    np.testing.assert_allclose(score[:3], reference(chance, correct), 0, 1e-12 if exact else 1e-6)


def test_there_is_no_auc_where_all_outcomes_are_alike():
    assert np.isnan(tally_steps(np.array([0.2, 0.7]), np.array([True, True]), True).score.auc)


@pytest.fixture(scope="module", params=[1, 2])
def validated(request):
    frame = simulated(600, 12, 30, items_per_kc=3, kcs_per_step=request.param)
    frame.loc[::17, OUTCOME] = ""
    found = skillfit.cross_validate(frame, repeats=2, cv_predictions=True)
    steps = frame.iloc[found.predictions.row - 1].reset_index(drop=True)
    assert (steps[OUTCOME] != "").all()
    return found, found.predictions.join(steps).assign(correct=steps[OUTCOME] == "correct")


def test_the_held_out_predictions_give_the_scores(validated):
    found, rows = validated
    assert list(found.predictions) == ["row", "model", "cv_type", "repeat", "fold", "error_rate"]

    def scores(*keys):
        return rows.groupby(["model", "cv_type", *keys], observed=True).apply(
            lambda part: pd.Series(reference(1 - part.error_rate, part.correct), MEASURES)
        )

    pooled = scores("repeat").groupby(["model", "cv_type"], observed=True).mean()
    np.testing.assert_allclose(found.rmse[MEASURES], pooled, atol=1e-4)
    np.testing.assert_allclose(found.folds[MEASURES], scores("repeat", "fold"), atol=5e-4)


def test_baselines_are_means_of_the_training_folds(validated):
    found, rows = validated
    rows = rows[rows.model == "AFM"].assign(
        **{"overall mean": "", "KC mean": rows[KC].str.split("~~")},
        **{"item mean": rows["Problem Name"] + rows["Step Name"]},
    )
    assert len(found.baselines) == 12
    for line in found.baselines.itertuples():
        scores = []
        for _, steps in rows[rows.cv_type == line.cv_type].groupby("repeat"):
            tags, chances = steps.explode(line.baseline), []
            for fold, test in tags.groupby("fold"):
                means = tags[tags.fold != fold].groupby(line.baseline).correct.mean()
                overall = steps.correct[steps.fold != fold].mean()
                chances.append(test[line.baseline].map(means).fillna(overall))
            scores.append(reference(pd.concat(chances).groupby(level=0).mean(), steps.correct))
        expected = np.mean(scores, axis=0)
        np.testing.assert_allclose([line.rmse, line.auc, line.log_loss], expected, atol=1e-4)


def test_held_out_predictions_are_written_only_on_request(tmp_path):
    frame = simulated()
    for wanted in (False, True):
        fit = skillfit.fit(frame, model="afm", cv="student", cv_predictions=wanted)
        fit.write(tmp_path, plot_formats=())
        assert (tmp_path / "cv_predictions.csv").exists() == wanted
    assert len(pd.read_csv(tmp_path / "cv_predictions.csv")) == len(frame)
    assert list(pd.read_csv(tmp_path / "cv_baselines.csv")) == ["baseline", "cv_type", *MEASURES]
    with pytest.raises(InputError, match="need cross-validation"):
        skillfit.fit(frame, cv_predictions=True)
