"""Curves of hints and durations, against pandas on the table itself."""

import numpy as np
import pandas as pd
import pytest

import skillfit
from examples import KC, OPPORTUNITY, simulated
from skillfit.study.effort import effort_curves


@pytest.mark.parametrize("at_once", [0, 10_000])
def test_mean_hints_and_median_durations_whole_or_in_parts(monkeypatch, at_once):
    monkeypatch.setattr("skillfit.study.effort._MOST_TAGS_AT_ONCE", at_once)
    frame, random = simulated(1000, 10), np.random.default_rng(0)
    frame["Hints"] = random.poisson(1, len(frame))
    frame["Step Duration (sec)"] = pd.Series(random.exponential(30, len(frame))).mask(
        random.random(len(frame)) < 0.3
    )
    own = frame.assign(kc=frame[KC], opportunity=frame[OPPORTUNITY].astype(int))
    expected = (
        pd.concat([own, own.assign(kc="")])
        .groupby(["kc", "opportunity"], as_index=False)
        .agg(hints=("Hints", "mean"), duration=("Step Duration (sec)", "median"))
    )
    found = effort_curves(skillfit.read_steps(frame), "Default")
    found = found.sort_values(["kc", "opportunity"], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected)
