"""The gain is measured on students whom the search never saw."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from search_examples import Course

import skillfit
from skillfit.study.search.held_out import search_fold
from skillfit.study.search.inputs import factor_levels, make_log, tags_of_items
from skillfit.study.search.moves import Move, Side
from skillfit.study.search.splits import Scope


@pytest.fixture(scope="module")
def steps():
    return skillfit.read_steps(Course(students=200, kcs=3, shuffle=4).steps(0))


@pytest.fixture(scope="module")
def found(steps):
    return skillfit.search(steps, kc_model="Lumped", factors="hidden", folds=3, jobs=1)


def test_the_start_scores_as_in_cross_validation(steps, found):
    plain = skillfit.cross_validate(steps, kc_model="Lumped", model="afm", cv="student", folds=3)
    assert found.held_out.rmse[0] == pytest.approx(plain.rmse.rmse[0], abs=1e-6)


def test_a_real_gain_is_clear_and_recurs(found):
    start, result, item_effects = found.held_out.itertuples()
    assert result.difference == pytest.approx(result.rmse - start.rmse)
    assert result.low < result.difference < result.high < 0
    assert item_effects.high < 0
    assert found.moves[["evidence", "folds_found", "folds"]].iloc[0].tolist() == ["transfer", 3, 3]
    assert "The search helps" in repr(found)


@pytest.mark.parametrize(
    ("kc", "split_holds", "merge_holds"),
    [
        ([0, 0, 1, 1], True, False),
        ([0, 0, 0, 0], False, True),
        ([0, 1, 0, 1], False, False),
        ([0, 1, 1, 1], True, False),
        ([1, 0, 1, 1], False, True),
    ],
)
def test_a_move_recurs_where_most_pairs_of_its_steps_agree(kc, split_holds, merge_holds):
    sides = [
        Side(1, np.array([0, 1]), np.array([90, 10])),
        Side(2, np.array([2, 3]), np.array([50, 50])),
    ]
    whole, parts = {0: None}, {1: None, 2: None}
    assert Move(whole, parts, sides, None, 0).holds_in(np.array(kc)) == split_holds
    assert Move(parts, whole, sides, None, 0).holds_in(np.array(kc)) == merge_holds


def test_without_anything_to_find_there_is_no_clear_improvement():
    found = skillfit.search(Course(students=60, item_sd=0).steps(0), kc_model="True", jobs=1)
    assert found.moves.empty
    assert "No clear improvement" in repr(found)


def test_held_out_outcomes_reach_neither_the_moves_nor_the_predictions(steps):
    tags = tags_of_items(steps, "Lumped", steps.tags("Lumped")).tags
    log, held_out = make_log(steps, tags), np.arange(200) % 5 == 0
    scope = Scope((factor_levels(steps, ["hidden"]),), data=True)

    def fold(outcome):
        changed = replace(log, outcome=np.where(held_out[log.student], outcome, log.outcome))
        return search_fold(changed, tags.kc.codes, scope, held_out)

    real, flipped, right, wrong = map(fold, (log.outcome, -log.outcome, 1, -1))
    assert real.kcs["difficulty"].max() > 2
    assert real.kcs["difficulty"].tolist() == flipped.kcs["difficulty"].tolist()
    for name in real.scores:
        # With the same predictions, each step is scored once as right and once as wrong.
        errors = [each.scores[name].squared_errors for each in (real, flipped, right, wrong)]
        assert errors[0] + errors[1] == pytest.approx(errors[2] + errors[3], abs=1e-9)


@pytest.fixture(params=["processes", "dask"])
def workers(request):
    if request.param == "processes":
        yield {"jobs": 2}
        return
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        yield {"scheduler": cluster.scheduler_address}


def test_workers_change_nothing(steps, found, workers):
    shared = skillfit.search(steps, kc_model="Lumped", factors="hidden", folds=3, **workers)
    for name, table in found.tables.items():
        pd.testing.assert_frame_equal(shared.tables[name], table)
