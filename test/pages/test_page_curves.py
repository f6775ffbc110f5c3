"""What the afm page draws agrees with the CSVs and with the input."""

import numpy as np
import pandas as pd
import pytest
from page_examples import GAPPY, RARE, course, drawn
from playwright.sync_api import expect

import skillfit
from examples import KC, OPPORTUNITY, read_csv


def points_of(results, kc):
    curves = read_csv(results("afm") / "learning_curves.csv").fillna({"kc": ""})
    return curves[curves.kc == kc]


def assert_drawn(chart, style, points, column, tolerance=0.001):
    expected = points[["opportunity", column]].to_numpy(float)
    assert len(expected) > 1
    np.testing.assert_allclose(np.vstack(drawn(chart, style)), expected, atol=tolerance)


@pytest.mark.parametrize(
    ("kc", "address", "place"),
    [("", "", "#overall"), ("kc12", "#kc=kc12", "#kc-curve"), ("kc13", "#find=kc13", ".card")],
)
def test_curves_show_the_points_that_have_enough_students(visit, results, kc, address, place):
    chart, points = visit("afm", address).locator(place), points_of(results, kc)
    solid = points[points.students >= 10]
    assert len(solid) < len(points)
    assert_drawn(chart, "dots", solid, "error_rate")
    assert_drawn(chart, "model-0", solid, "afm_error_rate")
    assert_drawn(chart, "model-1", solid, "afm_s_error_rate")
    (band,) = drawn(chart, "band")
    np.testing.assert_allclose(band[:, 1], [*solid.error_low, *solid.error_high[::-1]], atol=0.001)
    assert drawn(chart, "thin") == []


def test_thin_points_come_on_request_and_look_thin(visit, results):
    page, points = visit("afm", "#kc=kc12"), points_of(results, "kc12")
    chart, thin = page.locator("#kc-curve"), points[points.students < 10]
    expect(chart).to_contain_text(f"Not drawn: {len(thin)} thin points")
    page.locator("#kc-view").get_by_label("Show thin points").check()
    assert_drawn(chart, "ring", thin, "error_rate")
    assert_drawn(chart, "dots", points.drop(thin.index), "error_rate")
    expect(chart).not_to_contain_text("Not drawn")


def test_a_curve_can_stop_early_and_says_so(visit, results):
    page = visit("afm")
    page.get_by_label("Opportunities").first.select_option("5")
    assert_drawn(page.locator("#overall"), "dots", points_of(results, "").head(5), "error_rate")
    expect(page.locator("#overall")).to_contain_text("goes on after opportunity 5")


def test_a_curve_of_few_students_is_all_hollow(visit, results):
    chart, points = visit("afm", f"#kc={RARE}").locator("#kc-curve"), points_of(results, RARE)
    assert_drawn(chart, "ring", points[points.students >= 3], "error_rate")
    assert drawn(chart, "dots") == []


def test_no_line_crosses_a_gap(visit):
    chart = visit("afm", f"#kc={GAPPY}").locator("#kc-curve")
    for style in ("line", "band", "model-0"):
        before, after = drawn(chart, style)
        assert before[:, 0].max() < 2.5 < 3.5 < after[:, 0].min()


@pytest.mark.parametrize(
    ("label", "column", "summary"),
    [("Hints", "Hints", "mean"), ("Step duration", "Step Duration (sec)", "median")],
)
def test_effort_is_a_measure(visit, label, column, summary):
    page, steps = visit("afm", "#kc=kc12"), course()
    page.locator("#kc-view").get_by_label("Measure").select_option(label=label)
    steps = steps[steps[KC] == "kc12"]
    values = pd.to_numeric(steps[column], errors="coerce")
    points = values.groupby(steps[OPPORTUNITY].astype(int).rename("opportunity")).agg(
        [summary, "size"]
    )
    solid = points[points["size"] >= 10].reset_index()
    assert_drawn(page.locator("#kc-curve"), "dots", solid, summary, 0.001 * solid[summary].max())


def test_each_group_has_its_curve(visit, results):
    page, curves = visit("iafm"), read_csv(results("iafm") / "group_curves.csv")
    page.get_by_label("By Condition").first.check()
    chart, solid = page.locator("#overall"), curves[curves.kc.isna() & (curves.students >= 10)]
    expect(chart.locator(".legend li")).to_have_text(["<b>odd</b>", "even"])
    for at, (_, points) in enumerate(solid.groupby("group")):
        assert_drawn(chart, f"dots.series-{at}", points, "error_rate")
    first = course().query(f"Condition == 'even' and `{OPPORTUNITY}` == '1'")
    assert points.error_rate.iloc[0] == pytest.approx((first["First Attempt"] != "correct").mean())


def test_the_pointer_and_the_keys_read_values(visit, results):
    page, points = visit("afm", "#kc=kc12"), points_of(results, "kc12")
    plot, readout = page.locator("#kc-curve .plot").first, page.locator("#kc-curve .readout")
    plot.focus()
    page.keyboard.press("ArrowRight")
    second = points.iloc[1]
    expect(readout).to_contain_text(
        f"Opportunity 2Students{second.students}Error rate{second.error_rate:.1%}"
        f"95% interval{second.error_low:.1%} to {second.error_high:.1%}"
        f"AFM{second.afm_error_rate:.1%}"
    )
    plot.hover(position={"x": 2, "y": 20})
    expect(readout).to_contain_text("Opportunity 1")


def test_a_reason_agrees_with_the_end_of_its_curve(visit, results):
    categories = read_csv(results("afm") / "kc_categories.csv")
    kc = categories[categories.reason.str.contains("ends at") & categories.kc.str.match("kc")].iloc[
        0
    ]
    page = visit("afm", f"#kc={kc.kc}")
    expect(page.locator("#kc-verdict")).to_contain_text(kc.reason)
    assert f"ends at {abs(drawn(page.locator('#kc-curve'), 'dots')[-1][0, 1]):.1%}" in kc.reason


def test_the_page_says_what_it_has_no_room_for(visit, monkeypatch, tmp_path):
    fit = skillfit.fit(course(), model="afm")
    solid = fit.curves[fit.curves.students >= 10]
    monkeypatch.setattr("skillfit.report.afm.page.MOST_POINTS", len(solid))
    monkeypatch.setattr("skillfit.report.page_data.MOST_EMBEDDED_ROWS", 25)
    fit.write(tmp_path, plot_formats=())
    page = visit(tmp_path / "report.html", "#thin=shown")
    expect(page.locator("main")).to_contain_text(
        f"no room for {len(fit.curves) - len(solid)} points"
    )
    expect(page.locator("main")).to_contain_text("The last 5 rows are left to the CSV files")
    assert_drawn(page.locator("#overall"), "dots", solid[solid.kc == ""], "error_rate")
