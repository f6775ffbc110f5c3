"""The figures for papers follow the page's rules."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from page_examples import GAPPY, RARE, course

import skillfit
from skillfit.report.compare.gaps import axis_limit


@pytest.fixture(scope="module")
def fit():
    return skillfit.fit(course(), model="afm")


def test_no_line_or_band_crosses_a_gap(fit):
    axes = fit.plot_curve(GAPPY, ax=Figure().subplots())
    for line in axes.lines:
        np.testing.assert_array_equal(line.get_xdata()[:4], [1, 2, np.nan, 4])
    assert len(axes.collections[0].get_paths()) == 2


def test_a_curve_of_few_students_is_hollow_and_unjoined(fit):
    observed = fit.plot_curve(RARE, ax=Figure().subplots()).lines[0]
    points = fit.curves.query("kc == @RARE and students >= 3")
    np.testing.assert_array_equal(observed.get_xydata(), points[["opportunity", "error_rate"]])
    assert (observed.get_markerfacecolor(), observed.get_linestyle()) == ("white", "None")


def test_groups_get_a_figure_in_which_their_names_are_text(tmp_path):
    fit = skillfit.fit(course(), model="afm", group="Condition")
    fit.write(tmp_path, plot_formats="svg", curves=GAPPY)
    drawing = (tmp_path / "learning_curves" / "groups.svg").read_text(encoding="utf-8")
    assert "&lt;b&gt;odd&lt;/b&gt;" in drawing
    assert "All KCs by Condition" in drawing


def test_one_poor_candidate_does_not_set_the_axis():
    gaps = pd.DataFrame({"rmse_difference": [0, 0.001, 0.002, 0.003, 0.2]})
    assert 0.004 < axis_limit(gaps.assign(high=gaps.rmse_difference + 0.001)) < 0.02
