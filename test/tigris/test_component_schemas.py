"""The schemas, help pages and packaged folders say what the Python code does."""

import shutil
import sqlite3
from dataclasses import replace

import pytest
from component_examples import AFM, COMPONENTS, COUNT, PROJECT, SEARCH
from learnsphere import ant
from lxml import etree

from examples import ROOT
from skillfit.jobs.count_options import CountOptions
from skillfit.read.options import DATE_ORDERS, ReadOptions
from skillfit.settings import (
    CV_TYPES,
    MODEL_CHOICES,
    AfmOptions,
    CompareOptions,
    Presentation,
    SearchOptions,
    Thresholds,
    Validation,
)
from skillfit.tigris.options import (
    OFFERED,
    AfmSettings,
    afm_settings,
    count_settings,
    label,
    search_settings,
)

each_component = pytest.mark.parametrize("component", COMPONENTS, ids=lambda c: c.name)


def defaults(component):
    return {name: o.default for name, o in component.schema.options.items() if o.default}


@each_component
def test_the_schema_offers_pythons_options_under_pythons_captions(component):
    captions = {name: option.label for name, option in component.schema.options.items()}
    assert captions == {name: label(name) for name in OFFERED[component.schema.job]}


def test_the_schemas_defaults_are_pythons():
    expected = AfmSettings(AfmOptions(), Presentation(), ReadOptions(), None)
    assert afm_settings(defaults(AFM)) == afm_settings({}) == expected
    comparing = afm_settings(defaults(AFM) | {"compare_kc_models": "true"})
    assert comparing == replace(expected, comparison=CompareOptions())
    assert count_settings(defaults(COUNT)) == count_settings({}) == CountOptions()
    searching = (SearchOptions(), Presentation(), ReadOptions())
    assert search_settings(defaults(SEARCH)) == search_settings({}) == searching


def test_the_schemas_lists_are_pythons():
    options = AFM.schema.options
    assert [model.lower() for model in options["model"].choices] == list(MODEL_CHOICES)
    assert options["cv"].choices == ("all", "none", *CV_TYPES)
    for component in COMPONENTS:
        assert component.schema.options["date_order"].choices == ("auto", *DATE_ORDERS)


def test_options_reach_their_settings():
    given = {"kc_model": "KC (A)", "model": "AFM", "cv": "item", "folds": "5", "seed": "7"}
    given |= {"low_error": "1e-1", "plots": "false", "curves": "a, b ~~c", "date_order": "dmy"}
    given |= {"compare_kc_models": "1", "min_coverage": "0.5", "correct_code": "yes, ok"}
    validation = Validation(("item",), folds=5, seed=7)
    assert afm_settings(given) == AfmSettings(
        AfmOptions("KC (A)", "AFM", validation, Thresholds(low_error=0.1)),
        Presentation(plots=False, curves=("a, b", "c")),
        ReadOptions(codes={"correct": ("yes", "ok")}, date_order="dmy"),
        CompareOptions(model="AFM", validation=validation, min_coverage=0.5),
    )


def test_the_newer_options_reach_their_settings():
    given = {"model": "iAFM", "item_effects": "true", "group": "Class", "cv_predictions": "true"}
    found = afm_settings(given | {"compare_kc_models": "true", "correct_code": "1,0~~"})
    assert found.options == AfmOptions(
        model="iAFM", item_effects=True, group="Class", cv_predictions=True
    )
    assert found.comparison == CompareOptions(model="iAFM", item_effects=True)
    assert found.reading.codes == {"correct": ("1,0",)}
    given = {"kc_model": "KC (A)", "factors": "B~~C", "split_by_names": "false", "seed": "2"}
    assert search_settings(given)[0] == SearchOptions(
        "KC (A)", ("B", "C"), ("factors", "data"), Validation(("student",), folds=5, seed=2)
    )


@each_component
def test_the_outputs_fit_the_editor(component):
    kinds = [output.file_type for output in component.schema.outputs]
    assert len(kinds) <= 6
    assert "inline-html" in kinds[:4]
    assert "zip" in kinds


def test_a_workflow_of_the_first_release_has_only_options_that_still_exist():
    reading = "student_column outcome_column item_column order_column correct_code incorrect_code"
    reading += " missing_code encoding date_order part plots"
    afm = "kc_model kc_model_name model ft cv folds repeats seed compare_kc_models min_coverage"
    afm += " curves min_students min_points low_error high_error min_slope mastery kc_column"
    assert {*reading.split(), *afm.split()} <= set(AFM.schema.options)
    assert {*reading.split(), "skills"} <= set(COUNT.schema.options)


def test_what_is_typed_goes_before_the_drop_down():
    assert afm_settings({"kc_model": "KC (A)", "kc_model_name": "B"}).options.kc_model == "B"
    assert afm_settings({"kc_model": "KC (A)", "kc_column": "skill"}).options.kc_model is None


def test_the_afm_component_can_replace_analysis_py_afm():
    options, outputs = AFM.schema.options, AFM.schema.outputs
    assert [o.file_type for o in outputs[:3]] == ["student-step", "model-values", "parameters"]
    assert "kc_model" in options
    assert {"AFM", "AFM+S"} <= set(options["model"].choices)
    assert options["ft"].choices == ("student_step", "transaction")


@each_component
def test_the_help_page_explains_every_option_and_output(component):
    info = etree.parse(ROOT / component.info)
    explained = {caption.text for caption in info.iterfind("options//b")}
    assert explained == {option.label for option in component.schema.options.values()}
    assert len(info.findall("outputs//li")) == len(component.schema.outputs)


@each_component
def test_a_packaged_folder_holds_what_its_row_and_test_xml_name(server, component):
    folder, database = server.root / component.folder, sqlite3.connect(":memory:")
    database.execute(
        "CREATE TABLE workflow_component (component_name, tool_dir, schema_path, tool_path, "
        "component_type, interpreter_path, enabled, author, citation, version, info)"
    )
    database.executescript((folder / "register.sql").read_text())
    (row,) = database.execute("SELECT * FROM workflow_component").fetchall()
    database.close()
    home, (schema,) = f"/srv/tigris/{component.folder}/", folder.glob("schemas/*")
    assert row[:3] == (component.name, home, f"{home}schemas/{schema.name}")
    assert row[3] == f"{home}dist/{component.folder}-1.0.jar"
    assert (folder / "info.xml").read_bytes() == (ROOT / component.info).read_bytes()
    (test_xml,) = folder.glob("test/components/*")
    assert (folder / etree.parse(test_xml).findtext(".//file_path")).is_file()


@pytest.mark.parametrize(
    ("component", "unneeded"),
    [*((each, ("click", "tqdm", "xgboost")) for each in (AFM, SEARCH)), (COUNT, ("click", "tqdm"))],
)
def test_packaged_requirements_are_the_projects(server, component, unneeded):
    listed = (server.root / component.folder / "requirements.txt").read_text().splitlines()
    assert listed == [d for d in PROJECT["project"]["dependencies"] if not d.startswith(unneeded)]


def test_packaging_never_overwrites_a_repository(server, tmp_path):
    repository = tmp_path / AFM.folder
    shutil.copytree(ROOT / "components", repository / "components")
    (repository / "program").mkdir()
    ant(ROOT, "package", f"-Dpackage.dir={tmp_path}", succeeds=False)
    assert sorted(path.name for path in repository.iterdir()) == ["components", "program"]
