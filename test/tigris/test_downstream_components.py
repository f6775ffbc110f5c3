"""Our outputs for ds76, KC model Original, as inputs of the platform's own components."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from component_examples import AFM, column_choice, imported, records
from learnsphere import needs_platform
from lxml import etree, html

from examples import read_csv

NO_LEARNING = "ALT:COMPOSE-BY-ADDITION"
CURVE_OPTIONS = {
    "learningCurveMetric": "Error Rate",
    "viewSecondary": "false",
    "errorBar": "No Error Bars",
    "opportunityCutOffMax": "INF",
    "studentThreshold": "10",
    "opportunityThreshold": "3",
    "lowErrorThreshold": "20.0",
    "highErrorThreshold": "40.0",
    "afmSlopeThreshold": "0.001",
}
pytestmark = needs_platform


@pytest.fixture(scope="module", params=["both", "iAFM", "PFA"])
def ours(server, real_data, request):
    files = imported(real_data / "ds76_tx_full.xlsx", "file", header=[])
    options = {"kc_model_name": "Original", "model": request.param, "cv": "student"}
    printed = server.run_ours(AFM, files, options | {"plots": "false"})
    assert printed.errors == ""
    return printed


def without_learning(ours):
    """By the slopes of the parameters file."""
    skills = [each for each in records(ours.file(2)) if each["type"] == "Skill"]
    return [kc["name"] for kc in skills if float(kc["slope"]) <= 0.001]


def is_mixed(ours):
    return "likelihood" in records(ours.file(1))[0]


def run_theirs(server, folder, interpreter, inputs, options):
    server.add(folder, interpreter)
    printed = server.run(folder, folder, inputs, options)
    assert printed.errors == ""
    return printed


def draw_curves(server, ours, folder, interpreter, model_option, **options):
    options[model_option] = column_choice(ours.file(0), "Predicted Error Rate (Original)")
    inputs = [(0, ours.files(0)), (1, ours.files(2))]
    return run_theirs(server, folder, interpreter, inputs, CURVE_OPTIONS | options)


def runs(*command):
    found = shutil.which(command[0])
    return found and subprocess.run(command, capture_output=True).returncode == 0


def test_learning_curves_puts_every_kc_in_our_category(server, ours):
    printed = draw_curves(
        *(server, ours, "VisualizationLearningCurves", "", "model"),
        learningCurve="Knowledge Components",
        classifyCurves="true",
        stdDevCutOff="0",
    )
    theirs = {
        path.stem.removeprefix("lc_points_"): etree.parse(path).findtext("error_rate_category")
        for node, _, path in printed.attached
        if node == 1 and "All_KCs" not in path.name
    }
    # Later platforms keep the colon in a KC's name out of their file names.
    theirs = {kc.replace("ALT_", "ALT:"): said for kc, said in theirs.items()}
    assert len(theirs) == 15
    assert [kc for kc, said in theirs.items() if said == "No learning"] == without_learning(ours)
    if not is_mixed(ours):
        assert without_learning(ours) == [NO_LEARNING]
        categories = read_csv(ours.file(0).with_name("kc_categories.csv")).set_index("kc")
        assert theirs == categories["category"].str.capitalize().to_dict()


def test_learning_curves_python_shows_the_kc_with_no_learning(server, ours):
    python = os.environ.get("LEARNSPHERE_PYTHON", sys.executable)
    if not runs(python, "-c", "import altair, pandas"):
        pytest.skip("LEARNSPHERE_PYTHON does not name a Python with altair and pandas")
    # Its own deprecation warnings would fail the run.
    printed = draw_curves(
        *(server, ours, "VisualizationLearningCurvesPython", f"{python} -W ignore", "primaryModel"),
        learningCurveGroupBy="Knowledge Components",
        categorizeLearningCurve="true",
    )
    # The page is a flat run of headings, each followed by its KCs' charts.
    ids = " ".join(html.parse(printed.file(0)).xpath("//div/@id"))
    sections = [part.split() for part in ids.split("perCategoryThumbs_")[1:]]
    charts = {heading: kcs for heading, *kcs in sections}
    assert charts.get("no_learning", []) == [kc.replace(":", "_") for kc in without_learning(ours)]


def test_output_comparator_lines_our_values_up_with_analysis_afms(server, ours):
    if not runs("Rscript", "-e", "library(lme4); library(dplyr); library(tibble)"):
        pytest.skip("OutputComparator needs Rscript with lme4, dplyr and tibble")
    theirs = run_theirs(server, "AnalysisAfm", "", [(0, ours.files(0))], {"model": "KC (Original)"})
    inputs = [(0, ours.files(1)), (0, theirs.files(1))]
    options = {"fileType": "XML", "caseSensitive": "No", "removeNull": "No"}
    compared = run_theirs(server, "OutputComparator", "Rscript", inputs, options)
    table = pd.read_csv(compared.file(0), sep="\t", index_col=0)
    assert set(table.loc["name"]) == {"Original"}
    if is_mixed(ours):
        (values,) = records(ours.file(1))
        assert set(values) <= set(table["file_1.model"].dropna().index)
        for field in ("log_likelihood", "fixed_intercept", "sd_kc_intercept"):
            assert float(table["file_1.model"][field]) == pytest.approx(float(values[field]))
        return
    assert table.loc["type"].tolist()[:2] == ["AFM", "AFM+S"]
    shared = ["log_likelihood", "AIC", "BIC", "number_of_parameters", "number_of_observations"]
    figures = table.loc[shared].map(lambda cell: float(cell.replace(",", "")))
    # AnalysisAfm rounds to two decimals.
    assert figures["file_1.model"].tolist() == pytest.approx(
        figures["file_2.model"].tolist(), abs=0.006
    )
