"""Folds, and what a fold's predictions may depend on."""

import numpy as np
import pandas as pd
import pytest

import skillfit
from examples import KC, OUTCOME, STUDENT, log_of, simulated
from skillfit.settings import CV_TYPES
from skillfit.study.fit_task import predict_held_out
from skillfit.study.folds import make_splits
from skillfit.study.sample import select_sample


def split_of(frame, cv_type, seed=0):
    steps = skillfit.read_steps(frame)
    sample = select_sample(steps, "Default")
    (split,), _ = make_splits(steps, [sample], {cv_type: 1}, 3, seed)
    return sample, split.fold


def spread(counts):
    return np.ptp(np.asarray(counts), axis=-1).max()


def test_each_kind_deals_its_own_units_evenly():
    frame = simulated(1000, 14)
    fold = {kind: split_of(frame, kind)[1] for kind in CV_TYPES}
    assert spread(np.bincount(fold["unstratified"])) <= 1
    assert spread(pd.crosstab(frame[OUTCOME] == "correct", fold["stratified"])) <= 1
    students = frame.assign(fold=fold["student"]).drop_duplicates([STUDENT, "fold"])
    assert students[STUDENT].is_unique
    assert spread(np.bincount(students.fold)) <= 1
    items = frame.assign(fold=fold["item"]).drop_duplicates(["Problem Name", "fold"])
    assert items["Problem Name"].is_unique
    assert spread(pd.crosstab(items[KC], items.fold)) <= 1


def test_an_item_is_hierarchy_problem_and_step():
    frame = simulated().assign(**{"Problem Name": "p"})
    frame["Problem Hierarchy"] = "Unit " + frame[KC]
    assert skillfit.read_steps(frame).item.max() + 1 == 4


@pytest.mark.parametrize("cv_type", CV_TYPES)
def test_held_out_outcomes_do_not_reach_their_predictions(cv_type):
    sample, fold = split_of(simulated(300, 9, 30, kcs_per_step=2, items_per_kc=1), cv_type)
    held_out, models = fold == 0, ("AFM", "AFM+S")
    before = predict_held_out(sample.design, sample.correct, held_out, models)
    after = predict_held_out(sample.design, sample.correct ^ held_out, held_out, models)
    trained_on_others = predict_held_out(sample.design, ~sample.correct, held_out, models)
    for model in models:
        np.testing.assert_array_equal(before[model][0], after[model][0])
        assert not np.allclose(before[model][0], trained_on_others[model][0])


@pytest.mark.parametrize("cv_type", CV_TYPES)
def test_rmse_equals_fitting_and_predicting_each_fold_by_hand(cv_type):
    frame = simulated(400, 9, 12, items_per_kc=2)
    _, fold = split_of(frame, cv_type, seed=5)
    errors = np.empty(len(frame))
    for held_out in (fold == number for number in range(3)):
        chances = skillfit.fit(frame[~held_out]).predict(frame)
        errors[held_out] = (chances - (frame[OUTCOME] == "correct"))[held_out] ** 2
    found = skillfit.cross_validate(frame, model="afm+s", cv=cv_type, seed=5)
    assert found.rmse.rmse.item() == pytest.approx(errors.mean() ** 0.5)
    np.testing.assert_allclose(found.folds.rmse, pd.Series(errors).groupby(fold).mean() ** 0.5)


def test_repeats_are_pooled_then_averaged():
    found = skillfit.cross_validate(simulated(), model="afm", cv="student", repeats=3)
    folds = found.folds.assign(total=found.folds.rmse**2 * found.folds.observations)
    sums = folds.groupby("repeat")[["total", "observations"]].sum()
    pooled = np.sqrt(sums.total / sums.observations)
    assert pooled.nunique() == 3
    assert found.rmse.rmse.item() == pytest.approx(pooled.mean())


def test_results_follow_the_seed_and_not_the_workers_or_the_row_order():
    frame = simulated()
    serial = skillfit.cross_validate(frame, jobs=1).folds
    pd.testing.assert_frame_equal(
        skillfit.cross_validate(frame, jobs=3).folds, serial, check_exact=True
    )
    shuffled = skillfit.cross_validate(frame.sample(frac=1, random_state=1)).folds
    pd.testing.assert_frame_equal(shuffled, serial, atol=1e-5)
    assert not np.allclose(skillfit.cross_validate(frame, seed=1).folds.rmse, serial.rmse)


def test_threads_give_the_serial_results(monkeypatch):
    monkeypatch.setattr("skillfit.study.fitting._THREADS_FROM_TAGS", 1)
    one, many = (skillfit.cross_validate(simulated(), jobs=jobs).folds for jobs in (1, 4))
    pd.testing.assert_frame_equal(one, many, check_exact=True)


def test_threads_on_the_blocks_of_one_fit_change_no_digit(monkeypatch):
    monkeypatch.setattr("skillfit.afm.blocks.CACHED_STEPS", 100)
    frame, fits = simulated(2000, 40, kcs_per_step=2), []
    for cores in (1, 4):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        fits.append(skillfit.fit(frame).kcs)
    pd.testing.assert_frame_equal(*fits, check_exact=True)


def test_kinds_that_cannot_run_say_why_and_the_rest_runs():
    rows = [(s, "a", outcome) for s in "xy" for outcome in ("correct", "hint", "correct") * 3]
    found = skillfit.cross_validate(log_of(*rows))
    assert set(found.rmse.cv_type) == {"unstratified", "stratified"}
    assert found.skipped == {
        "student": "3 folds need 3 students, and there are only 2",
        "item": "the file has no problem, step or item column",
    }
