"""What a summary must say when its figures cannot be taken at face value."""

import json

import numpy as np
import pandas as pd
import pytest

import skillfit
from examples import KC, OPPORTUNITY, simulated
from skillfit.report.afm.findings import findings_of, warnings_of


def said(fit):
    return " ".join(findings_of(fit))


def test_fits_that_did_not_converge_are_named(monkeypatch, tmp_path):
    frame = simulated()
    assert warnings_of(skillfit.fit(frame, model="afm", cv="student")) == []
    monkeypatch.setattr("skillfit.afm.solver._MAX_STEPS", 1)
    skillfit.fit(frame, model="afm", cv="student", jobs=1).write(tmp_path, plot_formats=())
    warnings = " ".join(json.loads((tmp_path / "run.json").read_text())["warnings"])
    compared = repr(skillfit.compare(frame, model="afm", cv="student", jobs=1))
    for text in (warnings, compared):
        assert 'AFM of "Default" did not converge on the whole data' in text
        assert 'AFM of "Default" did not converge on some student folds' in text
    assert "did not converge" in (tmp_path / "report.html").read_text("utf-8")
    assert not pd.read_csv(tmp_path / "cv_folds.csv").converged.any()


@pytest.mark.parametrize("model", ["afm", "both"])
def test_a_run_without_standard_errors_still_writes_everything(model, tmp_path):
    frame = simulated(300, 300, 2).assign(**{KC: "a~~b", OPPORTUNITY: "1~~1"})
    fit = skillfit.fit(frame, model=model, cv="student")
    fit.write(tmp_path, curves="a")
    kcs = pd.read_csv(tmp_path / "kc_parameters.csv")
    assert kcs.filter(regex="(intercept|slope)_(se|low|high)").isna().all(axis=None)
    assert np.isfinite(kcs.intercept).all()
    assert "the data say nothing of learning" in said(fit)
    assert skillfit.load(tmp_path / "afm.json").kcs.slope_se.isna().all()


def test_a_model_that_loses_to_a_plain_mean_is_said_to():
    thin = simulated(400, 20, 150, items_per_kc=2)
    fit = skillfit.fit(thin, model="afm", cv="unstratified")
    own, plain = fit.tables["cv_rmse"].rmse[0], fit.tables["cv_baselines"].rmse[0]
    assert "AFM predicts worse than the overall mean on unstratified folds" in said(fit)
    assert f"{own:.4f} against {plain:.4f}). Try `--model mixed`" in said(fit)
    uneven = skillfit.fit(simulated(4000, 80, 4, item_sd=2.0), model="afm", cv="student")
    assert "worse than each item's mean on student folds" in said(uneven)
    assert "`--model mixed --item-effects`" in said(uneven)
    assert "worse" not in said(skillfit.fit(simulated(4000, 40), model="afm", cv="unstratified"))


def test_a_default_kc_model_that_covers_little_is_warned_of():
    frame = simulated(kc_models=2)
    frame.loc[::2, [KC, OPPORTUNITY]] = ""
    (warning,) = warnings_of(skillfit.fit(frame, model="afm"))
    assert f'Up to {len(frame):,} are covered by "Merged 1"' in warning
    assert warnings_of(skillfit.fit(frame, model="afm", kc_model="Default")) == []
