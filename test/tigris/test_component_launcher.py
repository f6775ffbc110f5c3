"""The launcher as a process, started by `skillfit component` or with Tigris's own arguments."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime

import pytest
from component_examples import (
    AFM,
    COMPONENTS,
    ODD_MODEL,
    PROJECT,
    QUICK,
    column_choice,
    header_of,
    imported,
    odd_export,
    records,
    write_component,
)

from examples import ROOT, SHIPPED, run
from skillfit.tigris.channels import LOG_NAME, WorkflowLog
from skillfit.tigris.launcher import FINISHED, parse_arguments
from skillfit.tigris.schema import LAUNCHER


def start(out, *options, file=SHIPPED, startup=""):
    """`startup` is code that the launcher's Python runs first."""
    (out / "startup").mkdir()
    (out / "startup" / "sitecustomize.py").write_text(startup)
    command = [sys.executable, ROOT / LAUNCHER, "-programDir", f"{ROOT}/", "-workingDir", f"{out}/"]
    command += ["-userId", "researcher", *options, "-node", "0", "-fileIndex", "0", file]
    environment = os.environ | {"PYTHONPATH": str(out / "startup")}
    return subprocess.Popen(command, cwd=out, env=environment, stderr=subprocess.PIPE, text=True)


def without(*packages):
    """Code after which Python behaves as if `packages` were not installed."""
    return (
        "from importlib.machinery import PathFinder as F; find = F.find_spec; "
        f"F.find_spec = lambda name, *rest: None if name in {packages!r} else find(name, *rest)"
    )


def assert_no_results(out):
    assert {path.name for path in out.iterdir()} == {"startup", LOG_NAME, "skillfit.log"}


