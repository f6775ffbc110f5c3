"""The library does what the commands do, and its docstrings' examples run."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import skillfit
from examples import SHIPPED, read_csv, read_text_table, run, saved, simulated


def public_objects():
    """Each exported name, and the results' methods that take arguments."""
    found = {name: getattr(skillfit, name) for name in skillfit.__all__}
    methods = "save write write_predictions plot_curve categories mastery predict new_students"
    found |= {f"Fit.{name}": getattr(skillfit.Fit, name) for name in methods.split()}
    return found | {"Comparison.write": skillfit.Comparison.write}


@pytest.fixture(scope="module")
def given():
    steps = skillfit.read_steps(SHIPPED)
    comparison = skillfit.compare(steps, model="afm", cv="item")
    return {"steps": steps, "fit": skillfit.fit(steps), "comparison": comparison}


@pytest.mark.parametrize("name", [n for n, o in public_objects().items() if ">>>" in o.__doc__])
def test_the_docstrings_examples_run(name, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = inspect.getdoc(public_objects()[name]), given | {"skillfit": skillfit}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_docstrings_name_every_parameter_and_give_an_example():
    for name, function in public_objects().items():
        if inspect.isfunction(function) and name not in ("read_steps", "count_skills"):
            described, _ = function.__doc__.partition("Args:")[2].split(">>>", 1)
            parameters = set(inspect.signature(function).parameters) - {"self"}
            assert all(parameter in described for parameter in parameters), name


def files_in(folder):
    """Without those that record how the job was started."""
    paths = (p for p in folder.rglob("*.*") if p.name[0] != "." and p.stem not in ("run", "report"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_results_write_the_files_of_the_commands(tmp_path):
    export = saved(simulated(kcs=2, kc_models=2), tmp_path / "x.txt")
    ours, theirs = tmp_path / "library", tmp_path / "command"
    fit = skillfit.fit(export, model="both", cv="item")
    fit.write(ours / "afm", table_formats="latex")
    fit.write_predictions(export, ours / "predict")
    skillfit.compare(export, cv="item").write(ours / "compare", plot_formats=())
    run("afm", export, "--cv=item", "--table-format=latex", "--out", theirs / "afm")
    run("predict", theirs / "afm" / "afm_s.json", export, "--out", theirs / "predict")
    run("compare", export, "--cv=item", "--no-plots", "--out", theirs / "compare")
    assert files_in(ours) == files_in(theirs)
    assert "Findings" in (ours / "afm" / "report.html").read_text(encoding="utf-8")
    assert ["model", *fit.kcs] == list(read_csv(ours / "afm" / "kc_parameters.csv"))
    with pytest.raises(skillfit.InputError, match="did not write"):
        fit.write(ours / "compare")


def test_the_rollup_and_the_simulation_are_those_of_the_commands(tmp_path):
    run("simulate", "--steps=300", "--kcs-per-step=2", "--transactions", "--out", tmp_path / "t")
    run("rollup", tmp_path / "t", "--out", tmp_path / "steps")
    simulation = skillfit.simulate(steps=300, kcs_per_step=2, transactions=True)
    rolled, written = skillfit.rollup(simulation.export), read_text_table(tmp_path / "steps")
    text = rolled.select_dtypes(exclude="number")
    assert text.to_dict() == written[list(text)].to_dict()
    assert rolled["Hints"].sum() == written["Hints"].astype(int).sum() > 0
    pd.testing.assert_frame_equal(simulation.true_kcs, read_csv(tmp_path / "t_true_kcs.csv"))


@pytest.mark.parametrize("kc", [None, "kc2"])
def test_a_curve_is_drawn_on_the_users_axes(given, kc):
    fit, (other, axes) = given["fit"], Figure().subplots(2)
    assert fit.plot_curve(kc, ax=axes) is axes
    points = fit.curves[(fit.curves.kc == (kc or "")) & (fit.curves.students >= 10)]
    observed, predicted = (line.get_xydata() for line in axes.lines)
    np.testing.assert_array_equal(observed, points[["opportunity", "error_rate"]])
    np.testing.assert_array_equal(predicted, points[["opportunity", "afm_s_error_rate"]])
    assert not other.lines


def test_a_loaded_model_says_what_it_lacks(given, tmp_path):
    given["fit"].save(tmp_path / "m.json")
    with pytest.raises(skillfit.InputError, match="holds no steps"):
        skillfit.load(tmp_path / "m.json").write(tmp_path / "out")
