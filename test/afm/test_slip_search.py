"""The shortcuts and the last improvement in AFM+S's search."""

import numpy as np
import pytest
from dense_reference import DenseModel
from scipy import optimize

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, simulated
from skillfit.afm import slip_search
from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.terms import AFM_S_TERMS
from skillfit.study.fit_task import fit_models
from skillfit.study.sample import select_sample


@pytest.mark.parametrize(
    ("slip", "own_slip", "searched"),
    [(0.1, 0, [4000]), (0, 0, [4000, 24_000]), (0.03, 0.4, [4000, 24_000])],
)
def test_a_pilot_finds_the_optimum_of_all_starts_or_gives_way_to_them(
    slip, own_slip, searched, monkeypatch
):
    monkeypatch.setattr(slip_search, "_PILOT_STEPS", 4000)
    frame = simulated(24_000, 240, 8, slip=slip)
    slipped = np.random.default_rng(2).random(len(frame)) < own_slip
    frame.loc[slipped & (frame[KC] == "kc1"), OUTCOME] = "incorrect"
    steps = skillfit.read_steps(frame)
    sample, sizes, search = select_sample(steps, "Default"), [], slip_search.fit_afm_s
    whole = fit_models(sample.design, sample.correct, ["AFM+S"])["AFM+S"]

    def watched(data, *more, **named):
        sizes.append(data.steps)
        return search(data, *more, **named)

    monkeypatch.setattr(slip_search, "fit_afm_s", watched)
    monkeypatch.setattr("skillfit.study.fit_task.fit_afm_s", watched)
    piloted = fit_models(sample.design, sample.correct, ["AFM+S"], to_predict=True)["AFM+S"]
    assert sizes == searched
    assert piloted.objective == pytest.approx(whole.objective, abs=1e-4)


def with_a_pair(frame):
    """Every other step of kc2 also has a new KC."""
    rows = frame.index[frame[KC] == "kc2"][::2]
    frame.loc[rows, KC] += "~~partner"
    count = frame.loc[rows].groupby(STUDENT).cumcount() + 1
    frame.loc[rows, OPPORTUNITY] += "~~" + count.astype(str)
    return frame


def test_a_change_in_one_group_of_kcs_shows_in_its_share_alone():
    sample = select_sample(skillfit.read_steps(with_a_pair(simulated(slip=0.1))), "Default")
    layout = Layout(Blocks(sample.design, sample.correct), AFM_S_TERMS)
    objective, before = Objective(layout), np.random.default_rng(3).random(layout.size)
    after, pair = before.copy(), np.isin(sample.kcs, ["kc2", "partner"])
    layout.named(after)["tau"][sample.kcs.index("partner")] += 1
    change = objective.by_kc_group(after) - objective.by_kc_group(before)
    expected = pair * (objective.value(after) - objective.value(before))
    np.testing.assert_allclose(change, expected, atol=1e-9)


@pytest.mark.parametrize("paired", [False, True])
def test_a_kc_whose_best_valley_is_the_steepest_slope_gets_it(paired, monkeypatch):
    frame = simulated(1200, 24, 6, slip=0.15, seed=9)
    frame = with_a_pair(frame) if paired else frame
    easy = frame[KC] == "kc1"
    known = np.random.default_rng(9).random(easy.sum()) < 0.9
    frame.loc[easy, OUTCOME] = np.where(known, "correct", "hint")
    fit = skillfit.fit(frame)
    monkeypatch.setattr(slip_search, "_PROMISING", -np.inf)
    without = skillfit.fit(frame)
    assert fit.stats["log_likelihood"] > without.stats["log_likelihood"] + 0.1
    dense, kcs = DenseModel(frame, True), without.kcs
    slopes = np.where(fit.kcs.slope == 5, 5, kcs.slope)
    start = np.r_[without.students.intercept, kcs.intercept, slopes, kcs.tau, kcs.tau_0[0]]
    best = optimize.minimize(dense.value, start, bounds=dense.bounds, options={"maxfun": 10**6})
    assert -fit.stats["log_likelihood"] == pytest.approx(best.fun, abs=0.01)