@pytest.mark.parametrize("component", COMPONENTS, ids=lambda c: c.name)
def test_the_harness_runs_the_test_xml_from_anywhere(component, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed = [line.split() for line in run("component", component.test_xml).splitlines()]
    (out,) = tmp_path.glob("build/workflow/*/output")
    outputs = {at: each for at, each in enumerate(component.schema.outputs) if not each.optional}
    assert listed == [
        [f"output{node}", output.file_type, str(out / output.file)]
        for node, output in outputs.items()
    ]
    for output in outputs.values():
        if output.file_type == "csv":
            assert tuple(header_of(out / output.file, ",")[: len(output.columns)]) == output.columns
        if output.file_type == "inline-html":
            page = (out / output.file).read_text(encoding="utf-8")
            assert page.startswith("<!DOCTYPE html>\n")
            assert not re.search('(src|href)="(?!#|data:)', page)
    progress = [line.split("@") for line in (out / LOG_NAME).read_text().splitlines()]
    assert len({message for *_, message in progress}) > 2
    for marker, moment, _ in progress:
        assert marker == "%Progress::"
        assert datetime.fromisoformat(moment).tzinfo


def test_the_harness_needs_only_what_a_wheel_installs(tmp_path):
    site = tmp_path / "lib" / "python" / "site-packages"
    shutil.copytree(ROOT / "program" / "skillfit", site / "skillfit")
    for folder, (pattern,) in PROJECT["tool"]["setuptools"]["data-files"].items():
        (tmp_path / folder).mkdir(parents=True)
        for file in ROOT.glob(pattern):
            shutil.copy(file, tmp_path / folder)
    xml = write_component(tmp_path / "c.xml", AFM.name, [(0, imported(SHIPPED))], QUICK)
    command = [sys.executable, "-m", "skillfit", "component", xml, "--out", "out"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert len(records(tmp_path / "out" / "model_values.xml")) == 2


def test_the_harness_passes_odd_names_and_relays_warnings(tmp_path):
    export = odd_export(tmp_path / "odd.txt")
    options = {"kc_model": column_choice(export, f"KC ({ODD_MODEL})"), "model": "AFM"}
    options |= {"plots": "false", "cv": "student", "folds": "13"}
    xml = write_component(tmp_path / "c.xml", "skillfit afm", [(0, imported(export))], options)
    warning = "No student cross-validation"
    assert warning in run("component", xml, "--out", tmp_path / "out")
    assert f"\nWARNING: {warning}" in (tmp_path / "out" / LOG_NAME).read_text(encoding="utf-8")
    assert [model["name"] for model in records(tmp_path / "out/model_values.xml")] == [ODD_MODEL]


@pytest.mark.parametrize(
    ("name", "options", "file", "message"),
    [
        ("Other", {}, SHIPPED, "use Skillfit_AFM or Skillfit_Skill_Count or"),
        (AFM.name, {"fold": "3"}, SHIPPED, 'no option "fold"'),
        (AFM.name, {"model": "BKT"}, SHIPPED, "use one of: AFM, AFM+S, both"),
        (AFM.name, {"folds": "three"}, SHIPPED, '"Folds" must be a whole number, not "three"'),
        (AFM.name, {"low_error": "-1e-3"}, SHIPPED, '"Low error" must be a number from 0 to 1'),
        (AFM.name, {}, ROOT / "absent.txt", "does not exist"),
        (AFM.name, {}, None, "got no files"),
    ],
)
def test_the_harness_refuses_a_wrong_component(tmp_path, name, options, file, message):
    inputs = [(0, imported(file, header=[]))] if file else []
    xml = write_component(tmp_path / "c.xml", name, inputs, options)
    assert message in run("component", xml, "--out", tmp_path / "out", status=2)


def test_the_harness_reads_no_external_entity(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    xml = write_component(tmp_path / "c.xml", AFM.name, [], QUICK | {"model": "@"})
    doctype = f'<!DOCTYPE component [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    xml.write_text(doctype + xml.read_text().replace("@", "&e;"))
    said = run("component", xml, "--out", tmp_path / "out", status=2)
    assert "DOCTYPE" in said
    assert "private words" not in said


def test_values_may_look_like_flags():
    flags, files = parse_arguments(["-a", "-1e-3", "-b", "-node", "-fileIndex", "0", "a b.txt"])
    assert (flags["a"], flags["b"], [str(file) for file in files["0"]]) == (
        "-1e-3",
        "-node",
        ["a b.txt"],
    )


def test_afm_needs_no_skill_count_package_and_keeps_stderr_empty(tmp_path):
    noisy = "import atexit, os; atexit.register(os.write, 2, b'a library warns')"
    process = start(
        *(tmp_path, "-ft", "student_step", "-kc_model_nodeIndex", "0", "-kc_model_fileIndex", "0"),
        *("-kc_model", "KC (Merged 1)", "-model", "AFM+S", "-cv", "none", "-unknown", "flag"),
        startup=f"{without('xgboost', 'click', 'tqdm')}; {noisy}",
    )
    assert process.communicate()[1] == ""
    assert (tmp_path / FINISHED).exists()
    assert "a library warns" in (tmp_path / "skillfit.log").read_text()
    options = json.loads((tmp_path / "run.json").read_text())["options"]
    assert (options["kc_model"], options["model"]) == ("Merged 1", "AFM+S")


def test_the_search_needs_no_package_that_its_folder_leaves_out(tmp_path):
    startup = without("xgboost", "click", "tqdm")
    assert start(tmp_path, "-job", "search", "-cv", "none", startup=startup).communicate()[1] == ""
    assert (tmp_path / FINISHED).exists()


@pytest.mark.parametrize(
    ("module", "package"), [("numpy", "numpy"), ("lxml", "lxml"), ("PIL", "pillow")]
)
def test_a_missing_package_is_named_and_leaves_no_results(tmp_path, module, package):
    (tmp_path / FINISHED).touch()
    (sentence,) = start(tmp_path, startup=without(module)).communicate()[1].splitlines()
    assert sentence.endswith(f"{sys.executable} -m pip install {package}")
    assert_no_results(tmp_path)


def test_an_old_python_is_told_so(tmp_path):
    process = start(tmp_path, startup="import sys; sys.version_info = (3, 10)")
    (sentence,) = process.communicate()[1].splitlines()
    assert "needs Python 3.11 or later" in sentence


def test_a_bad_file_gives_one_sentence_in_tigris_words(tmp_path_factory, tmp_path):
    file = tmp_path_factory.mktemp("input") / "log.csv"
    file.write_text("who,<b>skill\x1b,right\nann,area,1\n")
    (sentence,) = start(tmp_path, file=file).communicate()[1].splitlines()
    assert sentence.isprintable()
    assert re.search(r'log\.csv .* the option "\w+ column"', sentence)
    assert_no_results(tmp_path)


def test_an_unexpected_failure_logs_no_student_id(tmp_path):
    failing = (
        "import zipfile\n"
        "def fail(*given, **named): raise KeyError('Stu_' + 'private')\n"
        "zipfile.ZipFile.write = fail"
    )
    said = start(tmp_path, "-cv", "none", "-plots", "false", startup=failing).communicate()[1]
    assert "failed unexpectedly (KeyError)" in said
    log = (tmp_path / LOG_NAME).read_text()
    assert "in component_outputs" in log
    assert "Stu_private" not in said + log + (tmp_path / "skillfit.log").read_text()
    assert_no_results(tmp_path)


def test_no_warning_is_past_the_lines_that_the_server_shows(tmp_path):
    WorkflowLog(tmp_path / LOG_NAME).warn([f"Remark {number}." for number in range(11)])
    lines = (tmp_path / LOG_NAME).read_text().splitlines()
    assert len(lines) == 8
    assert lines[-1] == "WARNING: Remark 7. Remark 8. Remark 9. Remark 10."


def test_a_terminated_run_says_so_and_leaves_no_results(tmp_path):
    process, log = start(tmp_path, "-repeats", "1000", "-cv", "item"), tmp_path / LOG_NAME
    while process.poll() is None and not (log.exists() and "simulated" in log.read_text()):
        time.sleep(0.01)
    process.send_signal(signal.SIGTERM)
    assert process.communicate()[1] == "The run was stopped before it finished.\n"
    assert_no_results(tmp_path)
