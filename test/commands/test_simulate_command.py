"""Simulated exports have the structure that was asked for."""

import hashlib
import re
import shlex

import numpy as np
import pytest
from scipy.special import logit

import skillfit
from examples import KC, OUTCOME, ROOT, STUDENT, read_csv, run


def test_a_seed_keeps_its_export(tmp_path):
    """The checksum is that of version 0.1.0's file."""
    run("simulate", "--steps=600", "--kcs-per-step=2", "--kc-models=3", "--out", tmp_path / "x")
    assert hashlib.sha256((tmp_path / "x").read_bytes()).hexdigest().startswith("3777b78f4b44fd1a")


@pytest.mark.parametrize("item_sd", [0, 0.8])
def test_items_differ_by_the_standard_deviation_asked_for(item_sd):
    design = {"steps": 60_000, "students": 60_000, "kcs": 1, "items_per_kc": 100, "slip": 0}
    export = skillfit.simulate(**design, item_sd=item_sd).export
    shares = (export[OUTCOME] == "correct").groupby(export["Problem Name"]).mean()
    # Averaging over abilities of N(0, 1) flattens the logit by about 1.19.
    assert 1.19 * np.std(logit(shares)) == pytest.approx(item_sd, abs=0.13)


def test_a_hidden_split_is_one_kc_in_the_textbooks_model():
    export, kcs, _ = skillfit.simulate(kcs=18, hidden_splits=1, geometry=True)
    merged = export.groupby("KC (Textbook)")[KC].unique().map(set)
    assert merged[merged.map(len) > 1].to_dict() == {"circle": {"circle area", "circle perimeter"}}
    assert kcs.kc.is_unique
    assert kcs.intercept[0] > kcs.intercept[1]
    circle = export[export["KC (Textbook)"] == "circle"].groupby(STUDENT)
    assert circle[KC].is_monotonic_decreasing.all()
    assert (circle.cumcount() + 1 == circle.obj["Opportunity (Textbook)"].astype(int)).all()


def test_the_demo_shows_slipping_and_one_kc_in_need_of_a_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = (ROOT / "Makefile").read_text(encoding="utf-8").replace("\\\n", "")
    for command in re.findall(r"/skillfit (.*)", recipe):
        run(*shlex.split(command))
    categories = read_csv("demo-results/kc_categories.csv")
    assert categories.kc[categories.category != "good"].tolist() == ["circle"]
    bic = read_csv("demo-results/model_fit.csv").set_index("model").bic
    assert bic["AFM+S"] < bic["AFM"]
