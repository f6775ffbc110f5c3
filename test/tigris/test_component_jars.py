"""The packaged components, built and run through their jars.

A JVM costs seconds, so only the tests of our own Java run against the stand-in too.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from component_examples import (
    AFM,
    COMPONENTS,
    COUNT,
    ODD_KCS,
    ODD_MODEL,
    QUICK,
    SEARCH,
    column_choice,
    header_of,
    imported,
    kc_model_export,
    odd_export,
    records,
    write_component,
)
from learnsphere import HOME, Printed, ant, needs_platform
from lxml import etree

from examples import KC, ROOT, SHIPPED, STUDENT, read_text_table, saved, simulated

each_component = pytest.mark.parametrize("component", COMPONENTS, ids=lambda c: c.name)


@pytest.fixture
def use_interpreter(server):
    yield lambda interpreter: server.set_interpreter(AFM.folder, interpreter)
    server.set_interpreter(AFM.folder, sys.executable)


def assert_usual_outputs(printed, component):
    assert printed.errors == ""
    assert [(node, kind, path.name) for node, kind, path in printed.attached] == [
        (node, output.file_type, output.file)
        for node, output in enumerate(component.schema.outputs)
        if not output.optional
    ]
    assert all(path.stat().st_size for *_, path in printed.attached)


def assert_failed(printed, words):
    assert words in printed.errors
    assert "\n" not in printed.errors
    assert printed.attached == []


@needs_platform
@each_component
def test_info_passes_the_platforms_schema(server, component):
    schema = etree.XMLSchema(file=str(server.root / "CommonSchemas" / "info.xsd"))
    assert schema.validate(etree.parse(server.root / component.folder / "info.xml"))


@each_component
def test_the_test_xml_passes_our_schema(server, component):
    folder = server.root / component.folder
    schema = etree.XMLSchema(file=str(folder / "schemas" / f"{component.folder}_v1_0.xsd"))
    assert schema.validate(etree.parse(folder / "test" / "components" / component.test_xml.name))


@needs_platform
@each_component
def test_ant_runs_the_component(server, component):
    assert_usual_outputs(
        Printed.within(ant(server.root / component.folder, "runComponent")), component
    )


def test_ant_runs_the_component_for_a_user_who_may_only_read_it(server, tmp_path, monkeypatch):
    folder = shutil.copytree(server.built(COUNT.folder), server.root / "read_only")
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    monkeypatch.setenv("ANT_OPTS", f"-Djava.io.tmpdir={tmp_path}")
    as_others = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    said = ant(folder, "runComponent", prefix=as_others)
    printed = Printed.within(said)
    assert_usual_outputs(printed, COUNT)
    assert printed.file(0).is_relative_to(tmp_path)
    assert printed.file(0).read_text().splitlines()[1] == "recommended,3"
    assert "Exception" not in said


def test_a_rerun_attaches_only_what_it_wrote(server):
    options = QUICK | {"model": "AFM"}
    first = server.run_ours(AFM, imported(SHIPPED), options | {"compare_kc_models": "true"})
    assert "Merged 2" in first.file(5).read_text(encoding="utf-8")
    assert_usual_outputs(server.run_ours(AFM, imported(SHIPPED), options, again=first), AFM)


@needs_platform
def test_no_log_shows_a_student_whom_an_option_names(server):
    student = read_text_table(SHIPPED)[STUDENT][0]
    printed = server.run_ours(AFM, imported(SHIPPED), QUICK | {"where": f"{STUDENT}!={student}"})
    out = printed.file(0).parent
    logs = "".join(log.read_text() for log in [*out.glob("*.log"), *out.glob("*.wfl")])
    # The platform's jar of 2026 sets up its own log too late, and so writes none.
    assert "run_component.py" in logs or any(server.root.glob("CommonLibraries/log4j-core-2*"))
    assert "rows were left out" in logs
    assert student not in logs


def test_the_search_takes_a_kc_model_export_and_gives_an_import_file(server, tmp_path):
    frame = simulated(2400, 40)
    data, export = saved(frame, tmp_path / "in.txt"), kc_model_export(frame, tmp_path / "kcm.txt")
    options = QUICK | {"kc_model": "Input 1 (0) - KC (Exported) (column 4)"}
    printed = server.run_ours(SEARCH, imported(data), options, imported(export, "kc-model-export"))
    assert printed.errors == ""
    assert [kind for _, kind, _ in printed.attached] == [o.file_type for o in SEARCH.schema.outputs]
    assert header_of(printed.file(2)) == ["Step ID", "KC (Search)"]
    assert printed.columns(4) == header_of(printed.file(4))
    assert set(printed.columns(0)) <= set(header_of(printed.file(0)))
    if HOME:
        # SkillModelImport itself needs DataShop's database, so only its schema can judge.
        inputs, name = [(0, printed.files(2))], "SkillModelImport"
        xml = write_component(tmp_path / "import.xml", name, inputs, {"datasetId": "76"})
        schema = etree.XMLSchema(file=str(Path(HOME, name, "schemas", f"{name}_v1_0.xsd")))
        schema.assertValid(etree.parse(xml))
        fitted = server.run_ours(
            AFM, imported(data), QUICK | {"kc_model_name": "Search"}, printed.files(4)
        )
        assert {model["name"] for model in records(fitted.file(1))} == {"Search"}


@needs_platform
def test_ant_fails_when_the_component_does(server, tmp_path):
    xml = write_component(tmp_path / "no_input.xml", AFM.name, [], {})
    said = ant(server.root / AFM.folder, "runComponent", f"-Dcomponent.xml={xml}", succeeds=False)
    assert_failed(Printed.within(said), "got no files")


@needs_platform
def test_the_jar_takes_a_relative_workflow_folder_that_does_not_exist_yet(server):
    folder = server.built(COUNT.folder)
    command = ["java", "-jar", *folder.glob("dist/*.jar"), "-componentXmlFile", COUNT.test_xml]
    command += ["-workflowDir", "new/", "-schemaFile", *folder.glob("schemas/*.xsd")]
    said = subprocess.check_output([*command, "-toolDir", f"{folder}/"], cwd=folder, text=True)
    assert_usual_outputs(Printed.within(said), COUNT)


@needs_platform
def test_the_repository_root_is_the_afm_component(server):
    root = server.root / "skillfit"
    shutil.copytree(ROOT, root, ignore=shutil.ignore_patterns(".*", "build", "dist"))
    server.set_interpreter(root.name, sys.executable)
    assert_usual_outputs(Printed.within(ant(root, "runComponent")), AFM)
    ant(root, "clean")
    assert not (root / "build").exists()
    assert not (root / "dist").exists()


@needs_platform
@pytest.mark.parametrize("transactions", [False, True], ids=["steps", "transactions"])
@pytest.mark.parametrize(
    ("component", "options"),
    [
        (AFM, {"kc_model": KC, "model": "AFM"}),
        (SEARCH, {"kc_model_name": "Merged 1", "cv": "none"}),
        (COUNT, {}),
    ],
    ids=["afm", "search", "count"],
)
def test_preprocessing_declares_the_columns_of_the_run(
    server, tmp_path, component, options, transactions
):
    export = saved(simulated(2400, 40, kc_models=2, transactions=transactions), tmp_path / "in.txt")
    kind, options = "transaction" if transactions else "student-step", options | {"plots": "false"}
    # While a workflow is being edited, an input has columns but no file yet.
    planned = imported(tmp_path / "later.txt", kind, header_of(export))
    before = server.run_ours(component, planned, options, preprocess=True)
    after = server.run_ours(component, imported(export, kind), options)
    assert (before.errors, before.attached, after.errors) == ("", [], "")
    for node, output in enumerate(component.schema.outputs):
        declared, written = before.columns(node), after.columns(node)
        if output.file_type == "student-step":
            assert declared == written == header_of(after.file(node))
            assert before.columns(node, "label") == after.columns(node, "label")
            assert len(before.columns(node, "label")) == 1
        elif output.file_type in ("csv", "tab-delimited"):
            assert declared
            assert declared == written[: len(declared)]


@needs_platform
@each_component
def test_preprocessing_needs_no_input(server, component):
    printed = server.run(component.folder, component.name, [], {}, preprocess=True)
    assert printed.errors == ""
    assert len(printed.outputs) == len(component.schema.outputs)


@needs_platform
def test_the_skill_counts_kc_model_feeds_the_afm_component(server):
    counted = server.run_ours(COUNT, imported(SHIPPED), {"plots": "false", "skills": "2"})
    assert counted.columns(3, "label") == ["KC (Skillfit)"]
    choice = column_choice(counted.file(3), "KC (Skillfit)")
    fitted = server.run_ours(AFM, counted.files(3), {"kc_model": choice, **QUICK})
    assert {model["name"] for model in records(fitted.file(1))} == {"Skillfit"}


@pytest.mark.parametrize("utf8", [pytest.param(True, marks=needs_platform), False])
def test_odd_names_pass_through_the_jar(server, tmp_path, utf8):
    export = odd_export(tmp_path / "my export (1).txt")
    options = {"kc_model": column_choice(export, f"KC ({ODD_MODEL})"), **QUICK}
    printed = server.run_ours(AFM, imported(export), options, utf8=utf8)
    assert_usual_outputs(printed, AFM)
    assert {model["name"] for model in records(printed.file(1))} == {ODD_MODEL}
    kcs = [kc["name"] for kc in records(printed.file(2)) if kc["type"] == "Skill"]
    assert sorted(kcs) == sorted(ODD_KCS)
    if utf8:
        assert printed.columns(0, "label") == [f"Predicted Error Rate ({ODD_MODEL})"]


@needs_platform
@each_component
def test_a_bad_file_gives_one_sentence(server, tmp_path, component):
    letter = tmp_path / "letter.txt"
    letter.write_text("Dear <b>Zoé</b> & co\x1b\tP.S.\nSee\tyou\n", encoding="utf-8")
    printed = server.run_ours(component, imported(letter, header=[]), {})
    assert_failed(printed, "letter.txt")
    assert "Traceback" not in printed.errors


def test_an_option_of_the_wrong_type_is_reported(server):
    printed = server.run_ours(AFM, imported(SHIPPED), {"folds": "three"})
    assert_failed(printed, "A setting is not valid: 'three'")


def test_a_killed_run_is_no_success(server, tmp_path, use_interpreter):
    """Python dies at the worst moment: all results are in place, and stderr is empty."""
    script = tmp_path / "die_at_the_end.py"
    script.write_text(
        "import os, pathlib, runpy, signal, sys\n"
        "pathlib.Path.touch = lambda path: (\n"
        "    path.with_name('report.html').stat(), os.kill(os.getpid(), signal.SIGKILL))\n"
        "del sys.argv[0]\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')\n"
    )
    use_interpreter(f"{sys.executable} {script}")
    assert_failed(server.run_ours(AFM, imported(SHIPPED), QUICK), "stopped before it finished")


@needs_platform
def test_a_python_without_the_libraries_says_what_to_install(server, use_interpreter):
    use_interpreter(f"{sys.executable} -S")
    requirements = server.root / AFM.folder / "requirements.txt"
    assert_failed(server.run_ours(AFM, imported(SHIPPED), {}), f"pip install -r {requirements}")


def test_a_missing_python_is_named(server, tmp_path, use_interpreter):
    use_interpreter(tmp_path / "python")
    assert_failed(server.run_ours(AFM, imported(SHIPPED), {}), "set component.interpreter.path")
